//! One cell of a table as a number.

use kenaz_base::{PrimType, Scalar};

use crate::convert;

/// Whether it is a number or a stand-in for one, right or wrong, and so is not a column's name.
pub(crate) fn is_data(cell: &str) -> bool {
    let words = ["true", "false", "nan", "inf", "infinity", "na", "n/a", "#n/a", "null"];
    let bare = cell.trim_start_matches(['-', '+', '−', '.', ',', '(', '$', '€', '£', ' ']);
    bare.starts_with(|first: char| first.is_ascii_digit())
        || words.iter().any(|word| bare.eq_ignore_ascii_case(word))
}

/// Whether the `mark` in it could be one between thousands.
pub(crate) fn may_be_grouped(cell: &str, mark: char) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    cell.trim_start_matches(['-', '+']).split_once(mark).is_some_and(|(before, after)| {
        (1..=3).contains(&before.len())
            && !before.starts_with('0')
            && after.len() == 3
            && digits(before)
            && digits(after)
    })
}

/// An error is a clause about the cell.
pub(crate) fn parse(cell: &str, element: PrimType, decimal_comma: bool) -> Result<Scalar, String> {
    if cell.is_empty() {
        return Err("the cell is empty".into());
    }
    let mark = if decimal_comma { ',' } else { '.' };
    if (!decimal_comma && cell.contains(',')) || (!element.is_float() && may_be_grouped(cell, mark))
    {
        let remedy = "save numbers with one decimal mark, and no mark between thousands";
        return Err(format!("`{cell}` can be read in two ways; {remedy}"));
    }
    let number = match cell.contains([',', '−']) {
        true => number(&cell.replace(',', ".").replace('−', "-"), element),
        false => number(cell, element),
    };
    let number = number.ok_or_else(|| format!("`{cell}` is not a number of type {element}"))?;
    let overflowed = number.as_float().is_infinite() && cell.contains(|it: char| it.is_numeric());
    // Beyond 2^53, a float has lost the integer's last digits.
    let inexact = number.ty().is_float() && number.as_float().abs() > (1u64 << 53) as f64;
    if overflowed || (inexact && !element.is_float()) {
        return Err(format!("`{cell}` is out of range for {element}"));
    }
    convert(number, element).map_err(|why| format!("`{cell}` {why}"))
}

/// In a type that holds it, on its way to `element`.
fn number(text: &str, element: PrimType) -> Option<Scalar> {
    let is = |word| text.eq_ignore_ascii_case(word);
    let float = || Some(Scalar::from_float(PrimType::F64, text.parse().ok()?));
    match element {
        _ if is("true") || is("false") => Some(Scalar::from(is("true"))),
        // Going through f64 would round twice.
        PrimType::F32 => Some(Scalar::from_float(element, text.parse::<f32>().ok()?.into())),
        _ if element.is_float() => float(),
        _ => (text.parse::<i64>().ok().map(Scalar::from))
            .or_else(|| Some(Scalar::from_bits(PrimType::U64, text.parse().ok()?)))
            .or_else(float),
    }
}
