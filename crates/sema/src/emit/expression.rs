//! Writes expressions, other than applications.

use kenaz_base::{Diagnostic, PrimOp, PrimType, Scalar};
use kenaz_syntax::ast::{Attr, Name, RangeKind};

use super::shape::Need;
use super::{Emitter, after, is_atomic, local};
use crate::checker::Checked;
use crate::term::{self, IndexForm, Kind, Pat, Term};
use crate::typed::{Exp, ExpKind, Index, Loop, LoopForm, Pattern, VarId};
use crate::types::{Ty, field_order};

impl Emitter<'_> {
    pub(super) fn exp(&mut self, term: &Term) -> Checked<Exp> {
        if self.in_size {
            let term = self.tables.resolve_size(term).clone();
            return match self.known_size(&term, term.span)? {
                Some(known) if matches!(self.tables.reveal(&term.ty), Ty::Prim(PrimType::I64)) => {
                    Ok(known)
                }
                _ => self.plain(&term),
            };
        }
        match &term.kind {
            Kind::Unpack(sizes) => self.unpack(sizes, &term.children[0]),
            Kind::Apply { .. } | Kind::Index(_) | Kind::Range(_) | Kind::Coerce(_) => {
                self.unpack(&[], term)
            }
            _ => self.plain(term),
        }
    }

    fn unpack(&mut self, sizes: &[VarId], term: &Term) -> Checked<Exp> {
        let value = self.plain(term)?;
        let bindings = self.size_bindings(sizes, &term.ty);
        if bindings.is_empty() {
            return Ok(value);
        }
        let var = self.temporary(term.span);
        Ok(named(Pattern::Sized(bindings, Pattern::Var(var).into()), var, value))
    }

    fn plain(&mut self, term: &Term) -> Checked<Exp> {
        let kind = match &term.kind {
            Kind::Var(..) => self.application(term, &[], false, term),
            Kind::Apply { infix } => {
                self.application(&term.children[0], &term.children[1..], *infix, term)
            }
            Kind::Meta(_) => return self.size_exp(term, term.span),
            Kind::Record(names) => self.record(names, term),
            Kind::Array => self.array(term),
            Kind::Range(kind) => self.range(*kind, term),
            Kind::Lambda(function) => self.lambda(function),
            Kind::Block(patterns) => self.block(patterns, term),
            Kind::If => self.conditional(term),
            Kind::Match(patterns) => self.cases(patterns, term),
            Kind::Loop(parts) => self.loop_exp(parts, term),
            Kind::Unpack(_) => return self.exp(term),
            _ => self.simple(term),
        };
        Ok(Exp { kind: kind?, span: term.span })
    }

    /// The forms that evaluate their children in order, and do nothing more.
    fn simple(&mut self, term: &Term) -> Checked<ExpKind> {
        let (children, need) = (&term.children[..], Need::Required(term.span));
        Ok(match &term.kind {
            Kind::Literal(literal) => ExpKind::Literal(self.scalar(*literal, &term.ty, term.span)?),
            Kind::String(text) => ExpKind::Literals(
                PrimType::U8,
                text.bytes().map(|it| Scalar::from_bits(PrimType::U8, it.into())).collect(),
            ),
            Kind::Project(name) => {
                ExpKind::Project(self.boxed(&children[0])?, self.position(&children[0].ty, name))
            }
            Kind::UpdateField(name) => ExpKind::UpdateField {
                record: self.boxed(&children[0])?,
                field: self.position(&children[0].ty, name),
                value: self.boxed(&children[1])?,
            },
            Kind::Construct(name) => ExpKind::Construct {
                constructor: self.position(&term.ty, name),
                payload: self.all(children)?,
                ty: self.ty(&term.ty, need)?,
            },
            Kind::Index(forms) => {
                ExpKind::Index(self.boxed(&children[0])?, self.indices(forms, &children[1..])?)
            }
            Kind::Update(forms) => ExpKind::Update {
                indices: self.indices(forms, children)?,
                value: self.boxed(&children[children.len() - 2])?,
                array: self.boxed(&children[children.len() - 1])?,
            },
            Kind::Negate => {
                ExpKind::Prim(PrimOp::Neg, self.prim_type(&term.ty), self.all(children)?)
            }
            Kind::Not => ExpKind::Prim(PrimOp::Not, self.prim_type(&term.ty), self.all(children)?),
            Kind::Coerce(reason) => ExpKind::Coerce {
                value: self.boxed(&children[0])?,
                ty: self.ty(&term.ty, need)?,
                reason: *reason,
            },
            Kind::Assert(text) => ExpKind::Assert {
                condition: self.boxed(&children[0])?,
                text: self.sources.text(*text).to_string(),
                body: self.boxed(&children[1])?,
            },
            Kind::Attributed(Attr::Name(name)) if name == "trace" => {
                let tag = vec![Attr::Name(self.sources.position(term.span))];
                ExpKind::Attributed(Attr::Compound(name.clone(), tag), self.boxed(&children[0])?)
            }
            Kind::Attributed(attr) => ExpKind::Attributed(attr.clone(), self.boxed(&children[0])?),
            Kind::Named(var) => {
                let value = self.exp(&children[0])?;
                self.bind(*var);
                named(Pattern::Var(*var), *var, value).kind
            }
            _ => ExpKind::Hole(self.ty(&term.ty, need)?),
        })
    }

    /// An integer of any type, as an `i64`.
    pub(super) fn widened(&mut self, term: &Term) -> Checked<Exp> {
        let exp = self.exp(term)?;
        let kind = match (self.prim_type(&term.ty), &exp.kind) {
            (PrimType::I64, _) => return Ok(exp),
            (_, ExpKind::Literal(value)) => ExpKind::Literal(value.convert(PrimType::I64)),
            (narrow, _) => ExpKind::Prim(PrimOp::Convert(PrimType::I64), narrow, vec![exp]),
        };
        Ok(Exp { kind, span: term.span })
    }

    fn indices(&mut self, forms: &[IndexForm], parts: &[Term]) -> Checked<Vec<Index>> {
        let mut taken = 0;
        let mut next = || {
            taken += 1;
            self.widened(&parts[taken - 1])
        };
        let indices = forms.iter().map(|form| match form {
            IndexForm::At => next().map(Index::At),
            IndexForm::Slice(present) => {
                let [start, end, stride] =
                    present.map(|is_there| is_there.then(&mut next).transpose());
                Ok(Index::Slice { start: start?, end: end?, stride: stride? })
            }
        });
        indices.collect()
    }

    fn record(&mut self, names: &[Name], term: &Term) -> Checked<ExpKind> {
        let mut values = self.all(&term.children)?;
        let mut bindings = Vec::new();
        let in_order = names.is_sorted_by(|a, b| field_order(a, b).is_le());
        if !in_order && values.iter().filter(|value| !is_atomic(value)).count() > 1 {
            values = values.into_iter().map(|value| self.spill(value, &mut bindings)).collect();
        }
        let mut fields: Vec<_> = names.iter().zip(values).collect();
        fields.sort_by(|a, b| field_order(a.0, b.0));
        Ok(after(
            bindings,
            ExpKind::Record(fields.into_iter().map(|(_, value)| value).collect()),
            term.span,
        ))
    }

    fn array(&mut self, term: &Term) -> Checked<ExpKind> {
        if let (Ty::Array(_, row), []) = (&term.ty, &term.children[..]) {
            return self.ty(row, Need::Required(term.span)).map(ExpKind::EmptyArray);
        }
        let rows = self.all(&term.children)?;
        let scalars = rows
            .iter()
            .map(|row| if let ExpKind::Literal(value) = row.kind { Some(value) } else { None });
        Ok(match scalars.collect::<Option<Vec<Scalar>>>() {
            Some(scalars) => ExpKind::Literals(scalars[0].ty(), scalars),
            None => ExpKind::Array(rows),
        })
    }

    fn range(&mut self, kind: RangeKind, term: &Term) -> Checked<ExpKind> {
        let parts = &term.children;
        Ok(ExpKind::Range {
            start: self.boxed(&parts[0])?,
            second: (parts.len() == 3).then(|| self.boxed(&parts[1])).transpose()?,
            end: self.boxed(&parts[parts.len() - 1])?,
            kind,
            ty: self.prim_type(&parts[0].ty),
        })
    }

    fn block(&mut self, patterns: &[Pat], term: &Term) -> Checked<ExpKind> {
        let mut bindings = Vec::new();
        for (pattern, value) in patterns.iter().zip(&term.children) {
            let exp = self.exp(value)?;
            bindings.push((self.irrefutable(pattern)?, exp));
            if let Some(var) = pattern.name()
                && matches!(self.tables.reveal(&value.ty), Ty::Prim(PrimType::I64))
                && self.tables.can_be_size(value)
                && !self.is_cheap(value)
            {
                self.known_sizes.insert(self.tables.size_key(value), var);
            }
        }
        let body = self.exp(&term.children[patterns.len()])?;
        Ok(after(bindings, body.kind, body.span))
    }

    fn conditional(&mut self, term: &Term) -> Checked<ExpKind> {
        let condition = self.boxed(&term.children[0])?;
        let then = self.branch(|emitter| emitter.boxed(&term.children[1]))?;
        Ok(ExpKind::If(condition, then, self.branch(|emitter| emitter.boxed(&term.children[2]))?))
    }

    fn cases(&mut self, patterns: &[Pat], term: &Term) -> Checked<ExpKind> {
        if let Some(missing) = self.tables.unmatched(patterns) {
            return Err(Diagnostic::error(term.children[0].span, "a case is missing")
                .here(format!("no case covers `{missing}`"))
                .help(format!("add `case {missing} -> …`"))
                .into());
        }
        let scrutinee = self.boxed(&term.children[0])?;
        let cases = patterns.iter().zip(&term.children[1..]).map(|(pattern, body)| {
            self.branch(|emitter| Ok((emitter.pattern(pattern)?, emitter.exp(body)?)))
        });
        Ok(ExpKind::Match(scrutinee, cases.collect::<Checked<_>>()?))
    }

    fn loop_exp(&mut self, parts: &term::Loop, term: &Term) -> Checked<ExpKind> {
        let (control, body) = (&term.children[1], &term.children[2]);
        let init = self.exp(&term.children[0])?;
        let is_while = matches!(parts.form, term::LoopForm::While);
        let outer = (!is_while).then(|| self.exp(control)).transpose()?;
        let carried = Ty::exists(parts.varying.clone(), parts.pattern.ty.clone());
        let ty = self.ty(&carried, Need::Required(parts.pattern.span))?;
        self.branch(|emitter| {
            let pattern = emitter.irrefutable(&parts.pattern)?;
            let pattern = emitter.with_sizes(pattern, &parts.varying, &parts.pattern.ty);
            let form = match (&parts.form, outer) {
                (term::LoopForm::For(counter), Some(bound)) => {
                    emitter.bind(*counter);
                    LoopForm::For { counter: *counter, ty: emitter.prim_type(&control.ty), bound }
                }
                (term::LoopForm::ForIn(element), Some(array)) => {
                    LoopForm::ForIn { element: emitter.irrefutable(element)?, array }
                }
                _ => LoopForm::While(emitter.branch(|emitter| emitter.exp(control))?),
            };
            Ok(ExpKind::Loop(Loop { init, form, pattern, ty, body: emitter.exp(body)? }.into()))
        })
    }
}

/// Binds a value to a pattern, and gives it back as the pattern's variable `var`.
fn named(pattern: Pattern, var: VarId, value: Exp) -> Exp {
    let span = value.span;
    Exp { kind: ExpKind::Block(vec![(pattern, value)], local(var, span).into()), span }
}
