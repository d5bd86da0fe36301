//! Operations on scalars, with Rust's meaning where the IR's differs.

use kenaz_base::{PrimOp, PrimType, Scalar};
use kenaz_ir::{Atom, Op, Type};

use super::checks::{check, message};
use super::trace::{bind, build, type_of};

/// At the type of its first operand.
pub fn prim(op: PrimOp, args: &[Atom]) -> Atom {
    build(|builder| builder.prim(op, builder.tables.element(args[0]), args))
}

macro_rules! binary {
    ($($name:ident $op:ident)*) => {$(
        pub fn $name(a: impl Into<Atom>, b: impl Into<Atom>) -> Atom {
            prim(PrimOp::$op, &[a.into(), b.into()])
        }
    )*};
}

binary!(add Add sub Sub mul Mul min Min max Max and And or Or eq Eq lt Lt le Le);

pub fn not(a: Atom) -> Atom {
    prim(PrimOp::Not, &[a])
}

pub fn select(condition: Atom, yes: impl Into<Atom>, no: impl Into<Atom>) -> Atom {
    match condition.as_const() {
        Some(known) if known.as_bool() => yes.into(),
        Some(_) => no.into(),
        None => build(|builder| builder.select(condition, yes.into(), no.into())),
    }
}

pub fn select_each(condition: Atom, yes: &[Atom], no: &[Atom]) -> Vec<Atom> {
    yes.iter().zip(no).map(|(&yes, &no)| select(condition, yes, no)).collect()
}

pub fn all(conditions: impl IntoIterator<Item = Atom>) -> Atom {
    conditions.into_iter().fold(true.into(), and)
}

pub fn in_bounds(index: &[Atom], shape: &[Atom]) -> Atom {
    build(|builder| builder.in_bounds(index, shape))
}

/// The lowest and the highest value of a type.
pub fn limits(ty: PrimType) -> [Scalar; 2] {
    if ty.is_float() {
        return [f64::NEG_INFINITY, f64::INFINITY].map(|limit| Scalar::from_float(ty, limit));
    }
    let lowest = if ty.is_signed() { -1 << (ty.bits() - 1) } else { 0 };
    [lowest, !lowest].map(|limit| Scalar::from_int(ty, limit))
}

/// `op` is one that divides integers.
pub fn checked_division(op: PrimOp, a: Atom, b: Atom) -> Atom {
    let ty = type_of(a).element();
    let valid = prim(PrimOp::Ne, &[b, Scalar::zero(ty).into()]);
    let certs = check(valid, message("Division by zero.", &[]));
    bind(Type::Scalar(ty), Op::Prim(op, ty, vec![a, b]), &certs)
}

pub fn divide(a: Atom, b: Atom) -> Atom {
    match type_of(a).element().is_float() {
        true => prim(PrimOp::Div, &[a, b]),
        false => checked_division(PrimOp::Quot, a, b),
    }
}

/// With the sign of `a`.
pub fn remainder(a: Atom, b: Atom) -> Atom {
    if !type_of(a).element().is_float() {
        return checked_division(PrimOp::Rem, a, b);
    }
    let magnitudes = [a, b].map(|x| prim(PrimOp::Abs, &[x]));
    prim(PrimOp::Copysign, &[prim(PrimOp::Mod, &magnitudes), a])
}

/// Ties go away from zero.
pub fn round(x: Atom) -> Atom {
    let half = Scalar::from_float(type_of(x).element(), 0.5);
    let below_half = Scalar::from_bits(half.ty(), half.bits() - 1);
    prim(PrimOp::Trunc, &[add(x, prim(PrimOp::Copysign, &[below_half.into(), x]))])
}

/// As `as`: a float saturates, and NaN becomes zero.
pub fn cast(x: Atom, to: PrimType) -> Atom {
    let convert = |x, to| build(|builder| builder.convert(x, to));
    let from = type_of(x).element();
    if !from.is_float() || !to.is_integer() {
        return convert(x, to);
    }
    if from == PrimType::F16 {
        return cast(convert(x, PrimType::F32), to);
    }
    let [lowest, highest] = limits(to);
    let number = select(prim(PrimOp::Isnan, &[x]), Scalar::zero(from), x);
    let (raised, top) = (max(number, lowest.convert(from)), highest.convert(from));
    if top.as_float() as i128 == highest.as_int() {
        return convert(min(raised, top), to);
    }
    let below_top = Scalar::from_bits(from, top.bits() - 1);
    select(le(top, x), highest, convert(min(raised, below_top), to))
}
