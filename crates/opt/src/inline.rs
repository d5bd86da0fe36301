//! Replaces calls by the bodies of their functions, and drops the functions that are left uncalled.
//!
//! One function of each cycle stays, and so do large functions with several callers. Calls are
//! expanded from the outside in, so the time taken follows the size of the result.

use indexmap::IndexMap;
use kenaz_ir::{
    Attributes, Body, Function, FunctionId, Op, Origin, Program, Stmt, Substitution, Tables, Type,
    Var, callees,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::edit::{builder_at, define, guard};
use crate::inspect::is_handle;

/// A scalar function of more statements than this is worth sharing.
const LARGE: usize = 250;

/// Any function of more than this is, or a chain of calls could make code exponentially long.
const HUGE: usize = 20_000;

pub fn inline(program: &mut Program) {
    let functions = std::mem::take(&mut program.functions);
    let mut wanted: Vec<_> = program.entries.iter().map(|entry| entry.function).collect();
    let mut survey = Survey::new(&functions, &program.tables);
    for id in callees(&program.constants).into_iter().chain(wanted.iter().copied()) {
        survey.visit(id);
    }
    let Survey { summaries, recursive, .. } = survey;
    let mut inliner = Inliner {
        functions: &functions,
        tables: &mut program.tables,
        summaries,
        recursive,
        origins: FxHashMap::default(),
    };
    inliner.expand(&mut program.constants);
    wanted.extend(callees(&program.constants));
    while let Some(id) = wanted.pop() {
        if !program.functions.contains_key(&id) {
            let mut function = functions[&id].clone();
            inliner.expand(&mut function.body.stmts);
            wanted.extend(callees(&function.body.stmts));
            program.functions.insert(id, function);
        }
    }
    program.functions.sort_by_cached_key(|id, _| functions.get_index_of(id));
}

/// A function as it is once the calls in it are inlined.
#[derive(Clone, Copy)]
struct Summary {
    size: usize,
    all_scalar: bool,
    shared: bool,
}

/// A depth-first search of the call graph.
struct Survey<'a> {
    functions: &'a IndexMap<FunctionId, Function>,
    tables: &'a Tables,
    calls: FxHashMap<FunctionId, usize>,
    entered: FxHashSet<FunctionId>,
    summaries: FxHashMap<FunctionId, Summary>,
    /// The functions at which the search closed a cycle. Every cycle has one.
    recursive: FxHashSet<FunctionId>,
}

impl<'a> Survey<'a> {
    fn new(functions: &'a IndexMap<FunctionId, Function>, tables: &'a Tables) -> Self {
        let mut calls = FxHashMap::default();
        for callee in functions.values().flat_map(|function| callees(&function.body.stmts)) {
            *calls.entry(callee).or_default() += 1;
        }
        let (entered, summaries, recursive) = Default::default();
        Survey { functions, tables, calls, entered, summaries, recursive }
    }

    fn visit(&mut self, id: FunctionId) {
        if !self.entered.insert(id) {
            if !self.summaries.contains_key(&id) {
                self.recursive.insert(id);
            }
            return;
        }
        let (function, tables) = (&self.functions[&id], self.tables);
        let scalars =
            |vars: &[Var]| vars.iter().all(|&var| matches!(tables.types[var], Type::Scalar(_)));
        let mut all_scalar = scalars(&function.params) && scalars(&function.results);
        let mut size = 0usize;
        function.body.walk(&mut |stmt| {
            all_scalar &= scalars(&stmt.results) && !matches!(stmt.op, Op::Seg(_) | Op::Index(..));
            size = size.saturating_add(1);
            let Op::Call(callee, _) = stmt.op else { return };
            self.visit(callee);
            if let Some(summary) = self.summaries.get(&callee).filter(|summary| !summary.shared) {
                all_scalar &= summary.all_scalar;
                size = size.saturating_add(summary.size) - 1;
            }
        });
        let called_often = self.calls.get(&id).is_some_and(|&calls| calls > 1);
        // A write needs its target in sight.
        let writes = function.params.iter().any(|&param| is_handle(param, tables));
        let shared = all_scalar && function.no_inline
            || called_often && !writes && size > if all_scalar { LARGE } else { HUGE };
        self.summaries.insert(id, Summary { size, all_scalar, shared });
    }
}

struct Inliner<'a> {
    functions: &'a IndexMap<FunctionId, Function>,
    tables: &'a mut Tables,
    summaries: FxHashMap<FunctionId, Summary>,
    recursive: FxHashSet<FunctionId>,
    origins: FxHashMap<(Origin, Origin), Origin>,
}

impl Inliner<'_> {
    fn expand(&mut self, stmts: &mut Vec<Stmt>) {
        let mut remaining = std::mem::take(stmts);
        remaining.reverse();
        while let Some(mut stmt) = remaining.pop() {
            if let Some(replacement) = self.instantiate(&stmt) {
                remaining.extend(replacement.into_iter().rev());
            } else {
                stmt.op.bodies_mut().into_iter().for_each(|body| self.expand(&mut body.stmts));
                stmts.push(stmt);
            }
        }
    }

    /// The statements that replace a call.
    fn instantiate(&mut self, call: &Stmt) -> Option<Vec<Stmt>> {
        let Op::Call(id, args) = &call.op else { return None };
        let (function, summary) = (&self.functions[id], self.summaries[id]);
        let declined = call.attributes.no_inline && summary.all_scalar;
        if declined || summary.shared || self.recursive.contains(id) {
            return None;
        }
        let mut body =
            Substitution::of(&function.params, args).copy_body(&function.body, self.tables);
        self.inherit(&mut body, call.origin, call.attributes);
        guard(&mut body.stmts, &call.certs);
        let mut builder = builder_at(call, self.tables);
        builder.stmts = body.stmts;
        define(&mut builder, &call.results, &body.results, &call.certs);
        Some(builder.stmts)
    }

    fn inherit(&mut self, body: &mut Body, call: Origin, attributes: Attributes) {
        for stmt in &mut body.stmts {
            let origin = self.origins.entry((stmt.origin, call));
            stmt.origin = *origin.or_insert_with(|| self.tables.inlined(stmt.origin, call));
            let own = &mut stmt.attributes;
            own.unchecked |= attributes.unchecked;
            own.sequential |= attributes.sequential;
            own.sequential_outer |= attributes.sequential_outer;
            own.sequential_inner |= attributes.sequential_inner;
            own.flattening |= attributes.flattening;
            own.unroll |= attributes.unroll;
            // These speak of the outermost repetition alone.
            let inner = match stmt.op {
                Op::Seg(_) => Attributes {
                    sequential_outer: false,
                    flattening: Default::default(),
                    unroll: false,
                    ..attributes
                },
                Op::Loop(_) => Attributes { unroll: false, ..attributes },
                _ => attributes,
            };
            stmt.op.bodies_mut().into_iter().for_each(|body| self.inherit(body, call, inner));
        }
    }
}
