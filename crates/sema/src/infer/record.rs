//! Infers records and constructors, and the reading and updating of parts of values.

use kenaz_base::{Diagnostic, Span};
use kenaz_syntax::ast::{Exp, Ident, Lifting, Name, Step};

use super::array::Indices;
use crate::checker::{Checked, Checker, distinct};
use crate::scope::nearest;
use crate::term::{IndexForm, Kind, Pat, Term, block, term, variable};
use crate::types::{Arg, Arrow, Outline, Ty, Unique, VarKind, position_of};

enum Part<'e> {
    Field(&'e Ident),
    Index(Indices),
}

impl Checker<'_> {
    pub(super) fn record(&mut self, fields: &[(Ident, Exp)], span: Span) -> Checked<Term> {
        distinct("field", fields.iter().map(|(name, _)| name))?;
        let values = self.infer_all(fields.iter().map(|(_, value)| value))?;
        let names: Vec<Name> = fields.iter().map(|(name, _)| name.name.clone()).collect();
        let ty =
            Ty::record(names.iter().cloned().zip(values.iter().map(|it| it.ty.clone())).collect());
        self.tables.limit_type(&ty, span)?;
        Ok(term(Kind::Record(names), values, ty, span))
    }

    pub(super) fn construct(&mut self, name: &Name, payload: &[Exp], span: Span) -> Checked<Term> {
        let payload = self.infer_all(payload)?;
        let ty = self.sum_with(name, payload.iter().map(|part| part.ty.clone()).collect(), span);
        self.outline(&ty, span);
        Ok(term(Kind::Construct(name.clone()), payload, ty, span))
    }

    pub(super) fn sum_with(&mut self, name: &Name, payload: Vec<Ty>, span: Span) -> Ty {
        let outline = Outline::Constructors(vec![(name.clone(), payload)]);
        self.tables.outlined_type(outline, Lifting::Functions.into(), span)
    }

    fn field_type(&mut self, record: &Term, field: &Ident) -> Checked<Ty> {
        let ty = self.tables.resolve(&record.ty);
        let fields = match &ty {
            Ty::Record(fields) => &fields[..],
            Ty::Meta(_) => {
                let part = self.tables.fresh_type(Lifting::Functions, field.span);
                let outline = Outline::Fields(vec![(field.name.clone(), vec![part.clone()])]);
                let expected =
                    self.tables.outlined_type(outline, Lifting::Functions.into(), record.span);
                return self
                    .expect(&expected, &ty, record.span, "this is not a record")
                    .map(|()| part);
            }
            _ => &[],
        };
        if let Some(position) = position_of(fields, &field.name) {
            return Ok(fields[position].1.clone());
        }
        let error = Diagnostic::error(field.span, format!("there is no field `{}`", field.name))
            .label(record.span, format!("this has type `{}`", self.tables.show(&ty)));
        Err(match nearest(&field.name, fields.iter().map(|(name, _)| name)) {
            Some(meant) => error.help(format!("did you mean `{meant}`?")).into(),
            None => error.into(),
        })
    }

    pub(super) fn project(&mut self, record: Term, field: &Ident, span: Span) -> Checked<Term> {
        let ty = self.field_type(&record, field)?;
        Ok(term(Kind::Project(field.name.clone()), vec![record], ty, span))
    }

    pub(super) fn access(&mut self, whole: Term, step: &Step, span: Span) -> Checked<Term> {
        match step {
            Step::Field(field) => self.project(whole, field, span),
            Step::Index(indices, _) => {
                self.indices(indices).and_then(|it| self.index(whole, it, span))
            }
        }
    }

    pub(super) fn update(
        &mut self,
        whole: &Exp,
        steps: &[Step],
        value: &Exp,
        span: Span,
    ) -> Checked<Term> {
        let mut whole = self.infer(whole)?;
        let mut parts = self.parts(steps)?;
        let mut value = self.infer(value)?;
        if parts.len() == 1 {
            return self.replace(whole, &parts, value, span);
        }
        // Each level is both read and written, and must be evaluated only once.
        let mut bindings = Vec::new();
        let indices = parts.iter_mut().flat_map(|part| match part {
            Part::Field(_) => &mut [],
            Part::Index(indices) => &mut indices.parts[..],
        });
        for operand in indices.chain([&mut value, &mut whole]) {
            *operand = self.temporary(operand.clone(), &mut bindings);
        }
        let updated = self.replace(whole, &parts, value, span)?;
        Ok(block(bindings, updated.clone(), updated.ty.clone(), span))
    }

    /// Joins `[i][j]` into `[i, j]`.
    fn parts<'e>(&mut self, steps: &'e [Step]) -> Checked<Vec<Part<'e>>> {
        let mut parts = Vec::new();
        for step in steps {
            match (step, parts.last_mut()) {
                (Step::Field(field), _) => parts.push(Part::Field(field)),
                (Step::Index(indices, _), Some(Part::Index(outer)))
                    if outer.forms.iter().all(|&form| form == IndexForm::At) =>
                {
                    let inner = self.indices(indices)?;
                    outer.forms.extend(inner.forms);
                    outer.parts.extend(inner.parts);
                }
                (Step::Index(indices, _), _) => parts.push(Part::Index(self.indices(indices)?)),
            }
        }
        Ok(parts)
    }

    /// A variable for a value, unless the value is as simple as one.
    pub(super) fn temporary(&mut self, value: Term, bindings: &mut Vec<(Pat, Term)>) -> Term {
        if value.is_atomic() {
            return value;
        }
        let (ty, span) = (value.ty.clone(), value.span);
        let var = self.tables.new_var("value", span, VarKind::Unknown("it is this value"));
        bindings.push((Pat::var(var, ty.clone(), span), value));
        variable(var, ty, span)
    }

    fn replace(&mut self, whole: Term, parts: &[Part], value: Term, span: Span) -> Checked<Term> {
        let Some((part, deeper)) = parts.split_first() else { return Ok(value) };
        let mut bindings = Vec::new();
        let mut value = value;
        if !deeper.is_empty() {
            let inner = match part {
                Part::Field(field) => self.project(whole.clone(), field, span)?,
                Part::Index(indices) => {
                    let row = self.index(whole.clone(), indices.clone(), span)?;
                    let row = self.copy_of(row);
                    self.temporary(row, &mut bindings)
                }
            };
            value = self.replace(inner, deeper, value, span)?;
        }
        let updated = match part {
            Part::Field(field) => self.update_field(whole, field, value, span)?,
            Part::Index(indices) => self.update_array(whole, indices.clone(), value, span)?,
        };
        let ty = updated.ty.clone();
        Ok(if bindings.is_empty() { updated } else { block(bindings, updated, ty, span) })
    }

    fn copy_of(&mut self, value: Term) -> Term {
        let Some(copy) = self.primitives.copy else { return value };
        let (ty, span) = (value.ty.clone(), value.span);
        let arrow = Arrow {
            binder: None,
            consumes: false,
            param: ty.clone(),
            result: ty.clone(),
            unique: Unique::Yes,
        };
        let function = term(
            Kind::Var(copy, vec![Arg::Type(ty.clone())]),
            vec![],
            Ty::Arrow(arrow.into()),
            span,
        );
        term(Kind::Apply { infix: false }, vec![function, value], ty, span)
    }

    /// The field keeps its type, but may get other sizes.
    fn update_field(
        &mut self,
        record: Term,
        field: &Ident,
        value: Term,
        span: Span,
    ) -> Checked<Term> {
        let old = self.field_type(&record, field)?;
        let message = format!("the field `{}` must keep its type", field.name);
        let ty = if let Ty::Record(fields) = self.tables.resolve(&record.ty) {
            let new = self.tables.with_fresh_shape(&old, span);
            self.expect(&new, &value.ty, value.span, &message)?;
            let renew = |(name, ty): &(Name, Ty)| {
                (name.clone(), if *name == field.name { &new } else { ty }.clone())
            };
            Ty::Record(fields.iter().map(renew).collect())
        } else {
            self.expect(&old, &value.ty, value.span, &message)?;
            record.ty.clone()
        };
        Ok(term(Kind::UpdateField(field.name.clone()), vec![record, value], ty, span))
    }
}
