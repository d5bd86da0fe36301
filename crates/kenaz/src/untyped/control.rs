//! Branches and loops, whose arrays may differ in size from one side or trip to the next.

use kenaz_base::PrimType;
use kenaz_ir::{Atom, Body, Lambda, Loop, LoopForm, Op, Substitution, Type, Var};

use super::tensor::{Tensor, leaves_of};
use super::trace::{self, apply, push, scoped, var, vars, with};

pub fn choose(
    condition: Atom,
    yes: impl FnOnce() -> Vec<Atom>,
    no: impl FnOnce() -> Vec<Atom>,
) -> Vec<Atom> {
    let tensors = |leaves| vec![Tensor::scalars(leaves)];
    leaves_of(&branch(condition, || tensors(yes()), || tensors(no())))
}

pub fn branch(
    condition: Atom,
    yes: impl FnOnce() -> Vec<Tensor>,
    no: impl FnOnce() -> Vec<Tensor>,
) -> Vec<Tensor> {
    let ((yes_stmts, yes), (no_stmts, no)) = (scoped(yes), scoped(no));
    let mut joined: Vec<([Atom; 2], Var)> = Vec::new();
    let mut join = |pair: [Atom; 2], ty: Type| match joined.iter().find(|(it, _)| *it == pair) {
        _ if pair[0] == pair[1] => pair[0],
        Some(&(_, result)) => result.into(),
        None => {
            joined.push((pair, var(ty)));
            joined[joined.len() - 1].1.into()
        }
    };
    let mut tensors = Vec::new();
    for (yes, no) in yes.iter().zip(&no) {
        let sizes = yes.shape.iter().zip(&no.shape);
        let shape: Vec<Atom> = sizes.map(|(&a, &b)| join([a, b], Type::SIZE)).collect();
        let leaves = yes.leaves.iter().zip(&no.leaves).zip(yes.elements());
        let leaves = leaves.map(|((&a, &b), ty)| join([a, b], Type::new(ty, shape.clone())));
        tensors.push(Tensor::new(&shape, leaves.collect()));
    }
    let side = |stmts, side: usize| {
        Box::new(Body { stmts, results: joined.iter().map(|(pair, _)| pair[side]).collect() })
    };
    let op = Op::If(condition, side(yes_stmts, 0), side(no_stmts, 1));
    push(joined.iter().map(|&(_, result)| result).collect(), op, &[]);
    tensors
}

/// Variables for a state like this one, of any sizes.
fn variable_state(state: &[Tensor]) -> Vec<Tensor> {
    state.iter().map(|tensor| Tensor::of_any_shape(&tensor.elements(), tensor.rank())).collect()
}

/// Each tensor's sizes, and then its leaves.
fn carried(state: &[Tensor]) -> Vec<Atom> {
    state.iter().flat_map(|tensor| tensor.shape.iter().chain(&tensor.leaves).copied()).collect()
}

pub fn for_loop(
    count: Atom,
    init: &[Tensor],
    step: impl FnOnce(Atom, Vec<Tensor>) -> Vec<Tensor>,
) -> Vec<Tensor> {
    let (counter, state) = (var(Type::SIZE), variable_state(init));
    let body = trace::body(|| carried(&step(counter.into(), state.clone())));
    let form = LoopForm::For { counter, bound: count };
    bind_loop(Loop { params: vars(&carried(&state)), init: carried(init), form, body }, &state)
}

pub fn while_loop(
    init: &[Tensor],
    condition: impl FnOnce(Vec<Tensor>) -> Atom,
    step: impl FnOnce(Vec<Tensor>) -> Vec<Tensor>,
) -> Vec<Tensor> {
    let tested = variable_state(init);
    let params = vars(&carried(&tested));
    let condition = Lambda { params, body: trace::body(|| vec![condition(tested)]) };
    let with_flag =
        |state: &[Tensor]| [carried(state), apply(&condition, &carried(state))].concat();
    let (flag, state) = (var(Type::Scalar(PrimType::Bool)), variable_state(init));
    let params = [vars(&carried(&state)), vec![flag]].concat();
    let (init, body) = (with_flag(init), trace::body(|| with_flag(&step(state.clone()))));
    bind_loop(Loop { params, init, form: LoopForm::While(flag), body }, &state)
}

/// A size that the body keeps is not carried, so that the result evidently has the initial shape.
fn bind_loop(mut repeat: Loop, state: &[Tensor]) -> Vec<Tensor> {
    let mut fixed = Substitution::default();
    for at in (0..repeat.params.len()).rev() {
        let (param, init, next) = (repeat.params[at], repeat.init[at], repeat.body.results[at]);
        let is_size = state.iter().any(|tensor| tensor.shape.contains(&param.into()));
        if is_size && (next == init || next == param.into()) {
            fixed.insert(repeat.params.remove(at), repeat.init.remove(at));
            repeat.body.results.remove(at);
        }
    }
    let results = with(|trace| {
        repeat.params.iter().for_each(|&param| fixed.apply_to_type(param, &mut trace.tables));
        fixed.apply(&mut repeat.body, &mut trace.tables);
        repeat.params.iter().map(|&param| fixed.rebind(param, &mut trace.tables)).collect()
    });
    push(results, Op::Loop(Box::new(repeat)), &[]);
    let outside = |atoms: &[Atom]| atoms.iter().map(|&atom| fixed.atom(atom)).collect::<Vec<_>>();
    state.iter().map(|it| Tensor::new(&outside(&it.shape), outside(&it.leaves))).collect()
}
