//! Repeats a CPU program for each instruction set, so that a library can choose at run time.
//!
//! Each copy has its own arithmetic headers. All that they and the program define starts with `kz`
//! or `KZ`, so a copy is the same text with another prefix.

use rustc_hash::FxHashSet;

use crate::runtime_files;

struct Target {
    /// Also the number of its macros and its test in `api/targets.h`.
    lanes: usize,
    /// What a compiler defines when its flags ask for the target. Clang does not for an attribute.
    macros: &'static [&'static str],
}

const AVX512: Target = Target {
    lanes: 16,
    macros: &["__AVX512F__", "__AVX512BW__", "__AVX512DQ__", "__AVX512VL__", "__AVX2__", "__FMA__"],
};
const AVX2: Target = Target { lanes: 8, macros: &["__AVX2__", "__FMA__"] };
/// Whatever the client's flags allow.
const BASELINE: Target = Target { lanes: 4, macros: &[] };

/// Every copy of `code`, and a `kz_compiled_program` that gives the best for this processor.
pub fn for_each_target(headers: &[&str], code: &str) -> String {
    let runtime = runtime_files::join(&["runtime.h"]);
    let mut shared = FxHashSet::default();
    rewrite(&runtime, |word| {
        shared.insert(word);
        word.to_string()
    });
    shared.remove("kz_compiled_program");
    let text = runtime_files::join_after(&["runtime.h"], headers) + code;
    let (mut copies, mut choices) = (runtime_files::join(&["api/targets.h"]), String::new());
    for Target { lanes, macros } in [AVX512, AVX2, BASELINE] {
        let copy = rewrite(&text, |word| match word.get(..2) {
            _ if macros.contains(&word) => "KZ_IN_TARGET".to_string(),
            Some(prefix @ ("kz" | "KZ")) if !shared.contains(word) => {
                format!("{prefix}{lanes}{}", &word[2..])
            }
            _ => word.to_string(),
        });
        let (wanted, program) =
            (format!("#if KZ_WANTS_{lanes}"), format!("kz{lanes}_compiled_program"));
        copies +=
            &format!("\n{wanted}\nKZ_BEGIN_{lanes}\nstatic const kz_program *{program}(void);\n");
        copies += &format!("{copy}KZ_END_{lanes}\n#endif\n");
        choices +=
            &format!("{wanted}\n  if (kz_runs_lanes({lanes})) return {program}();\n#endif\n");
    }
    format!(
        "{copies}\nconst kz_program *kz_compiled_program(void) {{\n{choices}  return NULL;\n}}\n"
    )
}

/// Replaces each word of C that is in no string, and leaves out the comments.
fn rewrite<'a>(mut rest: &'a str, mut replace: impl FnMut(&'a str) -> String) -> String {
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let mut text = String::with_capacity(rest.len());
    while let Some(first) = rest.chars().next() {
        let length = if is_in_word(first) {
            rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len())
        } else if first == '"' {
            string_length(rest)
        } else if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else {
            first.len_utf8()
        };
        let (token, later) = rest.split_at(length);
        match first {
            _ if is_in_word(first) => text += &replace(token),
            '/' if length > 1 => {}
            _ => text += token,
        }
        rest = later;
    }
    text
}

/// Of the literal that starts `text`, with its quotes.
fn string_length(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while bytes[at] != b'"' {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    at + 1
}
