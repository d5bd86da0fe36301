//! What can be seen in an operator: that it commutes, and that its components are independent.

use kenaz_base::PrimOp::{Add, And, Max, Min, Mul, Or, Xor};
use kenaz_ir::{Body, Lambda, Op, Operator, Substitution, Tables, VarSet};

use crate::edit::{needed_by, retain_flagged};
use crate::inspect::is_array;

/// Whether each component is one commutative operation on its own two parameters.
pub(super) fn is_evidently_commutative(lambda: &Lambda) -> bool {
    let (left, right) = lambda.params.split_at(lambda.body.results.len());
    lambda.body.results.iter().zip(left.iter().zip(right)).all(|(result, (&a, &b))| {
        lambda.body.stmts.iter().any(|stmt| match &stmt.op {
            Op::Prim(Add | Mul | Min | Max | And | Or | Xor, _, args) => {
                *result == stmt.results[0].into()
                    && (*args == [a.into(), b.into()] || *args == [b.into(), a.into()])
            }
            _ => false,
        })
    })
}

/// Cuts the operator wherever the components on one side use none on the other.
pub(super) fn split(operator: Operator, tables: &mut Tables) -> Vec<Operator> {
    let (count, Lambda { params, body }) = (operator.neutral.len(), &operator.lambda);
    let only_computes = |body: &Body| body.stmts.iter().all(|stmt| matches!(stmt.op, Op::Prim(..)));
    if count < 2 || !only_computes(body) || params.iter().any(|&param| is_array(param, tables)) {
        return vec![operator];
    }
    // `joined[k]`: components `k - 1` and `k` must stay together.
    let mut joined = vec![false; count + 1];
    for (component, result) in body.results.iter().enumerate() {
        let mut used: VarSet = result.as_var().into_iter().collect();
        needed_by(&body.stmts, &mut used, tables);
        for other in (0..2 * count).filter(|&at| used.contains(&params[at])).map(|at| at % count) {
            joined[component.min(other) + 1..=component.max(other)].fill(true);
        }
    }
    let cuts: Vec<usize> = (0..=count).filter(|&at| !joined[at]).collect();
    if cuts.len() == 2 {
        return vec![operator];
    }
    let part = |ends: &[usize]| {
        let own = ends[0]..ends[1];
        let mut body =
            Body { stmts: body.stmts.clone(), results: body.results[own.clone()].to_vec() };
        let mut used = body.results.iter().filter_map(|result| result.as_var()).collect();
        let needed = needed_by(&body.stmts, &mut used, tables);
        retain_flagged(&mut body.stmts, &needed);
        let params = [&params[own.clone()], &params[count..][own.clone()]].concat();
        let lambda = Substitution::default().copy_lambda(&Lambda { params, body }, tables);
        let commutative = operator.commutative || is_evidently_commutative(&lambda);
        Operator { lambda, neutral: operator.neutral[own].to_vec(), commutative }
    };
    cuts.windows(2).map(part).collect()
}
