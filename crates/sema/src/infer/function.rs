//! Infers functions: definitions, lambdas and sections.

use std::rc::Rc;

use kenaz_base::{Diagnostic, Span};
use kenaz_syntax::ast::{Exp, ExpKind, Lambda, Lifting, Path, TypeParam};

use super::application::Argument;
use super::pattern::bound_names;
use crate::checker::{Checked, Checker, distinct};
use crate::term::{Function, Kind, Pat, Term, term, variable};
use crate::typed::VarId;
use crate::types::{Arrow, Horizon, Ty, Unique, VarKind};

/// A function whose parameters are in scope, and whose body is yet to be inferred.
pub struct Head {
    pub statics: Vec<VarId>,
    pub params: Vec<Pat>,
    pub declared: Option<(Ty, Unique)>,
    /// Variables from here on are the function's own.
    since: Horizon,
}

impl Head {
    /// Whether the function's type cannot mention this variable.
    fn hides(&self, var: VarId) -> bool {
        var >= self.since && self.params.iter().all(|param| param.name() != Some(var))
    }
}

impl Checker<'_> {
    /// `expected` is only a hint, for the types of the parameters.
    pub(super) fn function_literal(&mut self, exp: &Exp, expected: Option<&Ty>) -> Checked<Term> {
        let span = exp.span;
        match &exp.kind {
            ExpKind::Lambda(lambda) => self.scoped(|inner| {
                let head = inner.function_head(&[], lambda, expected)?;
                let (function, ty) = inner.function_body(head, lambda)?;
                Ok(term(Kind::Lambda(function.into()), Vec::new(), ty, span))
            }),
            ExpKind::AccessSection(steps) => {
                let param = self.expected_param(expected, span).0;
                self.section(param, span, |checker, whole| {
                    steps.iter().try_fold(whole, |whole, step| checker.access(whole, step, span))
                })
            }
            ExpKind::RightSection(operator, right) => self.right_section(operator, right, span),
            _ => self.infer(exp),
        }
    }

    pub(super) fn left_section(
        &mut self,
        operator: &Path,
        left: &Exp,
        span: Span,
    ) -> Checked<Term> {
        let (operator, left) = (self.path(operator)?, self.section_operand(left, span)?);
        self.apply_to_terms(operator, vec![left], span)
    }

    /// A section's type is needed before its operand is evaluated.
    fn section_operand(&mut self, operand: &Exp, section: Span) -> Checked<Term> {
        let operand = self.infer(operand)?;
        match &operand.kind {
            Kind::Unpack(sizes) => Err(self.tables.too_early(sizes[0], section).into()),
            _ => Ok(operand),
        }
    }

    fn right_section(&mut self, operator: &Path, right: &Exp, span: Span) -> Checked<Term> {
        let mut bindings = Vec::new();
        let right = self.section_operand(right, span)?;
        let right = self.temporary(right, &mut bindings);
        let param = self.tables.fresh_type(Lifting::Functions, span);
        let function = self.section(param, span, |checker, left| {
            let operator = checker.path(operator)?;
            checker.apply(
                operator,
                vec![Argument::Inferred(left), Argument::Inferred(right)],
                true,
                span,
            )
        })?;
        Ok(if bindings.is_empty() { function } else { self.leave_block(bindings, function, span) })
    }

    fn section(
        &mut self,
        param: Ty,
        span: Span,
        body: impl FnOnce(&mut Self, Term) -> Checked<Term>,
    ) -> Checked<Term> {
        let since = self.tables.vars.next_key();
        let var = self.tables.new_var("operand", span, VarKind::Named);
        let body = body(self, variable(var, param.clone(), span))?;
        let head = Head {
            statics: Vec::new(),
            params: vec![Pat::var(var, param, span)],
            declared: None,
            since,
        };
        let (function, ty) = self.close_function(head, body)?;
        Ok(term(Kind::Lambda(function.into()), Vec::new(), ty, span))
    }

    fn expected_param(&mut self, expected: Option<&Ty>, span: Span) -> (Ty, Option<Rc<Arrow>>) {
        match expected.map(|ty| self.tables.resolve(ty)) {
            Some(Ty::Arrow(arrow)) if !self.tables.has_existential(&arrow.param) => {
                (arrow.param.clone(), Some(arrow))
            }
            _ => (self.tables.fresh_type(Lifting::Functions, span), None),
        }
    }

    /// Binds the parameters in the current scope.
    pub fn function_head(
        &mut self,
        type_params: &[TypeParam],
        lambda: &Lambda,
        expected: Option<&Ty>,
    ) -> Checked<Head> {
        let sizes = type_params.iter().filter(|param| param.lifting.is_none());
        let mut names: Vec<_> = sizes.map(|param| param.name.clone()).collect();
        lambda.params.iter().for_each(|param| bound_names(param, &mut names));
        distinct("parameter", &names)?;
        let statics = self.bind_type_params(type_params)?;
        let since = self.tables.vars.next_key();
        let (mut params, mut expected) = (Vec::new(), expected.cloned());
        for source in &lambda.params {
            let (ty, arrow) = self.expected_param(expected.as_ref(), source.span);
            self.outline(&ty, source.span);
            let param = self.bind_pattern(source, &ty)?;
            expected = arrow.and_then(|arrow| match arrow.binder {
                Some(binder) => Some(self.tables.with_size(
                    &arrow.result,
                    binder,
                    variable(param.name()?, ty, param.span),
                )),
                None => Some(arrow.result.clone()),
            });
            params.push(param);
        }
        let declared = lambda.result.as_ref().map(|result| self.annotation(result)).transpose()?;
        Ok(Head { statics, params, declared, since })
    }

    pub fn function_body(&mut self, head: Head, lambda: &Lambda) -> Checked<(Function, Ty)> {
        let body = self.infer(&lambda.body)?;
        if let (Some((declared, _)), Some(annotation)) = (&head.declared, &lambda.result) {
            let last = last_expression(&lambda.body).span;
            self.expect_or(declared, &body.ty, last, |_| {
                Diagnostic::error(last, "the result does not have the type that is declared")
                    .label(annotation.span, "declared here")
            })?;
        }
        self.close_function(head, body)
    }

    fn close_function(&mut self, head: Head, body: Term) -> Checked<(Function, Ty)> {
        for param in &head.params {
            self.reject_hidden_names(&head, &param.ty, param.span)?;
        }
        let (result, unique) = head.declared.clone().unwrap_or((body.ty.clone(), Unique::No));
        let result = self.tables.close(&result, |var| head.hides(var)).map_err(|var| {
            let mut printer = self.tables.printer();
            let error =
                Diagnostic::error(body.span, "no caller could know what size this function takes")
                    .here(format!("this has type `{}`", printer.ty(&result)));
            let (span, text) = printer.var_origin(var);
            error.label(span, text).help("let it take any size, and coerce the array with `:>`")
        })?;
        let ty = self.function_type(&head.params, result, unique);
        let declared = head.declared.map(|(_, unique)| unique);
        Ok((Function { statics: head.statics, params: head.params, declared, body }, ty))
    }

    pub fn function_type(&self, params: &[Pat], result: Ty, mut unique: Unique) -> Ty {
        let mut mentioned = self.tables.mentions(&result).vars;
        params.iter().rfold(result, |result, param| {
            let binder = param.name().filter(|var| mentioned.contains(var));
            mentioned.extend(self.tables.mentions(&param.ty).vars);
            let unique = std::mem::take(&mut unique);
            Ty::Arrow(Rc::new(Arrow {
                binder,
                consumes: param.consumes(),
                param: param.ty.clone(),
                result,
                unique,
            }))
        })
    }

    pub fn reject_hidden_sizes_in_result(&self, head: &Head, lambda: &Lambda) -> Checked<()> {
        match (&head.declared, &lambda.result) {
            (Some((ty, _)), Some(annotation)) => {
                self.reject_hidden_names(head, ty, annotation.span)
            }
            _ => Ok(()),
        }
    }

    fn reject_hidden_names(&self, head: &Head, ty: &Ty, span: Span) -> Checked<()> {
        let vars = &self.tables.vars;
        let is_hidden = |&var: &VarId| matches!(vars[var].kind, VarKind::Named) && head.hides(var);
        let Some(var) = self.tables.mentions(ty).vars.into_iter().find(is_hidden) else {
            return Ok(());
        };
        Err(Diagnostic::error(
            span,
            format!("a caller cannot see the size `{}` of this type", vars[var].name),
        )
        .label(vars[var].span, "it is only a part of a parameter")
        .help("make it a parameter of its own")
        .into())
    }

    /// A size parameter that the type does not mention could never be inferred.
    pub fn require_used_sizes(&self, params: &[VarId], ty: &Ty) -> Checked<()> {
        let mentioned = self.tables.mentions(ty).vars;
        let is_unused =
            |var: &&VarId| self.tables.param_lifting(**var).is_none() && !mentioned.contains(var);
        let Some(var) = params.iter().find(is_unused).map(|&var| &self.tables.vars[var]) else {
            return Ok(());
        };
        Err(Diagnostic::error(
            var.span,
            format!("nothing gives the size parameter `{}` a value", var.name),
        )
        .help("use it as a size in the type, or remove it")
        .into())
    }
}

fn last_expression(exp: &Exp) -> &Exp {
    if let ExpKind::Let(_, body) = &exp.kind { last_expression(body) } else { exp }
}
