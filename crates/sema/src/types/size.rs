//! Which expressions can be sizes, when two are the same, and the sizes that a shape shows.

use std::fmt::Write;

use kenaz_base::Span;
use kenaz_syntax::ast::Literal;

use super::{Arg, Tables, Ty};
use crate::term::{Kind, Term};
use crate::typed::{ShapeStep, VarId};

/// The most nodes that a size may have. Without a limit, doubling an array in each of a few dozen
/// lines would give a size too large to traverse.
const WEIGHT_LIMIT: usize = 400;

impl Tables {
    /// Looks through solutions, and through what does not change an expression's value.
    pub fn resolve_size<'a>(&'a self, mut size: &'a Term) -> &'a Term {
        loop {
            size = match &size.kind {
                Kind::Meta(meta) => match &self.size_metas[*meta].solution {
                    Some(solution) => solution,
                    None => return size,
                },
                Kind::Assert(_) => &size.children[1],
                Kind::Attributed(_) => &size.children[0],
                _ => return size,
            }
        }
    }

    /// Whether an expression binds nothing, and is small enough to be a size.
    pub fn can_be_size(&self, term: &Term) -> bool {
        self.spend_on_size(term, &mut { WEIGHT_LIMIT })
    }

    fn spend_on_size(&self, term: &Term, budget: &mut usize) -> bool {
        let Some(left) = budget.checked_sub(1) else { return false };
        *budget = left;
        let term = self.resolve_size(term);
        match &term.kind {
            Kind::Var(_, args) => args.iter().all(|arg| match arg {
                Arg::Size(size) => self.spend_on_size(size, budget),
                Arg::Type(ty) => {
                    self.shape_sizes(ty).iter().all(|it| self.spend_on_size(it, budget))
                }
            }),
            Kind::Array if term.children.is_empty() => false,
            Kind::Meta(_)
            | Kind::Literal(_)
            | Kind::String(_)
            | Kind::Array
            | Kind::Record(_)
            | Kind::Project(_)
            | Kind::Range(_)
            | Kind::Index(_)
            | Kind::Negate
            | Kind::Not
            | Kind::Apply { .. }
            | Kind::If
            | Kind::Hole => term.children.iter().all(|child| self.spend_on_size(child, budget)),
            Kind::Construct(_) => {
                self.shape_sizes(&term.ty).is_empty()
                    && term.children.iter().all(|child| self.spend_on_size(child, budget))
            }
            _ => false,
        }
    }

    /// A text that two sizes share exactly if they are the same expression.
    pub fn size_key(&self, size: &Term) -> String {
        let mut key = String::new();
        self.write_key(size, &mut key);
        key
    }

    fn write_key(&self, size: &Term, key: &mut String) {
        let size = self.resolve_size(size);
        self.write_head(size, key);
        key.push('(');
        size.children.iter().for_each(|child| self.write_key(child, key));
        key.push(')');
    }

    /// Writes what tells a node apart, leaving out its children.
    pub(super) fn write_head(&self, size: &Term, key: &mut String) {
        let _ = match &size.kind {
            Kind::Var(var, _) => write!(key, "{}", self.canonical(*var)),
            Kind::Meta(meta) => write!(key, "?{}", meta.as_u32()),
            Kind::Literal(Literal::Int(value, _)) => write!(key, "{value}"),
            Kind::Literal(Literal::Float(value, _)) => write!(key, "{value:?}"),
            Kind::Literal(Literal::Bool(value)) => write!(key, "{value}"),
            Kind::String(text) => write!(key, "{text:?}"),
            Kind::Record(names) => write!(key, "{names:?}"),
            Kind::Project(name) => write!(key, ".{name}"),
            Kind::Construct(name) => write!(key, "#{name}"),
            Kind::Range(kind) => write!(key, "{kind:?}"),
            Kind::Index(forms) => write!(key, "{forms:?}"),
            other => write!(key, "{:?}", std::mem::discriminant(other)),
        };
    }

    /// The sizes that can be read from a value of this type: all that are not under an arrow.
    pub fn shape_sizes(&self, ty: &Ty) -> Vec<Term> {
        let mut sizes = Vec::new();
        self.gather_shape(ty, &mut sizes);
        sizes
    }

    fn gather_shape(&self, ty: &Ty, sizes: &mut Vec<Term>) {
        let ty = self.resolve(ty);
        if !matches!(ty, Ty::Arrow(_)) {
            sizes.extend(ty.inner_sizes().map(|size| self.resolve_size(size).clone()));
            ty.inner_types().for_each(|inner| self.gather_shape(inner, sizes));
        }
    }

    /// Whether `var` is the whole of a size that can be read from a value of this type.
    pub fn witnesses(&self, ty: &Ty, var: VarId) -> bool {
        self.shape_sizes(ty).iter().any(|size| size.as_var() == Some(var))
    }

    /// Puts `sizes` in the places of `shape_sizes`.
    pub fn with_shape(&self, ty: &Ty, sizes: &mut dyn Iterator<Item = Term>) -> Ty {
        let ty = self.resolve(ty);
        if matches!(ty, Ty::Arrow(_)) {
            return ty;
        }
        let own = sizes.take(ty.inner_sizes().count()).collect::<Vec<_>>().into_iter();
        ty.map_inner(
            &mut (own, sizes),
            |(_, rest), inner| self.with_shape(inner, *rest),
            |(own, _), size| own.next().unwrap_or_else(|| size.clone()),
        )
    }

    /// Each size that a value of this type really has, whatever modules hide, and the way to it.
    pub fn size_places(&self, ty: &Ty) -> Vec<(Term, Vec<ShapeStep>)> {
        let mut places = Vec::new();
        self.find_sizes(ty, &mut Vec::new(), &mut places);
        places
    }

    fn find_sizes(
        &self,
        ty: &Ty,
        path: &mut Vec<ShapeStep>,
        places: &mut Vec<(Term, Vec<ShapeStep>)>,
    ) {
        let enter = |step, inner: &Ty, path: &mut Vec<_>, places: &mut _| {
            path.push(step);
            self.find_sizes(inner, path, places);
            path.pop();
        };
        match &self.reveal(ty) {
            Ty::Array(size, row) => {
                places.push((self.resolve_size(size).clone(), path.clone()));
                enter(ShapeStep::Row, row, path, places);
            }
            Ty::Record(fields) => {
                for (at, (_, field)) in fields.iter().enumerate() {
                    enter(ShapeStep::Field(at), field, path, places);
                }
            }
            Ty::Sum(all) => {
                for (constructor, (_, parts)) in all.iter().enumerate() {
                    for (at, part) in parts.iter().enumerate() {
                        enter(ShapeStep::Payload(constructor, at), part, path, places);
                    }
                }
            }
            Ty::Exists(hidden, inner) => {
                self.find_sizes(inner, path, places);
                places.retain(|(size, _)| {
                    !self.size_mentions(size).vars.iter().any(|it| hidden.contains(it))
                });
            }
            _ => {}
        }
    }

    /// The same type, with the sizes of its shape yet to be inferred.
    pub fn with_fresh_shape(&mut self, ty: &Ty, span: Span) -> Ty {
        let count = self.shape_sizes(ty).len();
        let sizes: Vec<Term> = (0..count).map(|_| self.fresh_size(span)).collect();
        self.with_shape(ty, &mut sizes.into_iter())
    }
}
