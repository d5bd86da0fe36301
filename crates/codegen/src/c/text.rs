//! Scalars, strings and failure messages as C expressions. A variable is named as in the IR.

use kenaz_base::{PrimOp, PrimType, Scalar, Sources};
use kenaz_ir::{Assert, Atom, Fragment, Origin, Tables};

pub fn scalar_type(ty: PrimType) -> String {
    // A buffer of `Unit` is never read or written, but its pointer needs a type.
    format!("kz_{}", if ty == PrimType::Unit { PrimType::Bool } else { ty })
}

/// The runtime's `kz_element` for a type.
pub fn element_tag(ty: PrimType) -> String {
    format!("KZ_{}", ty.name().to_uppercase())
}

pub fn atom(atom: Atom) -> String {
    match atom {
        Atom::Var(var) => var.to_string(),
        Atom::Const(value) => constant(value),
    }
}

pub fn atoms(atoms: &[Atom]) -> Vec<String> {
    atoms.iter().copied().map(atom).collect()
}

pub fn constant(value: Scalar) -> String {
    let (ty, float) = (value.ty(), value.as_float());
    match ty {
        PrimType::F32 if float.is_finite() => format!("{:?}f", float as f32),
        PrimType::F64 if float.is_finite() => format!("{float:?}"),
        PrimType::F32 | PrimType::F64 => format!("kz_from_bits_{ty}({:#x}u)", value.bits()),
        PrimType::I64 if value.as_i64() == i64::MIN => "(-0x7fffffffffffffff - 1)".to_string(),
        PrimType::I64 => format!("(kz_i64){}", value.as_i64()),
        PrimType::U32 | PrimType::U64 => format!("(kz_{ty}){}u", value.bits()),
        _ => value.as_i64().to_string(),
    }
}

pub fn prim(op: PrimOp, ty: PrimType, args: &[String]) -> String {
    format!("kz_{}_{ty}({})", op.name(), args.join(", "))
}

/// The product of sizes, which saturates.
pub fn count(sizes: &[Atom]) -> String {
    let product = atoms(sizes).into_iter().reduce(|a, b| format!("kz_count({a}, {b})"));
    product.unwrap_or_else(|| "1".to_string())
}

/// A string literal. `?` is escaped because of trigraphs.
pub fn string(text: &str) -> String {
    let bytes = text.bytes().map(|byte| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", byte as char),
        b'\n' => "\\n".to_string(),
        b' '..=b'~' => (byte as char).to_string(),
        _ => format!("\\{byte:03o}"),
    });
    format!("\"{}\"", bytes.collect::<String>())
}

/// The lines that follow a failure's message, escaped for `printf`.
pub fn frames(origin: Origin, tables: &Tables, sources: &Sources) -> String {
    let lines = tables.frames(origin).map(|span| format!("\n  at {}", sources.position(span)));
    lines.collect::<String>().replace('%', "%%")
}

/// A failure's `printf` format as a string literal, and its values. Each is to be passed as a
/// `long long`, or as an `unsigned long long` if it is a `u64`.
pub fn failure(
    assert: &Assert,
    origin: Origin,
    tables: &Tables,
    sources: &Sources,
) -> (String, Vec<Atom>) {
    let (mut format, mut values) = (String::new(), Vec::new());
    for fragment in &assert.message {
        match *fragment {
            Fragment::Text(ref text) => format.push_str(&text.replace('%', "%%")),
            Fragment::Value(value) => {
                format.push_str(if tables.element(value) == PrimType::U64 {
                    "%llu"
                } else {
                    "%lld"
                });
                values.push(value);
            }
        }
    }
    (string(&(format + &frames(origin, tables, sources))), values)
}

/// A definition without its own name, and with its variables numbered in the order of their first use.
pub fn pattern(code: &str, name: &str) -> String {
    let (mut vars, mut pattern) = (indexmap::IndexSet::new(), String::new());
    for line in code.lines() {
        // Whatever may be part of a string stays as it is.
        let quoted = line.find('"').zip(line.rfind('"')).map_or(0..0, |(open, close)| open..close);
        let mut at = 0;
        for piece in line.split_inclusive(|c: char| !c.is_ascii_alphanumeric()) {
            let word = piece.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
            let is_var = word.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
            if quoted.contains(&at) || !is_var && word != name {
                pattern += piece;
            } else {
                pattern += &format!("${}{}", vars.insert_full(word).0, &piece[word.len()..]);
            }
            at += piece.len();
        }
    }
    pattern
}

#[test]
fn a_pattern_ignores_names_but_not_strings_or_sharing() {
    let same = |a, b| pattern(a, "task1") == pattern(b, "task2");
    assert!(same("task1(v1_0, v12, v1)", "task2(v7_0, v3, v7)"));
    assert!(!same("task1(v1, v2)", "task2(v3, v3)"));
    assert!(!same(r#"fail("v1", v1)"#, r#"fail("v2", v2)"#));
    assert!(!same("task10(v1)", "task20(v1)"));
}
