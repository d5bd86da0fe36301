//! Finds the factors of a term that are the same all along a sum, so that they are applied once.

use kenaz_base::PrimOp::{Add, Mul, Neg};
use kenaz_base::PrimType::{F32, F64};
use kenaz_base::Scalar;
use kenaz_ir::{Atom, Builder, Op, Stmt, Var, VarSet};

use super::Term;

/// Products share their operands, so a deeper search could take exponential time.
const MAX_DEPTH: usize = 6;

struct Factoriser<'a> {
    stmts: &'a [Stmt],
    varying: VarSet,
    fixed: Vec<Atom>,
}

/// Two terms whose product is this one. The second does not vary along these axes.
pub(super) fn factorise(b: &mut Builder, term: &Term, axes: &[Var]) -> Option<[Term; 2]> {
    let mut varying: VarSet = axes.iter().copied().collect();
    for stmt in &term.stmts {
        if stmt.free_vars(b.tables).iter().any(|var| varying.contains(var)) {
            varying.extend(&stmt.results);
        }
    }
    let mut factoriser = Factoriser { stmts: &term.stmts, varying, fixed: Vec::new() };
    let parts = b.body(|b| {
        let rest = factoriser.strip(b, term.value, MAX_DEPTH);
        let fixed = factoriser.fixed.into_iter().reduce(|product, factor| b.mul(product, factor));
        rest.into_iter().chain(fixed).collect()
    });
    let values: [Atom; 2] = parts.results.try_into().ok()?;
    let stmts = [term.stmts.clone(), parts.stmts].concat();
    Some(values.map(|value| Term { stmts: stmts.clone(), value, ..term.clone() }))
}

impl Factoriser<'_> {
    /// What is left of the value without its fixed factors, unless that is one.
    fn strip(&mut self, b: &mut Builder, value: Atom, depth: usize) -> Option<Atom> {
        let Some(var) = value.as_var().filter(|var| self.varying.contains(var)) else {
            self.fixed.push(value);
            return None;
        };
        let stmt = self.stmts.iter().find(|stmt| stmt.results == [var] && depth > 0);
        let (op, ty, args) = match stmt.map(|stmt| &stmt.op) {
            Some(Op::Prim(op, ty @ (F32 | F64), args)) => (*op, *ty, args),
            _ => return Some(value),
        };
        let factors = match (op, &args[..]) {
            (Mul, &[left, right]) => [left, right],
            (Neg, &[operand]) => [operand, Scalar::from_int(ty, -1).into()],
            (Add, &[left, right]) if left == right => [left, Scalar::from_int(ty, 2).into()],
            _ => return Some(value),
        };
        match factors.map(|factor| self.strip(b, factor, depth - 1)) {
            [Some(left), Some(right)] => Some(b.mul(left, right)),
            [left, right] => left.or(right),
        }
    }
}
