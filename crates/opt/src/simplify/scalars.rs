//! Rules for primitive operations. None changes a result, not even for NaN or an infinity.

use kenaz_base::PrimOp::{self, *};
use kenaz_base::{PrimType, Scalar};
use kenaz_ir::{Atom, Op, Type, Var};

use super::Simplifier;
use super::ranges::Linear;

/// How deep in `and`, `or` and `not` a condition is searched for facts.
const CONDITION_DEPTH: usize = 12;

fn integer(ty: PrimType, value: i128) -> Atom {
    Scalar::from_int(ty, value).into()
}

impl Simplifier<'_> {
    pub(super) fn simplify_prim(
        &mut self,
        op: PrimOp,
        ty: PrimType,
        args: &mut [Atom],
        certs: &[Var],
    ) -> Option<Atom> {
        let constants: Option<Vec<Scalar>> = args.iter().map(|arg| arg.as_const()).collect();
        if let Some(constants) = constants {
            return op.eval(ty, &constants).map(Atom::from);
        }
        if op.is_commutative() && args[0].as_const().is_some() {
            args.swap(0, 1);
        }
        let (a, b) = (args[0], args[args.len() - 1]);
        match op {
            Select => self.select(ty, a, args[1], b),
            Convert(to) if to == ty => Some(a),
            Eq | Ne if ty == PrimType::Unit => Some((op == Eq).into()),
            Neg | Not if self.operation(a).is_some_and(|(inner, ..)| inner == op) => {
                self.operation(a).map(|(_, _, args)| args[0])
            }
            _ if ty == PrimType::Bool => self.logic(op, a, b),
            _ if ty.is_float() => self.float(op, ty, a, b),
            Eq | Ne | Lt | Le => self.known.ranges.compare(op, ty, a, b).map(Atom::from),
            Div | Mod | Quot | Rem => self.division(op, ty, a, b, certs),
            _ => self.identity(op, ty, a, b).or_else(|| self.normal_form(op, ty, args)),
        }
    }

    /// The primitive operation that gave this value.
    fn operation(&self, atom: Atom) -> Option<(PrimOp, PrimType, Vec<Atom>)> {
        match &self.definition(atom)?.op {
            Op::Prim(op, ty, args) => Some((*op, *ty, args.clone())),
            _ => None,
        }
    }

    fn select(&mut self, ty: PrimType, condition: Atom, yes: Atom, no: Atom) -> Option<Atom> {
        if let Some(condition) = condition.as_const() {
            return Some(if condition.as_bool() { yes } else { no });
        }
        if yes == no || ty == PrimType::Unit {
            return Some(yes);
        }
        if ty == PrimType::Bool {
            let (constant, other, when) = match (yes.as_const(), no.as_const()) {
                (Some(constant), _) => (constant.as_bool(), no, true),
                (_, Some(constant)) => (constant.as_bool(), yes, false),
                _ => return None,
            };
            let test = if constant == when { condition } else { self.prim(Not, ty, &[condition]) };
            return Some(self.prim(if constant { Or } else { And }, ty, &[test, other]));
        }
        if ty.is_integer() && (yes, no) == (integer(ty, 1), integer(ty, 0)) {
            return Some(self.prim(Convert(ty), PrimType::Bool, &[condition]));
        }
        match self.operation(condition)? {
            (Not, _, args) => Some(self.prim(Select, ty, &[args[0], no, yes])),
            (Lt | Le, _, args) if ty.is_integer() && args == [yes, no] => {
                Some(self.prim(Min, ty, &args))
            }
            (Lt | Le, _, args) if ty.is_integer() && args == [no, yes] => {
                Some(self.prim(Max, ty, &args))
            }
            _ => None,
        }
    }

    fn logic(&mut self, op: PrimOp, a: Atom, b: Atom) -> Option<Atom> {
        match (op, b.as_const().map(Scalar::as_bool)) {
            (And | Eq, Some(true)) | (Or | Ne | Xor, Some(false)) => Some(a),
            (And, Some(false)) | (Or, Some(true)) => Some(b),
            (Eq, Some(false)) | (Ne | Xor, Some(true)) => {
                Some(self.prim(Not, PrimType::Bool, &[a]))
            }
            (And | Or, _) if a == b => Some(a),
            (Not, _) => match self.operation(a)? {
                (Eq, ty, args) => Some(self.prim(Ne, ty, &args)),
                (Ne, ty, args) => Some(self.prim(Eq, ty, &args)),
                (Lt, ty, args) if ty.is_integer() => Some(self.prim(Le, ty, &[args[1], args[0]])),
                (Le, ty, args) if ty.is_integer() => Some(self.prim(Lt, ty, &[args[1], args[0]])),
                _ => None,
            },
            _ => None,
        }
    }

    fn float(&mut self, op: PrimOp, ty: PrimType, a: Atom, b: Atom) -> Option<Atom> {
        let constant = b.as_const()?.as_float();
        match op {
            Mul | Div | Pow if constant == 1.0 => Some(a),
            Sub if constant.to_bits() == 0 => Some(a),
            Pow if constant == 2.0 => Some(self.prim(Mul, ty, &[a, a])),
            Div if constant.is_normal() && constant.to_bits() << 12 == 0 => {
                let inverse = Scalar::from_float(ty, 1.0 / constant);
                (inverse.as_float() * constant == 1.0)
                    .then(|| self.prim(Mul, ty, &[a, inverse.into()]))
            }
            _ => None,
        }
    }

    fn identity(&mut self, op: PrimOp, ty: PrimType, a: Atom, b: Atom) -> Option<Atom> {
        let all_ones = b == integer(ty, -1);
        match (op, b.as_i64()) {
            (Or | Xor | Shl | Shr | Lshr, Some(0)) => Some(a),
            (And, Some(0)) => Some(b),
            (And, _) if all_ones => Some(a),
            (And | Or, _) if a == b => Some(a),
            (Pow, Some(0)) => Some(integer(ty, 1)),
            (Pow, Some(exponent @ 1..=8)) => {
                Some((1..exponent).fold(a, |power, _| self.prim(Mul, ty, &[power, a])))
            }
            (Min | Max, _) => {
                let ranges = &mut self.known.ranges;
                let (x, y) = (ranges.value(a, ty), ranges.value(b, ty));
                let ordered = ranges.at_most(&x, &y);
                (ordered || ranges.at_most(&y, &x)).then_some(if ordered == (op == Min) {
                    a
                } else {
                    b
                })
            }
            (Abs, _) => {
                let value = self.known.ranges.value(a, ty);
                self.known.ranges.is_natural(&value).then_some(a)
            }
            _ => None,
        }
    }

    /// Writes a value that is a constant, or a variable plus a constant, in just that way.
    fn normal_form(&mut self, op: PrimOp, ty: PrimType, args: &[Atom]) -> Option<Atom> {
        let result_type = op.result_type(ty);
        if !result_type.is_integer() {
            return None;
        }
        let known = self.known.ranges.evaluate(op, ty, args);
        let form = known.form.or((known.low == known.high).then(|| Linear::constant(known.low)))?;
        let constant = integer(result_type, form.constant);
        match form.terms[..] {
            [] => Some(constant),
            [(var, 1)] if self.tables.element(var) == result_type => {
                let normal = [var.into(), constant];
                if constant.as_i64() == Some(0) {
                    return Some(var.into());
                }
                (op != Add || args != normal).then(|| self.prim(Add, result_type, &normal))
            }
            _ => None,
        }
    }

    fn division(
        &mut self,
        op: PrimOp,
        ty: PrimType,
        a: Atom,
        b: Atom,
        certs: &[Var],
    ) -> Option<Atom> {
        let is_remainder = matches!(op, Mod | Rem);
        let ranges = &mut self.known.ranges;
        let (dividend, divisor) = (ranges.value(a, ty), ranges.value(b, ty));
        let natural = ranges.is_natural(&dividend);
        let below = ranges.at_most(&dividend.clone().offset(1), &divisor);
        if natural && below {
            return Some(if is_remainder { a } else { integer(ty, 0) });
        }
        if let Some(constant @ 1..) = b.as_const().map(Scalar::as_int)
            && constant.count_ones() == 1
            && (natural || matches!(op, Div | Mod))
        {
            let (op, operand) =
                if is_remainder { (And, constant - 1) } else { (Shr, constant.ilog2().into()) };
            return Some(self.prim(op, ty, &[a, integer(ty, operand)]));
        }
        if !ranges.is_natural(&divisor) {
            return None;
        }
        // A periodic index is at most one period away from its range.
        let around = |periods| dividend.plus(periods, &divisor);
        let one_above = is_remainder
            && natural
            && around(-1).is_some_and(|less| ranges.at_most(&less.offset(1), &divisor));
        let one_below =
            op == Mod && below && around(1).is_some_and(|more| ranges.is_natural(&more));
        if one_above || one_below {
            return Some(self.wrap_once(ty, a, b, one_above));
        }
        // Rounding towards zero is what processors do.
        (natural && ty.is_signed() && matches!(op, Div | Mod)).then(|| {
            let op = Op::Prim(if is_remainder { Rem } else { Quot }, ty, vec![a, b]);
            self.emit(Type::Scalar(ty), op, certs)
        })
    }

    fn wrap_once(&mut self, ty: PrimType, value: Atom, period: Atom, from_above: bool) -> Atom {
        let test = if from_above { [period, value] } else { [value, integer(ty, -1)] };
        let outside = self.prim(Le, ty, &test);
        let moved = self.prim(if from_above { Sub } else { Add }, ty, &[value, period]);
        let wrapped = self.prim(Select, ty, &[outside, moved, value]);
        let ranges = &mut self.known.ranges;
        let (result, period) = (ranges.value(wrapped, ty), ranges.value(period, ty));
        ranges.assume_at_most(&Linear::default(), &result);
        ranges.assume_at_most(&result.offset(1), &period);
        wrapped
    }

    /// Takes the condition to have this value in the current scope.
    pub(super) fn assume(&mut self, condition: Atom, truth: bool) {
        self.assume_within(condition, truth, CONDITION_DEPTH);
    }

    fn assume_within(&mut self, condition: Atom, truth: bool, depth: usize) {
        let value = self.known.ranges.value(condition, PrimType::Bool);
        self.assume_equal(&value, &Linear::constant(truth.into()));
        let Some((op, ty, args)) = self.operation(condition).filter(|_| depth > 0) else { return };
        match (op, truth) {
            (Not, _) => self.assume_within(args[0], !truth, depth - 1),
            (And, true) | (Or, false) => {
                args.into_iter().for_each(|arg| self.assume_within(arg, truth, depth - 1));
            }
            (Eq | Ne | Lt | Le, _) if ty.is_integer() => {
                let [a, b] = [args[0], args[1]].map(|arg| self.known.ranges.value(arg, ty));
                self.assume_comparison(op, truth, a, b);
            }
            _ => {}
        }
    }

    fn assume_comparison(&mut self, op: PrimOp, truth: bool, a: Linear, b: Linear) {
        let ranges = &mut self.known.ranges;
        match (op, truth) {
            (Le, true) => ranges.assume_at_most(&a, &b),
            (Le, false) => ranges.assume_at_most(&b.offset(1), &a),
            (Lt, true) => ranges.assume_at_most(&a.offset(1), &b),
            (Lt, false) => ranges.assume_at_most(&b, &a),
            (Eq, true) | (Ne, false) => self.assume_equal(&a, &b),
            _ if ranges.at_most(&a, &b) => ranges.assume_at_most(&a.offset(1), &b),
            _ if ranges.at_most(&b, &a) => ranges.assume_at_most(&b.offset(1), &a),
            _ => {}
        }
    }

    fn assume_equal(&mut self, a: &Linear, b: &Linear) {
        self.known.ranges.assume_at_most(a, b);
        self.known.ranges.assume_at_most(b, a);
    }
}
