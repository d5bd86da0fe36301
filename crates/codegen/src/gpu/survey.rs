//! Decides whether statements can run inside a kernel, and finds what their threads need.

use indexmap::IndexSet;
use kenaz_ir::{Body, Fold, FunctionId, Memory, Op, Program, Stmt, Var, VarSet};

use super::arrays::{Arrays, Flows};
use super::calls::Calls;

pub struct Survey {
    /// What the statements use, and the host has.
    pub captured: VarSet,
    pub functions: IndexSet<FunctionId>,
    pub fallible: bool,
    pub arrays: Arrays,
    /// If it may run out of room: the buffers that must be restored before it runs again.
    pub spoiled: Vec<Var>,
}

/// The error says what keeps the statements from a kernel.
pub fn survey(stmts: &[Stmt], program: &Program, calls: &Calls) -> Result<Survey, &'static str> {
    let code = Body { stmts: stmts.to_vec(), results: Vec::new() };
    let functions = calls.reached_from(stmts);
    if functions.iter().any(|&function| calls.is_recursive(function)) {
        return Err("it calls a recursive function");
    }
    let called = |test: fn(&Op) -> bool| {
        functions.iter().any(|id| program.functions[id].body.any(&mut |stmt| test(&stmt.op)))
    };
    if called(|op| matches!(op, Op::Seg(_) | Op::Memory(_))) {
        return Err("it calls a function on arrays that is too large to inline");
    }
    let anywhere = |test: fn(&Op) -> bool| called(test) || code.any(&mut |stmt| test(&stmt.op));
    if anywhere(|op| matches!(op, Op::Trace(..) | Op::Memory(Memory::Trace { .. }))) {
        return Err("it traces a value");
    }
    let captured = code.free_vars(&program.tables);
    let arrays = Arrays::of(&code, &captured, &program.tables);
    let fallible = arrays.is_elastic() || anywhere(|op| matches!(op, Op::Assert(_)));
    let spoiled = if arrays.is_elastic() { spoiled(&code, &captured) } else { Vec::new() };
    Ok(Survey { captured, functions, fallible, arrays, spoiled })
}

/// A store can be made again, unless its buffer is read too. But when a thread drops out of a scan,
/// the others may store at wrong places.
fn spoiled(code: &Body, captured: &VarSet) -> Vec<Var> {
    let (mut stored, mut read, mut scans) = (VarSet::default(), VarSet::default(), false);
    code.walk(&mut |stmt| match &stmt.op {
        Op::Memory(Memory::Store(buffer, ..)) => stored.extend([buffer]),
        Op::Memory(Memory::Load(buffer, _)) => read.extend([buffer]),
        Op::Seg(seg) => {
            stored.extend(seg.target_arrays());
            read.extend(seg.target_arrays());
            scans |= matches!(seg.fold, Fold::Scan { .. });
        }
        _ => {}
    });
    let flows = Flows::of(code);
    let is_spoiled = |&buffer: &Var| {
        let holders = flows.holders(buffer);
        !holders.is_disjoint(&stored) && (scans || !holders.is_disjoint(&read))
    };
    captured.iter().copied().filter(is_spoiled).collect()
}
