//! Checks patterns against the types of the values that they match.

use kenaz_base::{Diagnostic, Span};
use kenaz_syntax::ast::{Ident, Lifting, Name, Pattern, PatternKind};

use crate::checker::{Checked, Checker, distinct};
use crate::scope::{Item, Space};
use crate::term::{Pat, PatKind};
use crate::typed::VarId;
use crate::types::{Scheme, Ty, VarKind, field_order, position_of};

const MISFIT: &str = "this pattern does not fit the value";

/// Adds the names that a pattern binds.
pub(super) fn bound_names(pattern: &Pattern, names: &mut Vec<Ident>) {
    match &pattern.kind {
        PatternKind::Name(name) => names.push(Ident { name: name.clone(), span: pattern.span }),
        PatternKind::Record(fields) => fields.iter().for_each(|(_, part)| bound_names(part, names)),
        PatternKind::Constructor(_, parts) => {
            parts.iter().for_each(|part| bound_names(part, names))
        }
        PatternKind::Ascribed(inner, _) => bound_names(inner, names),
        PatternKind::Wildcard | PatternKind::Literal(_) => {}
    }
}

impl Checker<'_> {
    /// Checks a pattern, and brings its names into scope.
    pub(super) fn bind_pattern(&mut self, pattern: &Pattern, ty: &Ty) -> Checked<Pat> {
        if !matches!(pattern.kind, PatternKind::Name(_)) {
            let mut names = Vec::new();
            bound_names(pattern, &mut names);
            distinct("variable", &names)?;
        }
        let pattern = self.pattern(pattern, ty)?;
        self.bind_names(&pattern);
        Ok(pattern)
    }

    fn bind_names(&mut self, pattern: &Pat) {
        if let PatKind::Var(var) = pattern.kind {
            self.tables.vars[var].unused = true;
            self.bind_local(var, pattern.ty.clone());
        }
        pattern.parts().iter().for_each(|part| self.bind_names(part));
    }

    pub fn bind_local(&mut self, var: VarId, ty: Ty) {
        let item = Item::Value(var, Scheme { params: Vec::new(), ty }.into());
        self.scopes.bind(Space::Terms, self.tables.vars[var].name.clone(), item);
    }

    fn pattern(&mut self, pattern: &Pattern, ty: &Ty) -> Checked<Pat> {
        let span = pattern.span;
        let kind = match &pattern.kind {
            PatternKind::Wildcard => PatKind::Wildcard,
            PatternKind::Name(name) => {
                PatKind::Var(self.tables.new_var(name.clone(), span, VarKind::Named))
            }
            PatternKind::Literal(literal) => {
                let own = self.literal(*literal, span);
                self.expect(ty, &own.ty, span, MISFIT)?;
                PatKind::Literal(*literal)
            }
            PatternKind::Record(fields) => self.record_pattern(fields, ty, span)?,
            PatternKind::Constructor(name, parts) => {
                self.constructor_pattern(name, parts, ty, span)?
            }
            PatternKind::Ascribed(inner, annotation) => {
                let (stated, unique) = self.annotation(annotation)?;
                let error =
                    |_: &_| Diagnostic::error(annotation.span, "the value does not have this type");
                self.expect_or(&stated, ty, span, error)?;
                let inner = self.pattern(inner, &stated)?;
                return Ok(Pat { kind: PatKind::Ascribed(inner.into(), unique), ty: stated, span });
            }
        };
        Ok(Pat { kind, ty: ty.clone(), span })
    }

    fn record_pattern(
        &mut self,
        fields: &[(Ident, Pattern)],
        ty: &Ty,
        span: Span,
    ) -> Checked<PatKind> {
        distinct("field", fields.iter().map(|(name, _)| name))?;
        let mut fields: Vec<_> = fields.iter().collect();
        fields.sort_by(|a, b| field_order(&a.0.name, &b.0.name));
        let names = || fields.iter().map(|(name, _)| &name.name);
        let types = match self.tables.resolve(ty) {
            Ty::Record(known) if known.iter().map(|(name, _)| name).eq(names()) => known,
            _ => {
                let fresh = names()
                    .map(|name| (name.clone(), self.tables.fresh_type(Lifting::Functions, span)));
                let fresh: std::rc::Rc<[_]> = fresh.collect();
                self.expect(ty, &Ty::Record(fresh.clone()), span, MISFIT)?;
                fresh
            }
        };
        let parts =
            fields.iter().zip(types.iter()).map(|((_, part), (_, ty))| self.pattern(part, ty));
        parts.collect::<Checked<_>>().map(PatKind::Record)
    }

    fn constructor_pattern(
        &mut self,
        name: &Name,
        parts: &[Pattern],
        ty: &Ty,
        span: Span,
    ) -> Checked<PatKind> {
        let known = match self.tables.resolve(ty) {
            Ty::Sum(all) => position_of(&all, name).map(|position| all[position].1.clone()),
            _ => None,
        };
        let types = match known.filter(|payload| payload.len() == parts.len()) {
            Some(payload) => payload,
            None => {
                let fresh =
                    parts.iter().map(|part| self.tables.fresh_type(Lifting::Functions, part.span));
                let fresh: Vec<Ty> = fresh.collect();
                let sum = self.sum_with(name, fresh.clone(), span);
                self.expect(ty, &sum, span, MISFIT)?;
                fresh
            }
        };
        let parts = parts.iter().zip(&types).map(|(part, ty)| self.pattern(part, ty));
        Ok(PatKind::Constructor(name.clone(), parts.collect::<Checked<_>>()?))
    }
}
