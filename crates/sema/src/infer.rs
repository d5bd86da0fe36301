//! Infers the type of an expression, sizes included, and resolves its names.

mod application;
mod array;
mod block;
mod branch;
mod function;
mod loops;
mod outline;
mod pattern;
mod record;
mod type_exp;

use kenaz_base::{Diagnostic, PrimType, Span};
use kenaz_syntax::ast::{Exp, ExpKind, Ident, Lifting, Literal, Path, TypeExp};

use crate::checker::{Checked, Checker, fail};
use crate::scope::{Item, Space};
use crate::term::{Kind, Term, size_constant, term};
use crate::typed::{Coercion, VarId};
use crate::types::{Scheme, Ty};

pub use function::Head;
pub use outline::Outlines;

impl Checker<'_> {
    pub fn infer(&mut self, exp: &Exp) -> Checked<Term> {
        let span = exp.span;
        match &exp.kind {
            ExpKind::Literal(literal) => Ok(self.literal(*literal, span)),
            ExpKind::String(text) => Ok(string(text, span)),
            ExpKind::Hole => Ok(self.hole(span)),
            ExpKind::Path(path) => self.path(path),
            ExpKind::Record(fields) => self.record(fields, span),
            ExpKind::Array(rows) => self.array(rows, span),
            ExpKind::Construct(name, payload) => self.construct(name, payload, span),
            ExpKind::Range { start, second, end, kind } => {
                self.range(start, second, end, *kind, span)
            }
            ExpKind::Access(whole, step) => {
                self.infer(whole).and_then(|it| self.access(it, step, span))
            }
            ExpKind::Update(whole, steps, value) => self.update(whole, steps, value, span),
            ExpKind::LocalOpen(path, body) => self.local_open(path, body),
            ExpKind::Negate(operand) => {
                self.prefix(Kind::Negate, PrimType::is_numeric, operand, span)
            }
            ExpKind::Not(operand) => self.prefix(Kind::Not, |ty| !ty.is_float(), operand, span),
            ExpKind::Apply(function, args) => self.application(function, args, span),
            ExpKind::Binary(operator, left, right) => self.binary(operator, left, right, span),
            ExpKind::LeftSection(operator, left) => self.left_section(operator, left, span),
            ExpKind::RightSection(..) | ExpKind::AccessSection(_) | ExpKind::Lambda(_) => {
                self.function_literal(exp, None)
            }
            ExpKind::Let(bindings, body) => self.scoped(|inner| inner.block(bindings, body, span)),
            ExpKind::If(condition, then, otherwise) => {
                self.conditional(condition, then, otherwise, span)
            }
            ExpKind::Match(scrutinee, cases) => self.match_exp(scrutinee, cases, span),
            ExpKind::Loop(parts) => self.loop_exp(parts, span),
            ExpKind::Ascribe(value, ty) => self.ascribe(value, ty),
            ExpKind::Coerce(value, ty) => self.coerce(value, ty, span),
            ExpKind::Assert(condition, body) => self.assertion(condition, body, span),
            ExpKind::Attributed(attr, body) => {
                self.note_attribute(attr, span);
                self.infer(body).map(|body| wrap(Kind::Attributed(attr.clone()), body, span))
            }
        }
    }

    fn infer_as(&mut self, exp: &Exp, expected: &Ty, message: &str) -> Checked<Term> {
        let term = self.infer(exp)?;
        self.expect(expected, &term.ty, exp.span, message)?;
        Ok(term)
    }

    fn infer_all<'e>(&mut self, exps: impl IntoIterator<Item = &'e Exp>) -> Checked<Vec<Term>> {
        exps.into_iter().map(|exp| self.infer(exp)).collect()
    }

    fn condition(&mut self, exp: &Exp) -> Checked<Term> {
        self.infer_as(exp, &Ty::BOOL, "a condition must be a `bool`")
    }

    fn literal(&mut self, literal: Literal, span: Span) -> Term {
        let ty = match literal {
            Literal::Bool(_) => Ty::BOOL,
            Literal::Int(_, Some(ty)) | Literal::Float(_, Some(ty)) => Ty::Prim(ty),
            Literal::Int(_, None) => self.tables.one_of(PrimType::is_numeric, span),
            Literal::Float(_, None) => self.tables.one_of(PrimType::is_float, span),
        };
        term(Kind::Literal(literal), Vec::new(), ty, span)
    }

    fn hole(&mut self, span: Span) -> Term {
        let hole =
            term(Kind::Hole, Vec::new(), self.tables.fresh_type(Lifting::Functions, span), span);
        self.holes.push(hole.clone());
        hole
    }

    /// Members of modules for as long as there are modules, and fields after that.
    fn path(&mut self, path: &Path) -> Checked<Term> {
        let mut names = path.qualifiers.iter().chain([&path.last]);
        let mut name: &Ident = names.next().unwrap_or(&path.last);
        let start = name.span;
        let mut item = self.lookup(Space::Terms, name)?;
        if path.qualifiers.is_empty() && name.name.starts_with('_') {
            let error = Diagnostic::error(start, "a name that starts with `_` cannot be used");
            return Err(error.help("the `_` says that it is unused; remove it").into());
        }
        let value = loop {
            match item {
                Item::Value(var, scheme) => break self.mention(var, &scheme, start.to(name.span)),
                Item::Size(size) => break term(size.kind.clone(), Vec::new(), Ty::SIZE, name.span),
                _ => {}
            }
            let Some(next) = names.next() else {
                return fail(path.span(), format!("`{}` is a module, not a value", name.name));
            };
            item = self.member(item, name, Space::Terms, next)?;
            name = next;
        };
        names.try_fold(value, |record, field| self.project(record, field, start.to(field.span)))
    }

    pub fn mention(&mut self, var: VarId, scheme: &Scheme, span: Span) -> Term {
        self.tables.vars[var].unused = false;
        let (mut ty, args) = self.tables.instantiate(scheme, span);
        if self.tables.is_global(var) {
            let mut hidden = Vec::new();
            ty = self.tables.open_params(&ty, span, &mut hidden);
            ty = self.tables.loosen(&ty, &hidden, span);
        }
        self.unpack(Kind::Var(var, args), Vec::new(), &ty, span)
    }

    /// Builds a term, and names the existential sizes of its type.
    pub fn unpack(&mut self, kind: Kind, children: Vec<Term>, ty: &Ty, span: Span) -> Term {
        let mut sizes = Vec::new();
        let ty = self.tables.open(ty, span, &mut sizes);
        unpacking(sizes, term(kind, children, ty, span))
    }

    fn local_open(&mut self, path: &Path, body: &Exp) -> Checked<Term> {
        let module = self.lookup_path(Space::Terms, path)?;
        let members = self.members_of(module, &path.last)?;
        self.scoped(|inner| {
            inner.scopes.open_locally(members);
            inner.infer(body)
        })
    }

    fn prefix(
        &mut self,
        kind: Kind,
        takes: fn(PrimType) -> bool,
        operand: &Exp,
        span: Span,
    ) -> Checked<Term> {
        let ty = self.tables.one_of(takes, span);
        Ok(wrap(kind, self.infer_as(operand, &ty, "this operand has the wrong type")?, span))
    }

    fn assertion(&mut self, condition: &Exp, body: &Exp, span: Span) -> Checked<Term> {
        let (kind, condition, body) =
            (Kind::Assert(condition.span), self.condition(condition)?, self.infer(body)?);
        let ty = body.ty.clone();
        Ok(term(kind, vec![condition, body], ty, span))
    }

    fn ascribe(&mut self, value: &Exp, annotation: &TypeExp) -> Checked<Term> {
        let (value, (ty, _)) = (self.infer(value)?, self.annotation(annotation)?);
        self.expect_or(&ty, &value.ty, value.span, |_| {
            Diagnostic::error(value.span, "this does not have the type that is stated")
                .label(annotation.span, "stated here")
        })?;
        Ok(value)
    }

    fn coerce(&mut self, value: &Exp, annotation: &TypeExp, span: Span) -> Checked<Term> {
        let before = self.tables.mark(span);
        let value = self.infer(value)?;
        // A size that the value leaves open is the stated one, unless it is of an absent payload.
        let since =
            if matches!(value.kind, Kind::Construct(_)) { self.tables.mark(span) } else { before };
        let (ty, _) = self.annotation(annotation)?;
        let any_sizes = self.tables.with_fresh_shape(&ty, span);
        self.expect(&any_sizes, &value.ty, value.span, "`:>` can change sizes, but not types")?;
        let _ = self.tables.unify_outlines(&ty, &value.ty, since, span);
        Ok(term(Kind::Coerce(Coercion::Written), vec![value], ty, span))
    }
}

fn string(text: &str, span: Span) -> Term {
    let ty = Ty::Array(size_constant(text.len(), span), Ty::Prim(PrimType::U8).into());
    term(Kind::String(text.into()), Vec::new(), ty, span)
}

/// A term that has the type of its only child.
fn wrap(kind: Kind, child: Term, span: Span) -> Term {
    let ty = child.ty.clone();
    term(kind, vec![child], ty, span)
}

pub fn unpacking(sizes: Vec<VarId>, value: Term) -> Term {
    let span = value.span;
    if sizes.is_empty() { value } else { wrap(Kind::Unpack(sizes), value, span) }
}
