//! Decides whether statements can run inside a kernel, and finds what their threads need.

use indexmap::IndexSet;
use kenaz_ir::{Atom, Body, FunctionId, Memory, Op, Program, Stmt, Tables, Var, VarSet};

use super::calls::Calls;
use crate::plan::remove_dead_code;

/// An array of at most this many elements may live in registers.
const SMALL_ARRAY: i64 = 32;

#[derive(Default)]
pub struct Survey {
    /// What the statements use, and the host has.
    pub captured: VarSet,
    pub functions: IndexSet<FunctionId>,
    pub fallible: bool,
    /// Arrays of a small constant length, which are only ever indexed.
    pub small_arrays: Vec<(Var, i64)>,
    /// The other arrays of each thread, with their sizes.
    pub private_arrays: Vec<(Var, Vec<Atom>)>,
    /// Computes those sizes from what is captured.
    pub sizes: Body,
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
    let anywhere = |test: fn(&Op) -> bool| called(test) || code.any(&mut |stmt| test(&stmt.op));
    if anywhere(|op| matches!(op, Op::Trace(..) | Op::Memory(Memory::Trace { .. }))) {
        return Err("it traces a value");
    }
    if code.any(&mut |stmt| carries_own_array(stmt, &program.tables)) {
        return Err("a loop in it makes an array whose size may change");
    }
    let fallible = anywhere(|op| matches!(op, Op::Assert(_)));
    let captured = code.free_vars(&program.tables);
    let mut survey = Survey { captured, functions, fallible, ..Survey::default() };
    survey.find_arrays(&code)?;
    Ok(survey)
}

impl Survey {
    fn find_arrays(&mut self, code: &Body) -> Result<(), &'static str> {
        let (mut invariant, passed_on) = (self.captured.clone(), passed_on(code));
        let known = |atoms: &[Atom], invariant: &VarSet| {
            atoms.iter().filter_map(|atom| atom.as_var()).all(|var| invariant.contains(&var))
        };
        code.walk(&mut |stmt| match &stmt.op {
            Op::Prim(_, _, args) if known(args, &invariant) => {
                invariant.insert(stmt.results[0]);
                self.sizes.stmts.push(stmt.clone());
            }
            Op::Memory(Memory::Alloc(sizes)) => {
                let buffer = stmt.results[0];
                match sizes.iter().try_fold(1i64, |length, size| length.checked_mul(size.as_i64()?))
                {
                    Some(length @ ..=SMALL_ARRAY) if !passed_on.contains(&buffer) => {
                        self.small_arrays.push((buffer, length.max(1)));
                    }
                    _ => {
                        self.private_arrays.push((buffer, sizes.clone()));
                        self.sizes.results.extend(sizes);
                    }
                }
            }
            _ => {}
        });
        remove_dead_code(&mut self.sizes);
        if known(&self.sizes.results, &invariant) {
            Ok(())
        } else {
            Err("it makes an array whose size varies")
        }
    }
}

/// The variables that some branch or loop is given.
fn passed_on(code: &Body) -> VarSet {
    let mut passed = VarSet::default();
    code.walk(&mut |stmt| {
        if matches!(stmt.op, Op::Atom(_) | Op::Loop(_)) {
            stmt.op.for_each_operand(|atom| passed.extend(atom.as_var()));
        }
        let results = stmt.op.bodies().into_iter().flat_map(|body| &body.results);
        passed.extend(results.filter_map(|result| result.as_var()));
    });
    passed
}

/// Whether a loop's next trip may get a buffer that this one has allocated. One place for each
/// allocation would then not be enough.
fn carries_own_array(stmt: &Stmt, tables: &Tables) -> bool {
    let Op::Loop(repeat) = &stmt.op else { return false };
    let mut made = VarSet::default();
    trace_allocations(&repeat.body, tables, &mut made);
    gives_any(&repeat.body.results, &made)
}

fn gives_any(atoms: &[Atom], made: &VarSet) -> bool {
    atoms.iter().any(|atom| atom.as_var().is_some_and(|var| made.contains(&var)))
}

/// Adds the variables that may hold a buffer from one of the body's allocations.
fn trace_allocations(body: &Body, tables: &Tables, made: &mut VarSet) {
    for stmt in &body.stmts {
        stmt.op.bodies().into_iter().for_each(|inner| trace_allocations(inner, tables, made));
        let from_made = |position: usize| match &stmt.op {
            Op::Memory(Memory::Alloc(_)) => true,
            Op::Atom(atom) => gives_any(&[*atom], made),
            Op::If(_, yes, no) => gives_any(&[yes.results[position], no.results[position]], made),
            Op::Loop(repeat) => gives_any(&repeat.init, made),
            _ => false,
        };
        let results = stmt.results.iter().enumerate().filter(|&(position, _)| from_made(position));
        let results: Vec<Var> = results.map(|(_, &result)| result).collect();
        made.extend(results.into_iter().filter(|&result| tables.types[result].is_buffer()));
    }
}
