//! Records the calls of a recursion on a tape, so that its reverse looks their results up and does
//! not run each level again for every level above it.
//!
//! The tape is an array of `i64`s. A call's part has its end, the start of its results, its own calls
//! with the branches that led to them, and its results. A call in a loop or a map has a tape of its own.

mod tape;

use kenaz_base::PrimType::Bool;
use kenaz_ir::{
    Atom, Body, Builder, Function, FunctionId, Op, Program, Stmt, Substitution, Tables, Type, Var,
    callees,
};
use rustc_hash::FxHashSet;

use super::functions::{Context, Variant};
use super::reverse::drop_effects;
use crate::edit::builder_at;
use crate::inspect::is_array;
use tape::Tape;

const HEADER: i64 = 2;

/// The functions whose calls are worth recording. Arrays that a tree of calls returns are not: they
/// would all be kept at once.
pub(super) fn taped_functions(program: &Program) -> FxHashSet<FunctionId> {
    let reaches_itself = |id: FunctionId| {
        let (mut seen, mut next) = (FxHashSet::default(), vec![id]);
        while let Some(caller) = next.pop() {
            let called = callees(&program.functions[&caller].body.stmts);
            next.extend(called.into_iter().filter(|&callee| seen.insert(callee)));
        }
        seen.contains(&id)
    };
    let mut taped: FxHashSet<_> = program.functions.keys().copied().collect();
    taped.retain(|&id| reaches_itself(id));
    let recursive = taped.clone();
    taped.retain(|id| {
        let (function, tables) = (&program.functions[id], &program.tables);
        let calls = function.body.stmts.iter().map(|stmt| most_calls(stmt, &recursive)).sum();
        let returns_array = function.results.iter().any(|&result| is_array(result, tables));
        (1..=if returns_array { 1 } else { usize::MAX }).contains(&calls)
    });
    taped
}

/// The most calls of these functions that it makes, outside any loop or map.
fn most_calls(stmt: &Stmt, functions: &FxHashSet<FunctionId>) -> usize {
    let within = |body: &Body| body.stmts.iter().map(|stmt| most_calls(stmt, functions)).sum();
    match &stmt.op {
        Op::Call(callee, _) => functions.contains(callee).into(),
        Op::If(_, yes, no) => usize::max(within(yes), within(no)),
        _ => 0,
    }
}

/// Runs a call to count its words and again to record them. Gives the further arguments of its lookup.
pub(super) fn record_call(b: &mut Builder, context: &mut Context, call: &Stmt) -> Vec<Atom> {
    let mut tape = Tape::blank(b, 0.into());
    let mut run = |b: &mut Builder, tape: Tape| {
        let mut copy = Substitution::default().copy_stmt(call, b.tables);
        let filled = Threader { context, records: true }.call(b, &mut copy, tape);
        b.stmts.push(copy);
        filled
    };
    let counted = run(b, tape);
    tape = Tape::blank(b, counted.position);
    Tape { position: 0.into(), ..run(b, tape) }.arguments(b)
}

/// A copy of the function that also takes a tape.
fn with_tape(function: &Function, name: &str, tables: &mut Tables) -> (Function, Tape) {
    let mut renaming = Substitution::default();
    let [mut params, results]: [Vec<Var>; 2] = [&function.params, &function.results]
        .map(|vars| vars.iter().map(|&var| renaming.rebind(var, tables)).collect());
    let body = renaming.copy_body(&function.body, tables);
    let [length, position] = [(); 2].map(|()| tables.var(Type::SIZE));
    let array = tables.var(Type::SIZE.lift(&[length.into()]));
    params.extend([length, array, position]);
    let (name, consumed) = (format!("{}_{name}", function.name), vec![false; params.len()]);
    let copy = Function {
        name,
        params,
        consumed,
        results,
        body,
        fresh: function.fresh.clone(),
        ..*function
    };
    (copy, Tape { array, position: position.into() })
}

/// It writes its call to the tape, and also returns that and the position after it.
pub(super) fn recording(
    original: &Function,
    context: &mut Context,
    tables: &mut Tables,
) -> Function {
    let (mut function, start) = with_tape(original, "record", tables);
    function.consumed = [&original.consumed[..], &[false, true, false]].concat();
    function.fresh.extend([true, false]);
    start.returned_by(&mut function.results, tables);
    drop_effects(&mut function.body, &|_| false);
    let Body { stmts, results } = std::mem::take(&mut function.body);
    function.body = Builder::new(tables, function.origin).body(|b| {
        let inside = start.skip(b, HEADER);
        let mut tape = Threader { context, records: true }.stmts(b, stmts, inside);
        let first_result = tape.position;
        results.iter().for_each(|&result| tape.write(b, result));
        let mut header = Tape { position: start.position, ..tape };
        [tape.position, first_result].into_iter().for_each(|word| header.write(b, word));
        [results, vec![header.array.into(), tape.position]].concat()
    });
    function
}

/// It returns the results of the call at its position on the tape.
pub(super) fn lookup(original: &Function, tables: &mut Tables) -> Function {
    let (mut function, start) = with_tape(original, "lookup", tables);
    function.no_inline = false;
    function.body = Builder::new(tables, function.origin).body(|b| {
        let (mut tape, mut found) = (start.skip(b, 1).follow(b), Substitution::default());
        for &result in &function.results {
            let mut ty = b.tables.type_of(result);
            ty.shape_mut().iter_mut().for_each(|size| *size = found.atom(*size));
            found.insert(result, tape.read(b, ty));
        }
        function.results.iter().map(|&result| found.atom(result)).collect()
    });
    function
}

/// It computes what the lookup returns, from lookups of its own calls. Only its reverse is used.
pub(super) fn replay(original: &Function, context: &mut Context, tables: &mut Tables) -> Function {
    let (mut function, start) = with_tape(original, "replay", tables);
    let mut b = Builder::new(tables, function.origin);
    let (stmts, inside) = (std::mem::take(&mut function.body.stmts), start.skip(&mut b, HEADER));
    Threader { context, records: false }.stmts(&mut b, stmts, inside);
    function.body.stmts = b.stmts;
    function
}

/// Passes the tape from each call to the next.
struct Threader<'a> {
    context: &'a mut Context,
    records: bool,
}

impl Threader<'_> {
    fn stmts(&mut self, b: &mut Builder, stmts: Vec<Stmt>, mut tape: Tape) -> Tape {
        for mut stmt in stmts {
            if most_calls(&stmt, &self.context.taped) > 0 {
                tape = match stmt.op {
                    Op::If(..) => self.branch(b, &mut stmt, tape),
                    _ => self.call(b, &mut stmt, tape),
                };
            }
            b.stmts.push(stmt);
        }
        tape
    }

    fn call(&mut self, b: &mut Builder, stmt: &mut Stmt, tape: Tape) -> Tape {
        let Op::Call(callee, args) = &mut stmt.op else { unreachable!("it is a call") };
        args.extend(tape.arguments(b));
        if self.records {
            *callee = self.context.derived(*callee, Variant::Record);
            return tape.returned_by(&mut stmt.results, b.tables);
        }
        *callee = self.context.derived(*callee, Variant::Lookup);
        tape.follow(b)
    }

    /// The condition is recorded too, since floats may be rounded otherwise the next time.
    fn branch(&mut self, b: &mut Builder, stmt: &mut Stmt, mut tape: Tape) -> Tape {
        let mut inner = builder_at(stmt, b.tables);
        let Op::If(condition, yes, no) = &mut stmt.op else { unreachable!("it is a branch") };
        match self.records {
            true => tape.write(&mut inner, *condition),
            false => *condition = tape.read(&mut inner, Type::Scalar(Bool)),
        }
        let skipped = usize::from(!self.records);
        for body in [yes, no] {
            let Body { stmts, results } = std::mem::take(&mut **body);
            **body =
                inner.body(|b| [&results, &self.stmts(b, stmts, tape).state()[skipped..]].concat());
        }
        b.stmts.extend(inner.stmts);
        if self.records {
            return tape.returned_by(&mut stmt.results, b.tables);
        }
        let position = b.tables.var(Type::SIZE);
        stmt.results.push(position);
        Tape { position: position.into(), ..tape }
    }
}
