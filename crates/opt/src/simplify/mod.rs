//! The simplifier: one forward walk that rewrites each statement in the light of those before it,
//! repeated with hoisting and the removal of dead code until nothing changes.
//!
//! A variable that equals an atom is replaced by it, and the certificates that it waited for pass
//! to its users. A certificate that is used inside a body moves up to the statement that holds the
//! body, so that inner code is free of them. Whatever takes code out of a body must therefore give
//! it that statement's certificates.

mod arrays;
mod control;
mod formula;
mod hoist;
mod operators;
mod ranges;
mod scalars;
mod segs;

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use kenaz_base::{PrimOp, PrimType, Scalar};
use kenaz_ir::{
    Atom, Attributes, Body, FunctionId, Op, Origin, Program, Stmt, Substitution, Tables, Type, Var,
    View,
};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::aliases::Aliases;
use crate::edit::{add_certs, guard};
use crate::inspect::{Effects, can_speculate, is_array};
use formula::Formula;
use ranges::{Knowledge, Linear, MAX_SIZE, Ranges};

/// Programs settle in a few rounds. The limit keeps the time linear for those that do not.
const MAX_ROUNDS: usize = 10;
/// A range that rests on more checks than this is forgotten.
const MAX_PREMISES: usize = 4;

pub fn simplify(program: &mut Program) {
    for _ in 0..MAX_ROUNDS {
        let rewrote = rewrite(program);
        let swept = crate::dead_code::sweep(program);
        let hoisted = hoist::hoist_cheap(program);
        let split = crate::small_arrays::split_small_arrays(program);
        if !(rewrote || swept || hoisted || split) {
            break;
        }
    }
}

fn rewrite(program: &mut Program) -> bool {
    let Some(origin) = program.functions.values().next().map(|function| function.origin) else {
        return false;
    };
    let mut simplifier = Simplifier {
        aliases: Aliases::of(program),
        effects: Effects::of(program),
        uses: count_uses(program),
        keep_branches: crate::ad::has_derivatives(program),
        tables: &mut program.tables,
        place: (origin, Attributes::default()),
        known: Known::default(),
        out: Vec::new(),
        lifted: Vec::new(),
        keep_maps: false,
        changed: false,
    };
    std::mem::take(&mut program.constants).into_iter().for_each(|stmt| simplifier.stmt(stmt));
    program.constants = std::mem::take(&mut simplifier.out);
    for function in program.functions.values_mut() {
        simplifier.place = (function.origin, Attributes::default());
        for &var in function.params.iter().chain(&function.results) {
            simplifier.retype(var);
        }
        simplifier.scope(&mut function.body, |this| this.declare(&function.params));
    }
    simplifier.changed
}

fn count_uses(program: &Program) -> SecondaryMap<Var, u32> {
    let mut uses = SecondaryMap::new();
    let mut count = |atom: Atom| atom.as_var().into_iter().for_each(|var| uses[var] += 1);
    let bodies = program.functions.values().map(|function| &function.body);
    bodies.clone().flat_map(|body| &body.results).for_each(|&result| count(result));
    for stmt in program.constants.iter().chain(bodies.flat_map(|body| &body.stmts)) {
        stmt.walk(&mut |stmt| {
            stmt.op.for_each_operand(&mut count);
            stmt.op.bodies().iter().flat_map(|body| &body.results).for_each(|&atom| count(atom));
        });
    }
    uses
}

/// Statements with equal keys give equal results.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Prim(PrimOp, PrimType, Vec<Atom>),
    Assert { condition: Atom, required: bool },
    Index(Var, Vec<Atom>),
    View(Var, View, Type),
    Reshape(Var, Type),
    Call(FunctionId, Vec<Atom>),
}

/// What the statements so far have established.
#[derive(Default)]
struct Known {
    replaced: Substitution,
    /// The certificates that the users of a replaced variable take over.
    pending: FxHashMap<Var, Vec<Var>>,
    /// For an integer, the checks of divisors that its range takes to have passed.
    premises: FxHashMap<Var, Vec<Var>>,
    /// How many statements enclose each certificate's definition.
    depths: FxHashMap<Var, usize>,
    /// The statements that rules look through.
    definitions: FxHashMap<Var, Rc<Stmt>>,
    formulas: FxHashMap<Var, Rc<Formula>>,
    /// For a scanned array, the total that is its last element.
    totals: FxHashMap<Var, Var>,
    /// The arrays that were made in memory of their own.
    fresh: FxHashSet<Var>,
    /// The results that are in scope, innermost last.
    available: IndexMap<Key, Vec<Var>, FxBuildHasher>,
    ranges: Ranges,
}

struct Simplifier<'a> {
    tables: &'a mut Tables,
    aliases: Aliases,
    effects: Effects,
    /// As they were before this walk.
    uses: SecondaryMap<Var, u32>,
    known: Known,
    /// Given to new statements.
    place: (Origin, Attributes),
    /// The finished statements of the current body.
    out: Vec<Stmt>,
    /// For each enclosing statement, the certificates that have moved up to it.
    lifted: Vec<Vec<Var>>,
    /// Set inside an operator over arrays, whose maps `array_folds` must still recognise.
    keep_maps: bool,
    /// Set while derivatives remain: that of a branch not taken may be NaN, even when times zero.
    keep_branches: bool,
    changed: bool,
}

impl Simplifier<'_> {
    /// Simplifies a body, with what `assume` establishes holding only there.
    fn scope(&mut self, body: &mut Body, assume: impl FnOnce(&mut Self)) {
        self.isolated(|this| {
            assume(this);
            std::mem::take(&mut body.stmts).into_iter().for_each(|stmt| this.stmt(stmt));
            body.results.iter_mut().for_each(|result| *result = this.settle(*result));
            body.stmts = std::mem::take(&mut this.out);
        });
    }

    /// Keeps the statements and assumptions of `work` from the current body.
    fn isolated<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (available, mark) = (self.known.available.len(), self.known.ranges.mark());
        let outer = std::mem::take(&mut self.out);
        let result = work(self);
        self.out = outer;
        self.known.available.truncate(available);
        self.known.ranges.restore(mark);
        result
    }

    /// Runs `work`, which visits the bodies of a statement with these certificates.
    fn nested(&mut self, certs: &mut Vec<Var>, work: impl FnOnce(&mut Self)) {
        self.lifted.push(std::mem::take(certs));
        work(self);
        *certs = self.lifted.pop().expect("it was just pushed");
    }

    /// Simplifies the statements of a body into the current one. The caller must make the results
    /// wait for the certificates.
    fn splice(&mut self, mut body: Body, certs: &[Var]) -> Vec<Atom> {
        guard(&mut body.stmts, certs);
        body.stmts.into_iter().for_each(|stmt| self.stmt(stmt));
        body.results
    }

    fn stmt(&mut self, mut stmt: Stmt) {
        let outer = std::mem::replace(&mut self.place, (stmt.origin, stmt.attributes));
        self.resolve_stmt(&mut stmt);
        let values = self.apply_rules(&mut stmt);
        let key = if values.is_none() { self.key(&stmt) } else { None };
        let earlier = key.as_ref().and_then(|key| self.known.available.get(key));
        match values.or_else(|| earlier.map(|vars| crate::edit::atoms(vars))) {
            Some(values) => {
                // A guarded result comes back as it was, so only its users count as changes.
                self.changed |= !matches!(stmt.op, Op::Atom(_));
                for (&result, value) in stmt.results.iter().zip(values) {
                    self.replace(result, value, &stmt.certs);
                }
            }
            None => {
                self.known.available.extend(key.map(|key| (key, stmt.results.clone())));
                self.keep(stmt);
            }
        }
        self.place = outer;
    }

    /// Gives the values of the results if the statement can go. A rule may add certificates to it.
    fn apply_rules(&mut self, stmt: &mut Stmt) -> Option<Vec<Atom>> {
        let Stmt { results, op, certs, attributes, .. } = stmt;
        let value = match op {
            Op::Atom(value) => self.copied(results[0], *value),
            Op::Prim(op, ty, args) => {
                let value = self.simplify_prim(*op, *ty, args, certs);
                value.inspect(|_| add_certs(certs, &self.premises(args)))
            }
            Op::Assert(assert) => {
                let passes = attributes.unchecked || assert.condition == true.into();
                passes.then_some(Scalar::UNIT.into())
            }
            Op::Index(array, indices) => self.simplify_index(*array, indices, certs),
            Op::View(array, view) => self.simplify_view(results[0], *array, view, certs),
            Op::Reshape(array) => self.simplify_reshape(results[0], *array, certs),
            Op::Copy(array) => self.simplify_copy(*array),
            Op::Literal(rows) => self.simplify_literal(results[0], rows, certs),
            Op::Update { array, view, value } => self.simplify_update(*array, view, *value, certs),
            Op::If(..) => return self.simplify_if(stmt),
            Op::Loop(repeat) => return self.simplify_loop(results, repeat, certs),
            Op::Seg(seg) => return self.simplify_seg(results, seg, certs),
            Op::Derivative(_) => {
                let mut bodies = op.bodies_mut();
                self.nested(certs, |this| bodies.iter_mut().for_each(|b| this.scope(b, |_| {})));
                None
            }
            _ => None,
        };
        value.map(|value| vec![value])
    }

    fn copied(&self, result: Var, value: Atom) -> Option<Atom> {
        let mut sizes = self.tables.shape(result).iter().zip(self.tables.shape(value));
        // After a coercion that must fail, the code only has the right types with the coercion.
        let clash = sizes.any(|(a, b)| a.as_i64().zip(b.as_i64()).is_some_and(|(a, b)| a != b));
        (!clash).then_some(value)
    }

    fn key(&self, stmt: &Stmt) -> Option<Key> {
        let ty = || self.tables.type_of(stmt.results[0]);
        Some(match &stmt.op {
            Op::Prim(op, ty, args) => {
                let mut args = args.clone();
                if op.is_commutative() {
                    args.sort();
                }
                Key::Prim(*op, *ty, args)
            }
            Op::Assert(assert) => {
                Key::Assert { condition: assert.condition, required: assert.required }
            }
            Op::Index(array, indices) => Key::Index(*array, indices.clone()),
            Op::View(array, view) => Key::View(*array, view.clone(), ty()),
            Op::Reshape(array) => Key::Reshape(*array, ty()),
            Op::Call(callee, args) if !self.effects.at(stmt) => {
                let writes = args.iter().any(|&arg| self.tables.type_of(arg) == Type::Accumulator);
                if writes || stmt.results.iter().any(|&result| is_array(result, self.tables)) {
                    return None;
                }
                Key::Call(*callee, args.clone())
            }
            _ => return None,
        })
    }

    fn keep(&mut self, stmt: Stmt) {
        for &result in &stmt.results {
            self.retype(result);
            match (&stmt.op, &self.tables.types[result]) {
                (_, Type::Scalar(PrimType::Unit)) => {
                    self.known.depths.insert(result, self.lifted.len());
                }
                (Op::Prim(op, ty, args), Type::Scalar(result_type)) if result_type.is_integer() => {
                    let known = self.known.ranges.evaluate(*op, *ty, args);
                    self.record_range(&stmt, known, self.premises(args));
                }
                (Op::Seg(_) | Op::Copy(_) | Op::Literal(_) | Op::Scratch, Type::Array(..)) => {
                    self.known.fresh.insert(result);
                }
                _ => {}
            }
        }
        match stmt.op {
            // No pass removes such a check, or moves anything above it.
            Op::Assert(ref assert) if assert.required && self.lifted.is_empty() => {
                self.assume(assert.condition, true);
            }
            Op::Prim(..) if !stmt.certs.is_empty() => {}
            Op::Prim(..)
            | Op::View(..)
            | Op::Reshape(_)
            | Op::Copy(_)
            | Op::Literal(_)
            | Op::Table(_) => {
                self.known.definitions.insert(stmt.results[0], Rc::new(stmt.clone()));
            }
            _ => {}
        }
        self.out.push(stmt);
    }

    fn premises(&self, args: &[Atom]) -> Vec<Var> {
        let mut all = Vec::new();
        for premises in args.iter().filter_map(|arg| self.known.premises.get(&arg.as_var()?)) {
            add_certs(&mut all, premises);
        }
        all
    }

    fn record_range(&mut self, stmt: &Stmt, mut known: Knowledge, mut premises: Vec<Var>) {
        let result = stmt.results[0];
        // A rule that saw through the form would lose the certificates.
        known.form.take_if(|_| !stmt.certs.is_empty());
        if !can_speculate(&stmt.op) {
            add_certs(&mut premises, &stmt.certs);
        }
        if premises.len() > MAX_PREMISES {
            known = Knowledge::of_type(self.tables.element(result));
        } else if !premises.is_empty() {
            self.known.premises.insert(result, premises);
        }
        self.known.ranges.define(result, known);
    }

    /// Introduces parameters, whose arrays exist and so have proper sizes.
    fn declare(&mut self, params: &[Var]) {
        for &param in params {
            for size in self.tables.shape(param).to_vec() {
                if size.as_var().is_some_and(|size| params.contains(&size)) {
                    self.assume_between(size, PrimType::I64, 0);
                }
            }
        }
    }

    /// Takes a size or a number of trips to be at least `least`.
    fn assume_between(&mut self, count: Atom, ty: PrimType, least: i128) {
        let ranges = &mut self.known.ranges;
        let count = ranges.value(count, ty);
        ranges.assume_at_most(&Linear::constant(least), &count);
        ranges.assume_at_most(&count, &Linear::constant(MAX_SIZE));
    }

    /// Introduces a counter that runs from zero to below the bound.
    fn count_to(&mut self, counter: Var, bound: Atom) {
        let ty = self.tables.element(counter);
        self.assume_between(bound, ty, 1);
        let ranges = &mut self.known.ranges;
        let last = ranges.value(bound, ty).offset(-1);
        ranges.define(counter, Knowledge::of_type(ty));
        let counter = ranges.value(counter.into(), ty);
        ranges.assume_at_most(&Linear::default(), &counter);
        ranges.assume_at_most(&counter, &last);
    }

    /// What now stands for the atom. Adds the certificates that it waits for.
    fn resolve(&mut self, atom: Atom, certs: &mut Vec<Var>) -> Atom {
        let Atom::Var(var) = atom else { return atom };
        add_certs(certs, self.known.pending.get(&var).map_or(&[], |pending| pending));
        let mut resolved = self.known.replaced.atom(var);
        if let Atom::Var(var) = resolved
            && self.tables.types[var] == Type::Scalar(PrimType::Bool)
        {
            resolved = self.known.ranges.truth(var).map_or(resolved, Atom::from);
        }
        self.changed |= resolved != atom;
        resolved
    }

    fn resolve_stmt(&mut self, stmt: &mut Stmt) {
        let mut certs = Vec::new();
        for &cert in &stmt.certs {
            let cert = self.resolve(cert.into(), &mut certs);
            add_certs(&mut certs, cert.as_var().as_slice());
        }
        stmt.op.map_operands(|atom| self.resolve(atom, &mut certs));
        for &var in stmt.results.iter().chain(stmt.op.binders()) {
            for axis in 0..self.tables.shape(var).len() {
                let size = self.resolve(self.tables.shape(var)[axis], &mut certs);
                self.tables.types[var].shape_mut()[axis] = size;
            }
        }
        self.lift(&mut certs);
        stmt.certs = certs;
    }

    /// Moves the certificates from outside the current body up to the statement beside them.
    fn lift(&mut self, certs: &mut Vec<Var>) {
        certs.retain(|cert| {
            let holder = self.known.depths.get(cert).and_then(|&depth| self.lifted.get_mut(depth));
            holder.map(|holder| add_certs(holder, &[*cert])).is_none()
        });
    }

    fn retype(&mut self, var: Var) {
        self.known.replaced.apply_to_type(var, self.tables);
    }

    /// A body's result, which needs a statement if it waits for certificates.
    fn settle(&mut self, result: Atom) -> Atom {
        let (changed, mut certs) = (self.changed, Vec::new());
        let value = self.resolve(result, &mut certs);
        self.lift(&mut certs);
        if certs.is_empty() {
            return value;
        }
        self.changed = changed;
        let guarded = self.tables.var(self.tables.type_of(value));
        self.out.push(self.new_stmt(guarded, Op::Atom(value), certs));
        guarded.into()
    }

    fn replace(&mut self, var: Var, value: Atom, certs: &[Var]) {
        let (changed, mut certs) = (self.changed, certs.to_vec());
        let value = self.resolve(value, &mut certs);
        self.changed = changed;
        self.known.replaced.insert(var, value);
        if !certs.is_empty() {
            self.known.pending.insert(var, certs);
        }
    }

    fn new_stmt(&self, result: Var, op: Op, certs: Vec<Var>) -> Stmt {
        Stmt { results: vec![result], op, certs, origin: self.place.0, attributes: self.place.1 }
    }

    /// Adds and simplifies a new statement.
    fn emit(&mut self, ty: Type, op: Op, certs: &[Var]) -> Atom {
        let result = self.tables.var(ty);
        self.stmt(self.new_stmt(result, op, certs.to_vec()));
        if self.known.pending.contains_key(&result) {
            result.into()
        } else {
            self.known.replaced.atom(result)
        }
    }

    fn prim(&mut self, op: PrimOp, ty: PrimType, args: &[Atom]) -> Atom {
        self.emit(Type::Scalar(op.result_type(ty)), Op::Prim(op, ty, args.to_vec()), &[])
    }

    fn definition(&self, atom: impl Into<Atom>) -> Option<Rc<Stmt>> {
        self.known.definitions.get(&atom.into().as_var()?).cloned()
    }
}
