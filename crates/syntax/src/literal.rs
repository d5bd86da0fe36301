//! Reads the numbers and characters that literals spell. Each reader also gives the bytes it took.

use kenaz_base::PrimType;

use crate::ast::Literal;

/// The length of the digits at the start of `text`, with any `_` after the first.
fn digits(text: &str, radix: u32) -> usize {
    if !text.starts_with(|c: char| c.is_digit(radix)) {
        return 0;
    }
    text.find(|c: char| !c.is_digit(radix) && c != '_').unwrap_or(text.len())
}

fn fraction(text: &str, radix: u32) -> usize {
    match text.strip_prefix('.').map(|rest| digits(rest, radix)) {
        Some(length @ 1..) => length + 1,
        _ => 0,
    }
}

fn exponent(text: &str, markers: [char; 2]) -> usize {
    let Some(signed) = text.strip_prefix(markers) else { return 0 };
    let unsigned = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    match digits(unsigned, 10) {
        0 => 0,
        length => text.len() - unsigned.len() + length,
    }
}

fn suffix(text: &str) -> Option<PrimType> {
    PrimType::NAMED.into_iter().find(|ty| ty.is_numeric() && text.starts_with(ty.name()))
}

/// `text` starts with a digit.
pub fn number(text: &str) -> Result<(Literal, usize), &'static str> {
    let (radix, start) = match text.get(..2) {
        Some("0x" | "0X") if digits(&text[2..], 16) > 0 => (16, 2),
        Some("0b" | "0B") if digits(&text[2..], 2) > 0 => (2, 2),
        _ => (10, 0),
    };
    let whole = start + digits(&text[start..], radix);
    let mantissa = whole + fraction(&text[whole..], radix);
    let end = match radix {
        10 => mantissa + exponent(&text[mantissa..], ['e', 'E']),
        16 if mantissa > whole => mantissa + exponent(&text[mantissa..], ['p', 'P']),
        _ => whole,
    };
    let ty = suffix(&text[end..]);
    let spelling = text[start..end].replace('_', "");
    let literal = if end == whole && !(radix == 10 && ty.is_some_and(PrimType::is_float)) {
        let value = i128::from_str_radix(&spelling, radix);
        Literal::Int(value.map_err(|_| "this number is too large")?, ty)
    } else if ty.is_some_and(PrimType::is_integer) {
        return Err("a number with a fraction or an exponent cannot have an integer type");
    } else if radix == 16 {
        let value = hexadecimal_float(&spelling);
        Literal::Float(value.ok_or("a hexadecimal float needs an exponent, as in `0x1.8p3`")?, ty)
    } else {
        Literal::Float(spelling.parse().map_err(|_| "malformed number")?, ty)
    };
    Ok((literal, end + ty.map_or(0, |ty| ty.name().len())))
}

fn hexadecimal_float(spelling: &str) -> Option<f64> {
    let (mantissa, exponent) = spelling.split_once(['p', 'P'])?;
    let mut exponent = exponent.parse::<i16>().ok().map(i32::from)?;
    exponent -= 4 * mantissa.split_once('.')?.1.len() as i32;
    let mut bits = 0u128;
    for digit in mantissa.chars().filter_map(|c| c.to_digit(16)) {
        if bits >> 120 == 0 {
            bits = bits << 4 | u128::from(digit);
        } else {
            bits |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    // In two steps, since the whole power may not be representable.
    let half = exponent / 2;
    Some(bits as f64 * 2f64.powi(half) * 2f64.powi(exponent - half))
}

/// One character of a string or character literal, which may be an escape.
pub fn character(text: &str) -> Option<(char, usize)> {
    let first = text.chars().next().filter(|&c| c != '\n')?;
    let Some(escape) = text.strip_prefix('\\') else { return Some((first, first.len_utf8())) };
    let code = |skip: usize, radix| {
        let rest = &escape[skip..];
        let length = rest.find(|c: char| !c.is_digit(radix)).unwrap_or(rest.len());
        let code = u32::from_str_radix(&rest[..length], radix).ok()?;
        Some((char::from_u32(code)?, 1 + skip + length))
    };
    let simple = match escape.chars().next()? {
        'x' => return code(1, 16),
        'o' => return code(1, 8),
        '0'..='9' => return code(0, 10),
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        quoted @ ('\\' | '"' | '\'') => quoted,
        _ => return None,
    };
    Some((simple, 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_end_where_they_should() {
        assert_eq!(number("1_000i64+"), Ok((Literal::Int(1000, Some(PrimType::I64)), 8)));
        assert_eq!(number("1..<3"), Ok((Literal::Int(1, None), 1)));
        assert_eq!(number("2else"), Ok((Literal::Int(2, None), 1)));
        assert_eq!(number("0b101u8"), Ok((Literal::Int(5, Some(PrimType::U8)), 7)));
        assert_eq!(number("25e-1f32"), Ok((Literal::Float(2.5, Some(PrimType::F32)), 8)));
    }

    #[test]
    fn hexadecimal_floats_are_exact() {
        assert_eq!(number("0x1.8p3"), Ok((Literal::Float(12.0, None), 7)));
        assert_eq!(hexadecimal_float("1.fffffffffffffp1023"), Some(f64::MAX));
        assert_eq!(hexadecimal_float("1.0p-1074"), Some(f64::from_bits(1)));
    }

    #[test]
    fn escapes_stand_for_characters() {
        let read = ["\\n", "\\x41", "\\65", "é", "\\q"].map(character);
        assert_eq!(read, [Some(('\n', 2)), Some(('A', 4)), Some(('A', 3)), Some(('é', 2)), None]);
    }
}
