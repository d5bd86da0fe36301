//! Gives an associative operator the neutral element that the IR wants.
//!
//! An operator that is one known operation in each component has a known one. Any other works on
//! values that carry a flag, which is false in the neutral element alone.

use kenaz_base::{PrimOp, PrimType, Scalar};
use kenaz_ir::{Atom, Lambda, Op, Operator, Substitution, Type};

use super::control::choose;
use super::scalar::{and, limits, or, prim, select_each};
use super::tensor::zeros;
use super::trace::{self, apply, types_of, with};

#[derive(Clone)]
pub struct Monoid {
    lambda: Lambda,
    /// Nothing where values carry a flag.
    neutral: Option<Vec<Atom>>,
    commutative: bool,
}

/// A function of two groups of values of these types.
pub fn binary(types: &[Type], combine: impl FnOnce(&[Atom], &[Atom]) -> Vec<Atom>) -> Lambda {
    trace::lambda(&[types, types].concat(), |both| {
        combine(&both[..types.len()], &both[types.len()..])
    })
}

fn scalar_types(elements: &[PrimType]) -> Vec<Type> {
    elements.iter().map(|&element| Type::Scalar(element)).collect()
}

impl Monoid {
    pub fn new(
        elements: &[PrimType],
        combine: impl FnOnce(&[Atom], &[Atom]) -> Vec<Atom>,
    ) -> Monoid {
        let lambda = binary(&scalar_types(elements), combine);
        let neutral: Option<_> = (0..elements.len()).map(|at| known_neutral(&lambda, at)).collect();
        Monoid { lambda, commutative: neutral.is_some(), neutral }
    }

    pub fn of(op: PrimOp, element: PrimType) -> Monoid {
        Monoid::new(&[element], |a, b| vec![prim(op, &[a[0], b[0]])])
    }

    pub fn commuting(
        neutral: Vec<Atom>,
        combine: impl FnOnce(&[Atom], &[Atom]) -> Vec<Atom>,
    ) -> Monoid {
        let lambda = binary(&types_of(&neutral), combine);
        Monoid { lambda, neutral: Some(neutral), commutative: true }
    }

    /// With its operands exchanged.
    pub fn flipped(mut self) -> Monoid {
        self.lambda.params.rotate_left(self.lambda.body.results.len());
        self
    }

    pub fn combine(&self, a: &[Atom], b: &[Atom]) -> Vec<Atom> {
        apply(&self.lambda, &[a, b].concat())
    }

    /// An operand of `operator`.
    pub fn lift(&self, value: &[Atom]) -> Vec<Atom> {
        let flag = self.neutral.is_none().then_some(true.into());
        flag.into_iter().chain(value.iter().copied()).collect()
    }

    /// Of a result of `operator` that at least one operand went into.
    pub fn unlift<'a>(&self, lifted: &'a [Atom]) -> &'a [Atom] {
        &lifted[usize::from(self.neutral.is_none())..]
    }

    /// Combines a seed with any result of `operator`.
    pub fn after(&self, seed: &[Atom], lifted: &[Atom]) -> Vec<Atom> {
        match &self.neutral {
            Some(neutral) if neutral == seed => lifted.to_vec(),
            Some(_) => self.combine(seed, lifted),
            None => choose(lifted[0], || self.combine(seed, &lifted[1..]), || seed.to_vec()),
        }
    }

    /// Takes a seed of 0.0 for the neutral element of a sum, in the place of -0.0.
    pub fn absorbing(mut self, seed: &[Atom]) -> Monoid {
        let is_zero = |atom: &Atom| atom.as_const().is_some_and(|value| value.as_float() == 0.0);
        for (neutral, seed) in self.neutral.iter_mut().flatten().zip(seed) {
            if is_zero(neutral) && is_zero(seed) {
                *neutral = *seed;
            }
        }
        self
    }

    /// A new copy each time.
    pub fn operator(&self) -> Operator {
        let commutative = self.commutative;
        if let Some(neutral) = self.neutral.clone() {
            let lambda =
                with(|trace| Substitution::default().copy_lambda(&self.lambda, &mut trace.tables));
            return Operator { lambda, neutral, commutative };
        }
        let elements = types_of(&self.lambda.body.results).iter().map(Type::element).collect();
        let neutral = zeros(&[vec![PrimType::Bool], elements].concat());
        let lambda = binary(&types_of(&neutral), |a, b| {
            let either = || select_each(a[0], &a[1..], &b[1..]);
            let value = choose(and(a[0], b[0]), || self.combine(&a[1..], &b[1..]), either);
            [vec![or(a[0], b[0])], value].concat()
        });
        Operator { lambda, neutral, commutative }
    }
}

fn known_neutral(lambda: &Lambda, component: usize) -> Option<Atom> {
    let (result, count) = (lambda.body.results[component].as_var()?, lambda.body.results.len());
    let [a, b] = [component, count + component].map(|at| Atom::from(lambda.params[at]));
    let stmt = lambda.body.stmts.iter().find(|stmt| stmt.results == [result])?;
    let Op::Prim(op, ty, ref args) = stmt.op else { return None };
    if *args != [a, b] && *args != [b, a] {
        return None;
    }
    let neutral = match op {
        PrimOp::Add if ty.is_float() => Scalar::from_float(ty, -0.0),
        PrimOp::Add | PrimOp::Or | PrimOp::Xor => Scalar::zero(ty),
        PrimOp::Mul => Scalar::from_int(ty, 1),
        PrimOp::And => Scalar::from_int(ty, -1),
        PrimOp::Min | PrimOp::Max if ty.is_float() => Scalar::from_float(ty, f64::NAN),
        PrimOp::Min => limits(ty)[1],
        PrimOp::Max => limits(ty)[0],
        _ => return None,
    };
    Some(neutral.into())
}
