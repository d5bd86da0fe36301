//! What a server says of its types.

use kenaz_base::PrimType;
use kenaz_data::ValueType;
use kenaz_driver::Error;

use super::{Protocol, Server};

pub(crate) struct Type {
    pub name: String,
    pub kind: Kind,
}

pub(crate) enum Kind {
    /// A scalar, or an array of them.
    Plain(ValueType),
    Record(Vec<(String, Type)>),
    Array {
        rank: usize,
        element: Box<Type>,
    },
    Sum(Vec<(String, Vec<Type>)>),
    Abstract,
}

impl Server {
    pub fn describe(&mut self, name: &str) -> Result<Type, Error> {
        let element = name.trim_start_matches("[]");
        let rank = (name.len() - element.len()) / 2;
        let kind = match PrimType::from_name(element) {
            Some(element) => Kind::Plain(ValueType { element, rank }),
            None => self.opaque_kind(name)?,
        };
        Ok(Type { name: name.into(), kind })
    }

    pub fn describe_all(&mut self, names: &[String]) -> Result<Vec<Type>, Error> {
        names.iter().map(|name| self.describe(name)).collect()
    }

    fn opaque_kind(&mut self, name: &str) -> Result<Kind, Error> {
        let protocol = self.protocol;
        let kind = match protocol {
            Protocol::Present => self.ask(&["kind", name])?.concat(),
            Protocol::Old if !name.starts_with('[') && self.ask(&["fields", name]).is_ok() => {
                "record".into()
            }
            Protocol::Old => return Ok(Kind::Abstract),
        };
        Ok(match kind.as_str() {
            "record" => {
                let lines = self.ask(&["fields", name])?;
                let fields = lines.iter().filter_map(|line| line.split_once(' '));
                let fields = fields.map(|(field, ty)| Ok((field.into(), self.describe(ty)?)));
                Kind::Record(fields.collect::<Result<_, Error>>()?)
            }
            "array" => {
                let element = self.ask(&["elemtype", name])?.concat();
                let rank = self.numbers(&["rank", name])?.into_iter().sum();
                Kind::Array { rank, element: self.describe(&element)?.into() }
            }
            "sum" => {
                let mut variants: Vec<(String, Vec<Type>)> = Vec::new();
                for line in self.ask(&["variants", name])? {
                    match (line.strip_prefix("- "), variants.last_mut()) {
                        (Some(ty), Some((_, payload))) => payload.push(self.describe(ty)?),
                        _ => variants.push((line, Vec::new())),
                    }
                }
                Kind::Sum(variants)
            }
            _ => Kind::Abstract,
        })
    }

    pub(super) fn numbers(&mut self, words: &[&str]) -> Result<Vec<usize>, Error> {
        let reply = self.ask(words)?;
        let numbers = reply.iter().map(|line| line.parse()).collect::<Result<_, _>>();
        numbers.map_err(|_| Error::System(format!("`{}` gave {reply:?}.", words.join(" "))))
    }
}
