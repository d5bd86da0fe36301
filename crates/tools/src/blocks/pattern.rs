//! The regular expression after `error:` or `warning:`.

use std::fmt;

use regex::{Regex, RegexBuilder};

/// A POSIX extended regular expression, whose `.` also matches a line break.
#[derive(Clone)]
pub struct Pattern {
    text: String,
    regex: Regex,
}

impl Pattern {
    pub fn new(text: &str) -> Result<Pattern, String> {
        let regex = RegexBuilder::new(&from_posix(text)).dot_matches_new_line(true).build();
        let regex = regex.map_err(|fault| format!("this pattern is wrong: {fault}"))?;
        Ok(Pattern { text: text.into(), regex })
    }

    pub fn is_found_in(&self, message: &str) -> bool {
        self.regex.is_match(message)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "/{}/", self.text)
    }
}

/// Escapes what only POSIX takes literally: a `{` that starts no count, and a `[` or `\` in a class.
fn from_posix(text: &str) -> String {
    let (mut output, mut rest) = (String::new(), text);
    while let Some(letter) = rest.chars().next() {
        let mut length = letter.len_utf8();
        match letter {
            '\\' => length += rest[1..].chars().next().map_or(0, char::len_utf8),
            '{' if !rest[1..].starts_with(|next: char| next.is_ascii_digit()) => output.push('\\'),
            '[' if let Some((class, after)) = split_class(rest) => {
                let inner = class.replace('\\', r"\\").replace('[', r"\[").replace(r"\[:", "[:");
                output += &format!("[{inner}]");
                rest = after;
                continue;
            }
            _ => {}
        }
        output += &rest[..length];
        rest = &rest[length..];
    }
    output
}

/// What is inside the class that opens `text`, and what follows it.
fn split_class(text: &str) -> Option<(&str, &str)> {
    let first_member = if text.starts_with("[^") { 2 } else { 1 };
    let ends_a_name = |at: usize| text[..at].ends_with(':') && text[1..at].contains("[:");
    let closes = |&(at, _): &(usize, _)| at > first_member && !ends_a_name(at);
    let (end, _) = text.match_indices(']').find(closes)?;
    Some((&text[1..end], &text[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_in_posix() {
        for (pattern, found, missing) in [
            ("{x: i32}", "type {x: i32}", "x: i32"),
            ("^a{2}b", "aab", "ab"),
            ("a.*b", "a\nb", "b\na"),
            (r"Index \[4\]", "Index [4]", "Index 4"),
            ("[[]4[]]", "[4]", "4"),
            ("x[[:digit:]_]y", "x4y", "x:y"),
            (r"[\]n", r"\n", "n"),
        ] {
            let pattern = Pattern::new(pattern).unwrap();
            assert!(pattern.is_found_in(found) && !pattern.is_found_in(missing), "{pattern}");
        }
    }
}
