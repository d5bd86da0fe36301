//! Finds a value that no pattern matches, by Maranget's method of specialising a matrix.

use kenaz_base::PrimType;
use kenaz_syntax::ast::{Literal, Name};

use crate::term::{Pat, PatKind};
use crate::types::{Tables, Ty, record_text};

/// Patterns for several values, the first of them last. `None` matches anything.
type Row<'a> = Vec<Option<&'a Pat>>;

/// One of the forms that a value of some type can take.
enum Form {
    Record(Vec<Name>),
    Constructor(Name),
    Bool(bool),
}

fn significant(pattern: Option<&Pat>) -> Option<&Pat> {
    match &pattern?.kind {
        PatKind::Wildcard | PatKind::Var(_) => None,
        PatKind::Ascribed(inner, _) => significant(Some(inner)),
        _ => pattern,
    }
}

impl Pat {
    pub fn can_fail(&self) -> bool {
        matches!(self.kind, PatKind::Literal(_) | PatKind::Constructor(..))
            || self.parts().iter().any(Pat::can_fail)
    }
}

impl Form {
    fn matches(&self, pattern: &Pat) -> bool {
        match (self, &pattern.kind) {
            (Form::Constructor(name), PatKind::Constructor(other, _)) => name == other,
            (Form::Bool(value), PatKind::Literal(other)) => Literal::Bool(*value) == *other,
            _ => true,
        }
    }

    fn show(&self, parts: Vec<String>) -> String {
        match self {
            Form::Bool(value) => value.to_string(),
            Form::Record(names) => {
                record_text(&names.iter().map(|it| &**it).zip(parts).collect::<Vec<_>>(), " = ")
            }
            Form::Constructor(name) => parts.into_iter().fold(format!("#{name}"), |text, part| {
                if part.starts_with('#') && part.contains(' ') {
                    format!("{text} ({part})")
                } else {
                    format!("{text} {part}")
                }
            }),
        }
    }
}

impl Tables {
    /// A pattern for some values that none of `patterns` match.
    pub fn unmatched(&self, patterns: &[Pat]) -> Option<String> {
        if !patterns.iter().all(Pat::can_fail) {
            return None;
        }
        self.missing(patterns.iter().map(|pattern| vec![Some(pattern)]).collect(), 1)?.pop()
    }

    /// Each form of a type, with the number of its parts. Numbers have too many to list.
    fn forms(&self, ty: &Ty) -> Vec<(Form, usize)> {
        match self.resolve(ty) {
            Ty::Prim(PrimType::Bool) => vec![(Form::Bool(true), 0), (Form::Bool(false), 0)],
            Ty::Record(fields) => {
                vec![(Form::Record(fields.iter().map(|it| it.0.clone()).collect()), fields.len())]
            }
            Ty::Sum(all) => all
                .iter()
                .map(|(name, parts)| (Form::Constructor(name.clone()), parts.len()))
                .collect(),
            _ => Vec::new(),
        }
    }

    fn missing(&self, mut rows: Vec<Row>, width: usize) -> Option<Vec<String>> {
        if rows.is_empty() {
            return Some(vec!["_".to_string(); width]);
        }
        if rows.iter().any(|row| row.iter().all(|&pattern| significant(pattern).is_none())) {
            return None;
        }
        let heads: Vec<Option<&Pat>> =
            rows.iter_mut().map(|row| significant(row.pop().flatten())).collect();
        let forms = heads.iter().flatten().next().map_or(Vec::new(), |head| self.forms(&head.ty));
        let absent =
            forms.iter().find(|(form, _)| !heads.iter().flatten().any(|head| form.matches(head)));
        if forms.is_empty() || absent.is_some() {
            let general =
                rows.into_iter().zip(&heads).filter(|(_, head)| head.is_none()).map(|(row, _)| row);
            let mut example = self.missing(general.collect(), width - 1)?;
            example.push(
                absent.map_or("_".to_string(), |(form, arity)| {
                    form.show(vec!["_".to_string(); *arity])
                }),
            );
            return Some(example);
        }
        forms.iter().find_map(|(form, arity)| {
            let specialised = rows.iter().zip(&heads).filter_map(|(row, head)| {
                let parts: Row = match head {
                    Some(head) if !form.matches(head) => return None,
                    Some(head) => head.parts().iter().rev().map(Some).collect(),
                    None => vec![None; *arity],
                };
                Some([&row[..], &parts].concat())
            });
            let mut example = self.missing(specialised.collect(), width - 1 + arity)?;
            let parts = example.drain(width - 1..).rev().collect();
            example.push(form.show(parts));
            Some(example)
        })
    }
}
