//! Infers loops, and finds which sizes of their parameters vary.

use kenaz_base::{Diagnostic, PrimType, Span};
use kenaz_syntax::ast::{self, Lifting};
use rustc_hash::FxHashMap;

use super::unpacking;
use crate::checker::{Checked, Checker};
use crate::term::{Kind, Loop, LoopForm, Pat, Term, size_variable, term};
use crate::typed::VarId;
use crate::types::{Arg, Horizon, SizeMeta, Ty, VarKind};

const VARIES: &str = "it changes from one iteration of this loop to the next";

impl Checker<'_> {
    pub(super) fn loop_exp(&mut self, source: &ast::Loop, span: Span) -> Checked<Term> {
        let init = self.infer(&source.init)?;
        self.limit(&init.ty, Lifting::Sizes, init.span, "a loop cannot carry a function")?;
        let outer = match &source.form {
            ast::LoopForm::For(_, bound) => {
                let ty = self.tables.one_of(PrimType::is_signed, bound.span);
                Some(self.infer_as(bound, &ty, "a loop's bound must be a signed integer")?)
            }
            ast::LoopForm::ForIn(_, array) => Some(self.infer(array)?),
            ast::LoopForm::While(_) => None,
        };
        let since = self.tables.mark(span);
        let ty = self.tables.with_fresh_shape(&init.ty, span);
        let (pattern, form, control, body) = self.scoped(|inner| -> Checked<_> {
            let pattern = inner.bind_pattern(&source.pattern, &ty)?;
            let (form, control) = inner.loop_form(&source.form, outer.unwrap_or(init.clone()))?;
            Ok((pattern, form, control, inner.infer(&source.body)?))
        })?;
        let varying = self.settle_sizes(&pattern, &init, &body, since, span)?;
        let unknown: Vec<VarId> =
            varying.iter().map(|_| self.tables.unknown_size(span, VARIES)).collect();
        let last = unknown.iter().map(|&var| Arg::Size(size_variable(var, span)));
        let ty = self.tables.substitute(&ty, &varying.iter().copied().zip(last).collect());
        let kind = Kind::Loop(Loop { pattern, varying, form }.into());
        Ok(unpacking(unknown, term(kind, vec![init, control, body], ty, span)))
    }

    /// `outer` is the bound or array of a `for`, which cannot see the loop's parameters.
    fn loop_form(&mut self, form: &ast::LoopForm, outer: Term) -> Checked<(LoopForm, Term)> {
        Ok(match form {
            ast::LoopForm::For(counter, _) => {
                let var = self.tables.new_var(counter.name.clone(), counter.span, VarKind::Named);
                self.bind_local(var, outer.ty.clone());
                (LoopForm::For(var), outer)
            }
            ast::LoopForm::ForIn(element, _) => {
                let (_, row) = self.dimensions(&outer, 1)?;
                (LoopForm::ForIn(self.bind_pattern(element, &row)?), outer)
            }
            ast::LoopForm::While(condition) => (LoopForm::While, self.condition(condition)?),
        })
    }

    /// Solves the sizes of the pattern that are still open, and gives those that vary.
    fn settle_sizes(
        &mut self,
        pattern: &Pat,
        init: &Term,
        body: &Term,
        since: Horizon,
        span: Span,
    ) -> Checked<Vec<VarId>> {
        let wrong_body = || {
            Diagnostic::error(body.span, "the loop's body does not fit its parameters")
                .label(pattern.span, "the parameters")
        };
        let outline = self.tables.with_fresh_shape(&pattern.ty, span);
        self.expect_or(&outline, &body.ty, body.span, |_| wrong_body())?;
        let [current, first, next] =
            [&pattern.ty, &init.ty, &body.ty].map(|ty| self.tables.shape_sizes(ty));
        let open = |size: &Term| match size.kind {
            Kind::Meta(meta) if self.tables.size_metas[meta].horizon >= since => Some(meta),
            _ => None,
        };
        let metas: Vec<Option<SizeMeta>> = current.iter().map(open).collect();
        let mut constant: FxHashMap<SizeMeta, &Term> =
            metas.iter().zip(&first).filter_map(|(meta, size)| Some(((*meta)?, size))).collect();
        // A size that only the body has, and leaves open, may as well stay as it is.
        let free = |size: &Term| open(size).is_some_and(|meta| !constant.contains_key(&meta));
        let free: Vec<_> = current.iter().zip(&next).filter(|(_, next)| free(next)).collect();
        for (current, next) in free {
            let _ = self.tables.unify_sizes(current, next);
        }
        let mut varying = Vec::new();
        while let Some(meta) = self.first_varying(&metas, &next, &constant) {
            constant.remove(&meta);
            varying.push(self.tables.solve_with_variable(meta, VarKind::Unknown(VARIES), span));
        }
        let expected = self.tables.loosen(&pattern.ty, &varying, span);
        self.expect_or(&expected, &init.ty, init.span, |_| {
            Diagnostic::error(init.span, "the loop's initial value does not fit its parameters")
                .label(pattern.span, "the parameters")
        })?;
        let expected: Ty = self.tables.loosen(&pattern.ty, &varying, span);
        self.expect_or(&expected, &body.ty, body.span, |_| wrong_body())?;
        Ok(varying)
    }

    /// A size that would change even if all of `constant` kept their first values.
    fn first_varying(
        &mut self,
        metas: &[Option<SizeMeta>],
        next: &[Term],
        constant: &FxHashMap<SizeMeta, &Term>,
    ) -> Option<SizeMeta> {
        let tables = &mut self.tables;
        constant
            .iter()
            .for_each(|(&meta, &first)| tables.size_metas[meta].solution = Some(first.clone()));
        let changed = metas.iter().zip(next).find_map(|(meta, next)| {
            meta.filter(|meta| {
                constant
                    .get(meta)
                    .is_some_and(|first| tables.size_key(first) != tables.size_key(next))
            })
        });
        constant.keys().for_each(|&meta| tables.size_metas[meta].solution = None);
        changed
    }
}
