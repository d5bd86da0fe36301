//! Carries the outlines of types from one inference of a definition to the next.
//!
//! Types and sizes are inferred together, in one pass. That fails where the sizes depend on a type
//! that is found out only later: a loop cannot vary the size of a parameter that is not yet known
//! to be an array. Such a definition is inferred without sizes, and then again with those types.

use kenaz_base::Span;
use kenaz_syntax::ast::Lifting;
use rustc_hash::FxHashMap;

use crate::checker::{Checked, Checker};
use crate::types::Ty;

/// The types of parameters and constructors, by their places.
#[derive(Default)]
pub enum Outlines {
    #[default]
    Unused,
    Recording(FxHashMap<Span, Ty>),
    Known(FxHashMap<Span, Ty>),
}

impl Checker<'_> {
    /// Runs `check`. If that fails, runs `infer` without sizes, and then `check` once more.
    pub fn with_second_attempt<T, U>(
        &mut self,
        check: impl Fn(&mut Self) -> Checked<T>,
        infer: impl FnOnce(&mut Self) -> Checked<U>,
    ) -> Checked<T> {
        // A module of the prelude may be checked in the middle of another definition.
        let enclosing =
            (std::mem::take(&mut self.outlines), std::mem::take(&mut self.tables.ignores_sizes));
        let result = check(self).or_else(|failure| {
            (self.outlines, self.tables.ignores_sizes) =
                (Outlines::Recording(FxHashMap::default()), true);
            let has_types = infer(self).is_ok();
            self.tables.ignores_sizes = false;
            let (Outlines::Recording(types), true) =
                (std::mem::take(&mut self.outlines), has_types)
            else {
                return Err(failure);
            };
            self.outlines = Outlines::Known(types);
            check(self).map_err(|_| failure)
        });
        (self.outlines, self.tables.ignores_sizes) = enclosing;
        result
    }

    /// Records the type of what is at `span`, or gives it the outline that was recorded.
    pub(super) fn outline(&mut self, ty: &Ty, span: Span) {
        match &mut self.outlines {
            Outlines::Unused => {}
            Outlines::Recording(types) => drop(types.insert(span, ty.clone())),
            Outlines::Known(types) => {
                if let Some(known) = types.get(&span).cloned() {
                    let outline = self.without_sizes(&known, span);
                    // Whatever does not fit is an error that inference will come to.
                    let _ = self.tables.unify(&outline, ty, span);
                }
            }
        }
    }

    fn without_sizes(&mut self, ty: &Ty, span: Span) -> Ty {
        match self.tables.resolve(ty) {
            Ty::Param(_) | Ty::Meta(_) | Ty::Arrow(_) | Ty::Exists(..) => {
                self.tables.fresh_type(Lifting::Functions, span)
            }
            other => other.map_inner(
                self,
                |checker, inner| checker.without_sizes(inner, span),
                |checker, _| checker.tables.fresh_size(span),
            ),
        }
    }
}
