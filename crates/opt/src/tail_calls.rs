//! Turns a function's tail calls of itself into a loop.
//!
//! The loop carries a flag, the parameters, and slots for the results, which the last trip fills.

use kenaz_base::PrimType;
use kenaz_ir::{
    Atom, Body, Builder, Function, FunctionId, Loop, LoopForm, Op, Program, Substitution, Tables,
    Type, Var,
};

use crate::edit::{atoms, blank, fresh_like};

/// A function that is no longer recursive afterwards is inlined.
pub fn loop_tail_calls(program: &mut Program) {
    let mut changed = false;
    for (&id, function) in &mut program.functions {
        if calls_at_tail(&function.body, id) {
            make_loop(id, function, &mut program.tables);
            changed = true;
        }
    }
    if changed {
        crate::inline(program);
        crate::simplify(program);
    }
}

/// Whether the body returns just what its last statement gives.
fn ends_in_tail(body: &Body) -> bool {
    body.stmts.last().is_some_and(|last| atoms(&last.results) == body.results)
}

fn calls_at_tail(body: &Body, id: FunctionId) -> bool {
    match body.stmts.last().filter(|_| ends_in_tail(body)).map(|last| &last.op) {
        Some(Op::Call(callee, _)) => *callee == id,
        Some(Op::If(_, yes, no)) => calls_at_tail(yes, id) || calls_at_tail(no, id),
        _ => false,
    }
}

fn make_loop(id: FunctionId, function: &mut Function, tables: &mut Tables) {
    let mut builder = Builder::new(tables, function.origin);
    let mut init = vec![true.into()];
    let mut params = vec![builder.tables.var(Type::Scalar(PrimType::Bool))];
    let mut renaming = Substitution::default();
    for &param in &function.params {
        init.push(param.into());
        params.push(renaming.rebind(param, builder.tables));
    }
    let first_slot = params.len();
    let mut result_slots = Vec::new();
    for &result in &function.results {
        let (element, rank) = (builder.tables.element(result), builder.tables.shape(result).len());
        let sizes: Vec<Var> = (0..rank).map(|_| builder.tables.var(Type::SIZE)).collect();
        params.extend(&sizes);
        init.extend(vec![Atom::from(0); rank]);
        result_slots.push(params.len());
        params.push(builder.tables.var(Type::new(element, atoms(&sizes))));
        init.push(blank(&mut builder, Type::new(element, vec![0.into(); rank])));
    }
    let mut body = std::mem::take(&mut function.body);
    renaming.apply(&mut body, builder.tables);
    Rewriter { id, params: &params, first_slot }.rewrite(&mut body, builder.tables);
    let finals = fresh_like(&params, builder.tables);
    let results = result_slots.into_iter().map(|slot| finals[slot].into()).collect();
    let repeat = Loop { form: LoopForm::While(params[0]), params, init, body };
    builder.push(finals, Op::Loop(Box::new(repeat)), Vec::new());
    function.body = Body { stmts: builder.stmts, results };
}

struct Rewriter<'a> {
    id: FunctionId,
    params: &'a [Var],
    first_slot: usize,
}

impl Rewriter<'_> {
    /// Makes a body in tail position return the next values of the loop's parameters.
    fn rewrite(&self, body: &mut Body, tables: &mut Tables) {
        let is_tail = ends_in_tail(body);
        if let Some(last) = body.stmts.last_mut().filter(|_| is_tail) {
            match &mut last.op {
                Op::Call(callee, args) if *callee == self.id => {
                    let again = tables.var(Type::Scalar(PrimType::Bool));
                    body.results = vec![again.into()];
                    body.results.extend(args.iter());
                    body.results.extend(atoms(&self.params[self.first_slot..]));
                    (last.results, last.op) = (vec![again], Op::Atom(true.into()));
                    return;
                }
                Op::If(_, yes, no) => {
                    self.rewrite(yes, tables);
                    self.rewrite(no, tables);
                    last.results = fresh_like(self.params, tables);
                    body.results = atoms(&last.results);
                    return;
                }
                _ => {}
            }
        }
        let values = std::mem::replace(&mut body.results, vec![false.into()]);
        body.results.extend(atoms(&self.params[1..self.first_slot]));
        for value in values {
            body.results.extend(tables.shape(value));
            body.results.push(value);
        }
    }
}
