//! The C runtime's files, embedded, and joined into text that needs no include path.

use rustc_hash::FxHashSet;

const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/runtime_files.rs"));

/// These files, each with its quoted includes in place. No file appears twice.
pub fn join(paths: &[&str]) -> String {
    join_after(&[], paths)
}

/// What is left of these files for a text that has the earlier ones.
pub fn join_after(earlier: &[&str], paths: &[&str]) -> String {
    let (mut text, mut seen) = (String::new(), FxHashSet::default());
    earlier.iter().for_each(|path| append(path, &mut seen, &mut text));
    text.clear();
    paths.iter().for_each(|path| append(path, &mut seen, &mut text));
    text
}

fn append(path: &str, seen: &mut FxHashSet<String>, text: &mut String) {
    if !seen.insert(path.to_string()) {
        return;
    }
    let (_, contents) = FILES.iter().find(|(name, _)| *name == path).expect("an embedded file");
    for line in contents.lines() {
        match line.strip_prefix("#include \"").and_then(|rest| rest.split('"').next()) {
            Some(included) => append(&beside(path, included), seen, text),
            None => text.extend([line, "\n"]),
        }
    }
}

fn beside(path: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = path.split('/').collect();
    parts.pop();
    for part in relative.split('/') {
        if part == ".." {
            parts.pop();
        } else {
            parts.push(part);
        }
    }
    parts.join("/")
}
