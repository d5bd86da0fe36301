//! Infers `if` and `match`. A size on which the branches differ becomes an unknown one.

use kenaz_base::{Diagnostic, Span};
use kenaz_syntax::ast::{Exp, Lifting, Pattern};
use rustc_hash::FxHashMap;

use super::unpacking;
use crate::checker::{Checked, Checker};
use crate::term::{Kind, Term, size_variable, term};
use crate::types::Horizon;

impl Checker<'_> {
    pub(super) fn conditional(
        &mut self,
        condition: &Exp,
        then: &Exp,
        otherwise: &Exp,
        span: Span,
    ) -> Checked<Term> {
        let condition = self.condition(condition)?;
        let since = self.tables.mark(span);
        let children = vec![condition, self.infer(then)?, self.infer(otherwise)?];
        self.join(Kind::If, children, since, span)
    }

    pub(super) fn match_exp(
        &mut self,
        scrutinee: &Exp,
        cases: &[(Pattern, Exp)],
        span: Span,
    ) -> Checked<Term> {
        let (mut children, mut patterns) = (vec![self.infer(scrutinee)?], Vec::new());
        let since = self.tables.mark(span);
        for (pattern, body) in cases {
            let (pattern, body) = self.scoped(|inner| -> Checked<_> {
                Ok((inner.bind_pattern(pattern, &children[0].ty)?, inner.infer(body)?))
            })?;
            self.forget_names(&pattern);
            patterns.push(pattern);
            children.push(body);
        }
        if let Some(general) = patterns.iter().position(|pattern| !pattern.can_fail())
            && let Some(next) = patterns.get(general + 1)
        {
            let warning = Diagnostic::warning(next.span, "this case is never taken");
            self.warn(warning.label(patterns[general].span, "this one matches every value"));
        }
        self.join(Kind::Match(patterns.into()), children, since, span)
    }

    /// All children but the first are branches, which bind the variables from `since` on.
    fn join(
        &mut self,
        kind: Kind,
        children: Vec<Term>,
        since: Horizon,
        span: Span,
    ) -> Checked<Term> {
        let (first, branches) = (&children[1], &children[1..]);
        for branch in branches {
            self.limit(&branch.ty, Lifting::Sizes, branch.span, "a branch cannot give a function")?;
            if let Err(why) = self.tables.unify_outlines(&first.ty, &branch.ty, since, branch.span)
            {
                let error = Diagnostic::error(branch.span, "the branches have different types")
                    .label(first.span, "the first branch");
                return Err(self.tables.mismatch_error(error, &first.ty, &branch.ty, &why).into());
            }
        }
        let shapes: Vec<Vec<Term>> =
            branches.iter().map(|it| self.tables.shape_sizes(&it.ty)).collect();
        let (mut unknown, mut by_keys) = (Vec::new(), FxHashMap::default());
        let mut joined = shapes[0].clone();
        for (position, size) in joined.iter_mut().enumerate() {
            let keys: Vec<String> =
                shapes.iter().map(|shape| self.tables.size_key(&shape[position])).collect();
            let mut vars = self.tables.size_mentions(size).vars.into_iter();
            if keys.iter().any(|key| *key != keys[0])
                || vars.any(|it| it >= since && !self.tables.is_global(it))
            {
                let var = *by_keys.entry(keys).or_insert_with(|| {
                    unknown.push(
                        self.tables.unknown_size(span, "it depends on the branch taken here"),
                    );
                    unknown[unknown.len() - 1]
                });
                *size = size_variable(var, span);
            }
        }
        let ty = self.tables.with_shape(&first.ty, &mut joined.into_iter());
        Ok(unpacking(unknown, term(kind, children, ty, span)))
    }
}
