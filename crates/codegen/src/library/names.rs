//! The names that Futhark gives things in C. Clients have them written in.

use kenaz_base::{EntryStructure, EntryType, PrimType};

/// An opaque type that callers know as `name`. It takes a hash where it has no readable name, or
/// where that is not free.
pub fn opaque(ty: &EntryType, name: &str, is_free: impl Fn(&str) -> bool) -> String {
    let readable = if ty.name == "()" { Some("unit".to_string()) } else { readable(ty) };
    let wish = readable.map(|readable| format!("opaque_{readable}"));
    wish.filter(|wish| is_free(wish)).unwrap_or_else(|| format!("opaque_{:x}", md5::compute(name)))
}

fn readable(ty: &EntryType) -> Option<String> {
    let (mut row, mut rank) = (ty, 0);
    while let (true, EntryStructure::Array(inner)) = (row.name.starts_with('['), &row.structure) {
        (row, rank) = (inner, rank + 1);
    }
    if rank > 0 {
        return Some(format!("arr{rank}d_{}", readable(row)?));
    }
    if ty.is_tuple() && ty.name.starts_with('(') {
        let parts = ty.fields().into_iter().map(|(_, field)| readable(field.ty));
        let parts = parts.collect::<Option<Vec<_>>>()?;
        return Some(format!("tup{}_{}", parts.len(), parts.join("_")));
    }
    Some(ty.name.replace('.', "_")).filter(|name| name.chars().all(is_valid))
}

fn is_valid(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// The name of an entry point, a field or a constructor.
pub fn escaped(name: &str) -> String {
    if name.chars().all(is_valid) {
        return name.to_string();
    }
    let letters = name.chars().map(|letter| match letter {
        '\'' => "zq".to_string(),
        'z' | 'Z' => format!("{letter}{letter}"),
        _ if is_valid(letter) => letter.to_string(),
        _ => format!("z{:x}U", letter as u32),
    });
    letters.collect()
}

pub fn scalar(ty: PrimType) -> String {
    match ty {
        PrimType::Bool | PrimType::Unit => "bool".to_string(),
        PrimType::F32 => "float".to_string(),
        PrimType::F64 => "double".to_string(),
        _ if ty.is_integer() && ty.signed() == ty => format!("int{}_t", ty.bits()),
        _ => format!("uint{}_t", ty.bits()),
    }
}
