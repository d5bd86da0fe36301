//! Which functions a piece of code can reach, and the constants that kernels must hand to them.

use indexmap::IndexSet;
use kenaz_ir::{Atom, FunctionId, Op, Program, Stmt, VarSet, callees};
use rustc_hash::FxHashMap;

use crate::c::module;

pub struct Calls(FxHashMap<FunctionId, Vec<FunctionId>>);

impl Calls {
    pub fn of(program: &Program) -> Calls {
        Calls(program.functions.iter().map(|(&id, f)| (id, callees(&f.body.stmts))).collect())
    }

    pub fn reached_from(&self, stmts: &[Stmt]) -> IndexSet<FunctionId> {
        self.closure(callees(stmts))
    }

    pub fn is_recursive(&self, function: FunctionId) -> bool {
        self.closure(self.0[&function].clone()).contains(&function)
    }

    fn closure(&self, mut pending: Vec<FunctionId>) -> IndexSet<FunctionId> {
        let mut reached = IndexSet::new();
        while let Some(function) = pending.pop() {
            if reached.insert(function) {
                pending.extend(&self.0[&function]);
            }
        }
        reached
    }
}

/// Makes parameters, of the same names, of the constants that each function but an entry point's
/// needs. Then a kernel captures them like any other variable.
pub fn pass_constants(mut program: Program) -> Program {
    let calls = Calls::of(&program);
    let own: FxHashMap<FunctionId, VarSet> =
        program.functions.iter().map(|(&id, f)| (id, module::constants_of(f, &program))).collect();
    let mut needed = FxHashMap::default();
    for (&id, function) in &mut program.functions {
        if program.entries.iter().all(|entry| entry.function != id) {
            let reached = calls.closure(vec![id]);
            let constants: VarSet = reached.iter().flat_map(|f| &own[f]).copied().collect();
            function.params.extend(&constants);
            needed.insert(id, constants);
        }
    }
    let mut pass = |stmt: &mut Stmt| {
        if let Op::Call(callee, args) = &mut stmt.op {
            args.extend(needed[callee].iter().copied().map(Atom::from));
        }
    };
    program.functions.values_mut().for_each(|function| function.body.walk_mut(&mut pass));
    for stmt in &mut program.constants {
        pass(stmt);
        stmt.op.bodies_mut().into_iter().for_each(|body| body.walk_mut(&mut pass));
    }
    program
}
