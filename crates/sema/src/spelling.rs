//! The names that a program wrote in a type. Callers of its entry points know types by them.

use std::rc::Rc;

use kenaz_syntax::ast::{Pattern, PatternKind, TypeArg, TypeExp, TypeKind};

use crate::checker::Checker;
use crate::scope::{Item, Space};

/// The default says nothing.
#[derive(Clone, Default)]
pub struct Spelling {
    /// Set where the type was written as a name, perhaps with arguments. It has no sizes.
    pub name: Option<String>,
    /// Under a name, those of its definition.
    parts: Rc<[(Step, Spelling)]>,
}

#[derive(PartialEq)]
pub enum Step {
    Row,
    Field(String),
    Payload(String, usize),
    Param,
    Result,
}

impl Spelling {
    fn of(parts: impl IntoIterator<Item = (Step, Spelling)>) -> Spelling {
        Spelling { name: None, parts: parts.into_iter().collect() }
    }

    pub fn part(&self, step: Step) -> Spelling {
        self.parts.iter().find(|part| part.0 == step).map(|it| it.1.clone()).unwrap_or_default()
    }
}

pub fn parenthesised(name: String) -> String {
    if name.contains(' ') && !name.starts_with(['(', '{']) { format!("({name})") } else { name }
}

impl Checker<'_> {
    pub fn spell_pattern(&mut self, pattern: &Pattern) -> Spelling {
        match &pattern.kind {
            PatternKind::Ascribed(_, ty) => self.spell(ty),
            PatternKind::Record(fields) => Spelling::of(
                fields
                    .iter()
                    .map(|(name, it)| (Step::Field(name.name.to_string()), self.spell_pattern(it))),
            ),
            _ => Spelling::default(),
        }
    }

    /// The type has been checked, in this scope.
    pub fn spell(&mut self, ty: &TypeExp) -> Spelling {
        let parts: Vec<(Step, &TypeExp)> = match &ty.kind {
            TypeKind::Named(path, _) => {
                let parts = match self.lookup_path(Space::Types, path) {
                    Ok(Item::Type(definition)) => definition.spelling.parts.clone(),
                    _ => Rc::default(),
                };
                return Spelling { name: Some(self.written_name(ty)), parts };
            }
            TypeKind::Unique(inner) | TypeKind::Exists(_, inner) => return self.spell(inner),
            TypeKind::Array(_, row) => vec![(Step::Row, row)],
            TypeKind::Arrow(_, param, result) => vec![(Step::Param, param), (Step::Result, result)],
            TypeKind::Tuple(parts) => {
                parts.iter().enumerate().map(|(at, it)| (Step::Field(at.to_string()), it)).collect()
            }
            TypeKind::Record(fields) => {
                fields.iter().map(|(name, it)| (Step::Field(name.name.to_string()), it)).collect()
            }
            TypeKind::Sum(constructors) => {
                let payloads = constructors.iter().flat_map(|(name, payload)| {
                    let step = |at| Step::Payload(name.name.to_string(), at);
                    payload.iter().enumerate().map(move |(at, it)| (step(at), it))
                });
                payloads.collect()
            }
        };
        Spelling::of(parts.into_iter().map(|(step, part)| (step, self.spell(part))))
    }

    /// A type as it was written, without its sizes, and on one line.
    fn written_name(&self, ty: &TypeExp) -> String {
        match &ty.kind {
            TypeKind::Named(path, args) => {
                let name = self.loader.sources.text(path.span()).into();
                args.iter().fold(name, |text, arg| match arg {
                    TypeArg::Size(..) => text,
                    TypeArg::Type(arg) => {
                        format!("{text} {}", parenthesised(self.written_name(arg)))
                    }
                })
            }
            TypeKind::Array(_, row) => format!("[]{}", self.written_name(row)),
            TypeKind::Unique(inner) | TypeKind::Exists(_, inner) => self.written_name(inner),
            TypeKind::Tuple(parts) => {
                let parts: Vec<String> = parts.iter().map(|it| self.written_name(it)).collect();
                format!("({})", parts.join(", "))
            }
            _ => self.loader.sources.text(ty.span).split_whitespace().collect::<Vec<_>>().join(" "),
        }
    }
}
