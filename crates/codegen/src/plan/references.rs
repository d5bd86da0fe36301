//! Inserts the retains and releases that free each buffer right after its last use.
//!
//! A body owns a reference to each buffer that it binds, and a loop's body to its parameters too. It
//! hands over one with each buffer that it returns. All else is borrowed.

use kenaz_ir::{Atom, Attributes, Body, Memory, Op, Origin, Stmt, Tables, Var, VarSet};

pub fn count(body: &mut Body, tables: &Tables, origin: Origin) {
    count_in(body, &[], tables, origin);
}

/// Gives the buffers that the body borrows.
fn count_in(body: &mut Body, params: &[Var], tables: &Tables, origin: Origin) -> VarSet {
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
        if let Op::Loop(repeat) = &mut stmt.op {
            used.extend(count_in(&mut repeat.body, &repeat.params, tables, origin));
            handed = among(&repeat.init);
        } else {
            stmt.op.for_each_operand(|atom| used.extend(among(&[atom])));
            for inner in stmt.op.bodies_mut() {
                used.extend(count_in(inner, &[], tables, origin));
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
