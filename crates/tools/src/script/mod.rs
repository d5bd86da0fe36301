//! FutharkScript, the small language of `script input`.

mod evaluate;
mod parse;

use std::fmt;

use crate::terminal::list;

#[derive(Clone)]
pub enum Script {
    /// In the text format of values.
    Literal(String),
    Text(String),
    /// A variable, an entry point, or a built-in function, whose name starts with `$`.
    Call(String, Vec<Script>),
    Tuple(Vec<Script>),
    Record(Vec<(String, Script)>),
    Array(Vec<Script>),
    Field(Box<Script>, String),
    Index(Box<Script>, Vec<Script>),
    Let(Vec<String>, Box<Script>, Box<Script>),
}

/// This is the name of a dataset, so it follows Futhark's spelling.
impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Script::Literal(text) => match kenaz_data::read_all(text.as_bytes()).as_deref() {
                Ok([value]) => write!(f, "{value}"),
                _ => f.write_str(text),
            },
            Script::Text(text) => write!(f, "\"{text}\""),
            Script::Call(name, arguments) => {
                f.write_str(name)?;
                arguments.iter().try_for_each(|argument| write!(f, " {}", argument.as_atom()))
            }
            Script::Tuple(parts) => write!(f, "({})", list(parts)),
            Script::Record(fields) => {
                write!(
                    f,
                    "{{{}}}",
                    list(fields.iter().map(|(name, part)| format!("{name}={part}")))
                )
            }
            Script::Array(items) => write!(f, "[{}]", list(items)),
            Script::Field(record, name) => write!(f, "{}.{name}", record.as_atom()),
            Script::Index(array, index) => write!(f, "{}[{}]", array.as_atom(), list(index)),
            Script::Let(names, value, body) => match names.as_slice() {
                [name] => write!(f, "let {name} = {value} in {body}"),
                names => write!(f, "let ({}) = {value} in {body}", list(names)),
            },
        }
    }
}

impl Script {
    fn as_atom(&self) -> String {
        match self {
            Script::Call(_, arguments) if !arguments.is_empty() => format!("({self})"),
            Script::Let(..) => format!("({self})"),
            _ => self.to_string(),
        }
    }
}
