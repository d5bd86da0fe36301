//! Writes names and applications. A built-in function is always written with all its arguments.

use std::rc::Rc;

use kenaz_base::{PrimOp, PrimType, Span};

use super::shape::Need;
use super::{Emitter, after, is_atomic, local};
use crate::builtin::Builtin;
use crate::checker::Checked;
use crate::term::{Kind, Term};
use crate::typed::{Exp, ExpKind, Intrinsic, Param, Pattern, Type, VarId};
use crate::types::{Arg, Arrow, Global, Ty, VarKind};

impl Emitter<'_> {
    /// `function` applied to `args`, of which there may be none, as the whole of `term`.
    pub(super) fn application(
        &mut self,
        function: &Term,
        args: &[Term],
        infix: bool,
        term: &Term,
    ) -> Checked<ExpKind> {
        let builtin = function.as_var().and_then(|var| {
            match self.tables.vars[self.tables.canonical(var)].kind {
                VarKind::Global(Global::Builtin(builtin)) => Some(builtin),
                _ => None,
            }
        });
        if let (Some(builtin @ (Builtin::And | Builtin::Or)), true) = (builtin, infix) {
            let operands = vec![self.exp(&args[0])?, self.branch(|emitter| emitter.exp(&args[1]))?];
            return self.builtin(builtin, function, operands, term.span);
        }
        let is_saturated = builtin.is_some_and(|builtin| builtin.arity() == args.len());
        let keeps_order = match builtin.filter(|_| is_saturated) {
            Some(Builtin::Flipped(_)) => !infix,
            Some(_) => infix,
            None => !infix,
        };
        let must_spill = builtin.is_some() && !is_saturated
            || matches!(builtin, Some(Builtin::And | Builtin::Or));
        let mut bindings = Vec::new();
        let values = self.arguments(args, infix, keeps_order, must_spill, &mut bindings)?;
        let kind = match (builtin, &function.kind) {
            (Some(builtin), _) if is_saturated => {
                self.builtin(builtin, function, values, term.span)?
            }
            (Some(builtin), _) => self.unsaturated(builtin, function, values, term.span)?,
            (None, Kind::Var(var, statics)) if args.is_empty() => {
                self.name(*var, statics, function)?
            }
            (None, _) => ExpKind::Apply(self.boxed(function)?, values),
        };
        Ok(after(bindings, kind, term.span))
    }

    /// The source evaluates operands from the left and other arguments from the right. Unless the
    /// typed form `keeps_order`, they are evaluated beforehand, by `bindings`.
    fn arguments(
        &mut self,
        args: &[Term],
        infix: bool,
        keeps_order: bool,
        must_spill: bool,
        bindings: &mut Vec<(Pattern, Exp)>,
    ) -> Checked<Vec<Exp>> {
        let mut values = if infix {
            self.all(args)?
        } else {
            args.iter().rev().map(|arg| self.exp(arg)).collect::<Checked<_>>()?
        };
        if must_spill || !keeps_order && values.iter().filter(|value| !is_atomic(value)).count() > 1
        {
            let last = if must_spill { None } else { values.pop() };
            values =
                values.into_iter().map(|value| self.spill(value, bindings)).chain(last).collect();
        }
        if !infix {
            values.reverse();
        }
        Ok(values)
    }

    fn name(&mut self, var: VarId, statics: &[Arg], term: &Term) -> Checked<ExpKind> {
        let var = self.tables.canonical(var);
        let statics = if var == self.own.0 { self.own_statics(statics) } else { statics.to_vec() };
        let statics = self.statics(&statics, term.span)?;
        Ok(match self.tables.vars[var].kind {
            VarKind::Global(Global::Defined(def))
                if self.copied.contains(&var) && self.can_copy(&term.ty) =>
            {
                let constant = Exp { kind: ExpKind::Global(def, statics), span: term.span };
                ExpKind::Intrinsic(
                    Intrinsic::Copy,
                    vec![constant],
                    self.ty(&term.ty, Need::Optional)?,
                )
            }
            VarKind::Global(Global::Defined(def)) => ExpKind::Global(def, statics),
            VarKind::Global(_) => ExpKind::Hole(Type::Function),
            _ if self.phantoms.contains(&var) => ExpKind::Literal(0i64.into()),
            _ => ExpKind::Local(self.read(var, term.span)?, statics),
        })
    }

    /// Whether a value has arrays to copy, and no function.
    fn can_copy(&self, ty: &Ty) -> bool {
        !self.tables.size_places(ty).is_empty() && !self.hides_function(ty)
    }

    fn hides_function(&self, ty: &Ty) -> bool {
        let ty = self.tables.reveal(ty);
        matches!(ty, Ty::Arrow(_)) || ty.inner_types().any(|inner| self.hides_function(inner))
    }

    /// A recursive call gives the declared size parameters, and passes all others on.
    fn own_statics(&mut self, sizes: &[Arg]) -> Vec<Arg> {
        self.recursive = true;
        let mut sizes = sizes.iter();
        let args = self.own.1.iter().map(|&param| {
            let given = self.tables.param_lifting(param).is_none().then(|| sizes.next()).flatten();
            given.cloned().unwrap_or_else(|| self.tables.param_as_arg(param))
        });
        args.collect()
    }

    /// A lambda that takes the arguments that `given`, which are all atomic, lack.
    fn unsaturated(
        &mut self,
        builtin: Builtin,
        function: &Term,
        mut given: Vec<Exp>,
        span: Span,
    ) -> Checked<ExpKind> {
        let surplus = given.split_off(builtin.arity().min(given.len()));
        if !surplus.is_empty() {
            let kind = self.builtin(builtin, function, given, span)?;
            return Ok(ExpKind::Apply(Exp { kind, span }.into(), surplus));
        }
        let consumed: Vec<bool> = self.arrows(function).map(|arrow| arrow.consumes).collect();
        let lambda = self.function_with(&[], |emitter| {
            for value in &given {
                if let ExpKind::Local(var, _) = value.kind {
                    emitter.read(var, span)?;
                }
            }
            let mut params = Vec::new();
            for &consumed in &consumed[given.len()..builtin.arity()] {
                let var = emitter.temporary(span);
                params.push(Param { pattern: Pattern::Var(var), consumed });
                given.push(local(var, span));
            }
            Ok((params, Exp { kind: emitter.builtin(builtin, function, given, span)?, span }))
        })?;
        Ok(ExpKind::Lambda(lambda.into()))
    }

    fn arrows(&self, function: &Term) -> impl Iterator<Item = Rc<Arrow>> {
        let arrow = |ty: &Ty| {
            if let Ty::Arrow(arrow) = self.tables.reveal(ty) { Some(arrow) } else { None }
        };
        std::iter::successors(arrow(&function.ty), move |outer| arrow(&outer.result))
    }

    fn builtin(
        &mut self,
        builtin: Builtin,
        function: &Term,
        mut args: Vec<Exp>,
        span: Span,
    ) -> Checked<ExpKind> {
        let operand = self.arrows(function).next().map(|arrow| self.tables.reveal(&arrow.param));
        let prim = if let Some(Ty::Prim(prim)) = operand { Some(prim) } else { None };
        let constant = |value: bool| Box::new(Exp { kind: ExpKind::Literal(value.into()), span });
        Ok(match (builtin, prim) {
            // The prelude fills an unsigned type with zeros, even from a negative number.
            (Builtin::Prim(op @ PrimOp::Convert(to), Some(from)), _)
                if from.is_signed() && to.is_unsigned() && to.bits() > from.bits() =>
            {
                let kind = ExpKind::Prim(PrimOp::Convert(from.unsigned()), from, args);
                ExpKind::Prim(op, from.unsigned(), vec![Exp { kind, span }])
            }
            (Builtin::Prim(op, ty), _) => {
                ExpKind::Prim(op, ty.or(prim).unwrap_or(PrimType::I64), args)
            }
            (Builtin::Flipped(op), _) => {
                ExpKind::Prim(op, prim.unwrap_or(PrimType::I64), args.into_iter().rev().collect())
            }
            (Builtin::Equal, Some(prim)) => ExpKind::Prim(PrimOp::Eq, prim, args),
            (Builtin::NotEqual, Some(prim)) => ExpKind::Prim(PrimOp::Ne, prim, args),
            (Builtin::Equal, None) => ExpKind::Equal(args.remove(0).into(), args.remove(0).into()),
            (Builtin::NotEqual, None) => {
                let kind = self.builtin(Builtin::Equal, function, args, span)?;
                ExpKind::Prim(PrimOp::Not, PrimType::Bool, vec![Exp { kind, span }])
            }
            (Builtin::And, _) => {
                ExpKind::If(args.remove(0).into(), args.remove(0).into(), constant(false))
            }
            (Builtin::Or, _) => {
                ExpKind::If(args.remove(0).into(), constant(true), args.remove(0).into())
            }
            (Builtin::Array(intrinsic, arity), _) => {
                let result = self
                    .arrows(function)
                    .nth(arity - 1)
                    .map_or(Ty::unit(), |arrow| arrow.result.clone());
                ExpKind::Intrinsic(intrinsic, args, self.ty(&result, Need::Optional)?)
            }
        })
    }
}
