//! Inserts the retains and releases that free each buffer right after its last use.
//!
//! A body owns a reference to each buffer that it binds, and a loop's body to its parameters too. It
//! hands over one with each buffer that it returns. All else is borrowed, except outside parallel
//! operations: there a call takes over its arguments, and a branch with such a call the buffers that it
//! uses last. So a recursion does not keep the input of every level.

use kenaz_ir::{
    Atom, Attributes, Body, FunctionId, Memory, Op, Origin, Program, Stmt, Tables, Var, VarSet,
    callees,
};
use rustc_hash::FxHashSet;

/// The functions that own their parameters: no parallel operation reaches them.
pub fn owners(program: &Program) -> FxHashSet<FunctionId> {
    let mut owners: FxHashSet<_> = program.functions.keys().copied().collect();
    let mut borrowers = Vec::new();
    let bodies = program.functions.values().flat_map(|function| &function.body.stmts);
    for stmt in program.constants.iter().chain(bodies) {
        stmt.walk(&mut |stmt| {
            if let Op::Seg(_) = stmt.op {
                borrowers.extend(callees(std::slice::from_ref(stmt)));
            }
        });
    }
    while let Some(id) = borrowers.pop() {
        if owners.remove(&id) {
            borrowers.extend(callees(&program.functions[&id].body.stmts));
        }
    }
    program.entries.iter().for_each(|entry| _ = owners.remove(&entry.function));
    owners
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub tables: &'a Tables,
    pub owners: &'a FxHashSet<FunctionId>,
    pub origin: Origin,
}

/// Gives the buffers that the body borrows. It owns `params`.
pub fn count(body: &mut Body, params: &[Var], context: Context) -> VarSet {
    let Context { tables, origin, .. } = context;
    let buffers = |vars: &[Var]| -> Vec<Var> {
        vars.iter().copied().filter(|&var| tables.types[var].is_buffer()).collect()
    };
    let among =
        |atoms: &[Atom]| buffers(&atoms.iter().filter_map(|a| a.as_var()).collect::<Vec<_>>());
    let mut owned: VarSet = buffers(params).into_iter().collect();
    owned.extend(body.stmts.iter().flat_map(|stmt| buffers(&stmt.results)));

    // Built backwards, so `live` holds what is used later.
    let (mut stmts, mut live) = (Vec::new(), VarSet::default());
    let note = |memory| Stmt {
        results: Vec::new(),
        op: Op::Memory(memory),
        certs: Vec::new(),
        origin,
        attributes: Attributes::default(),
    };
    let hand_over = |buffers: Vec<Var>, live: &mut VarSet| -> Vec<Stmt> {
        let shared =
            buffers.into_iter().filter(|buffer| !(live.insert(*buffer) && owned.contains(buffer)));
        shared.map(|buffer| note(Memory::Retain(buffer))).collect()
    };
    stmts.extend(hand_over(among(&body.results), &mut live));
    for mut stmt in body.stmts.drain(..).rev() {
        let (mut used, mut handed) = (buffers(&stmt.results), Vec::new());
        let mut hands_over = |stmt: &Stmt| matches!(&stmt.op, Op::Call(callee, args) if context.owners.contains(callee) && !among(args).is_empty());
        let takes_over = matches!(stmt.op, Op::If(..)) && stmt.any(&mut hands_over);
        let mut taken = if takes_over { stmt.free_vars(tables) } else { VarSet::default() };
        taken.retain(|buffer| owned.contains(buffer) && live.insert(*buffer));
        match &mut stmt.op {
            Op::Loop(repeat) => {
                used.extend(count(&mut repeat.body, &repeat.params, context));
                handed = among(&repeat.init);
            }
            Op::Call(callee, args) if context.owners.contains(callee) => handed = among(args),
            op => {
                op.for_each_operand(|atom| used.extend(among(&[atom])));
                let taken: Vec<Var> = taken.into_iter().collect();
                op.bodies_mut()
                    .into_iter()
                    .for_each(|body| used.extend(count(body, &taken, context)));
            }
        }
        let last_uses =
            used.into_iter().filter(|buffer| live.insert(*buffer) && owned.contains(buffer));
        stmts.extend(last_uses.map(|buffer| note(Memory::Release(buffer))));
        stmts.push(stmt);
        stmts.extend(hand_over(handed, &mut live));
    }
    let unused = buffers(params).into_iter().filter(|param| !live.contains(param));
    stmts.extend(unused.map(|param| note(Memory::Release(param))));
    stmts.reverse();
    body.stmts = stmts;
    live.retain(|buffer| !owned.contains(buffer));
    live
}
