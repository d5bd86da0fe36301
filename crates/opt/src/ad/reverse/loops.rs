//! A loop saves its state before each trip, and its reverse restores the states from last to first.
//!
//! Of an array that a trip only updates in places, it saves what is overwritten. A tape that the
//! reverse never reads is dead code.

use kenaz_base::{PrimType, Scalar};
use kenaz_ir::{
    Assert, Atom, Axis, Body, Builder, Fragment, Loop, LoopForm, Op, Stmt, Substitution, Tables,
    Type, Var, VarSet, View,
};

use super::adjoints::Adjoint;
use super::export::Exports;
use super::{Sweep, Term, drop_effects, is_regular, read_view};
use crate::ad::build::{add, like, mirror, read, zeros_like};
use crate::array_folds::set_row;
use crate::edit::{atoms, define};

pub(super) struct Tape {
    trips: Atom,
    /// One for each parameter.
    saved: Vec<Saved>,
}

enum Saved {
    /// Its value before each trip, in rows that may be too large.
    Whole(Var),
    /// The updates of a trip, in order.
    Updates(Vec<Overwritten>),
}

struct Overwritten {
    view: View,
    old: Var,
    /// The tapes of the view's variables that the body binds.
    places: Vec<(Var, Var)>,
}

/// A loop that is given more parameters.
struct Growing {
    repeat: Loop,
    results: Vec<Var>,
}

impl Growing {
    /// Adds a parameter, and gives its last value. `next` appends to the body.
    fn carry(
        &mut self,
        b: &mut Builder,
        init: Atom,
        next: impl FnOnce(&mut Builder, Var) -> Atom,
    ) -> Var {
        let param = like(b.tables, init);
        let more = b.body(|b| vec![next(b, param)]);
        self.repeat.body.stmts.extend(more.stmts);
        self.push(b.tables, param, init, more.results[0])
    }

    fn push(&mut self, tables: &mut Tables, param: Var, init: Atom, next: Atom) -> Var {
        let result = like(tables, param);
        Substitution::of(&self.repeat.params, &atoms(&self.results)).apply_to_type(result, tables);
        self.repeat.params.push(param);
        self.repeat.init.push(init);
        self.repeat.body.results.push(next);
        self.results.push(result);
        result
    }

    /// The number of a trip, and the number of trips.
    fn count(&mut self, b: &mut Builder) -> (Atom, Atom) {
        if let LoopForm::For { counter, bound } = self.repeat.form {
            let trip = b.body(|b| vec![b.convert(counter.into(), PrimType::I64)]);
            self.repeat.body.stmts.splice(0..0, trip.stmts);
            let bound = b.convert(bound, PrimType::I64);
            return (trip.results[0], b.max(bound, 0));
        }
        let trips = self.carry(b, 0.into(), |b, trip| b.add(trip, 1));
        (self.repeat.params[self.repeat.params.len() - 1].into(), trips.into())
    }

    fn finish(self, b: &mut Builder) {
        b.push(self.results, Op::Loop(Box::new(self.repeat)), Vec::new());
    }
}

/// Writes the tapes of a loop.
struct Recorder {
    growing: Growing,
    trip: Atom,
    capacity: Atom,
}

impl Recorder {
    /// Saves a value before the statement that binds `before`, or at the start of the body.
    fn save(
        &mut self,
        b: &mut Builder,
        row: &Type,
        before: Option<Var>,
        value: impl FnOnce(&mut Builder) -> Atom,
    ) -> Var {
        let ty = row.lift(&[self.capacity]);
        let (empty, array) = (b.bind(ty.clone(), Op::Scratch), b.tables.var(ty));
        let store = b.body(|b| {
            let value = value(b);
            vec![set_row(b, array, self.trip, value)]
        });
        let stmts = &mut self.growing.repeat.body.stmts;
        let binds = |var: Option<Var>| {
            stmts.iter().position(|s| var.is_some_and(|v| s.results.contains(&v)))
        };
        let at = binds(before).or(binds(self.trip.as_var()).map(|at| at + 1)).unwrap_or(0);
        stmts.splice(at..at, store.stmts);
        self.growing.push(b.tables, array, empty.into(), store.results[0])
    }

    fn save_overwritten(&mut self, b: &mut Builder, update: &Stmt, locals: &VarSet) -> Overwritten {
        let Op::Update { array, view, value } = &update.op else { unreachable!("it is an update") };
        let before = Some(update.results[0]);
        let old = self.save(b, &b.tables.type_of(*value), before, |b| {
            let old = read_view(b, *array, view, *value);
            crate::edit::guard(&mut b.stmts, &update.certs);
            old.into()
        });
        let used = view.start.iter().chain(view.steps.iter().map(|step| &step.stride));
        let used: VarSet = used.filter_map(|atom| atom.as_var()).collect();
        let places = used.intersection(locals).copied();
        let places = places.map(|var| (var, self.save(b, &Type::SIZE, before, |_| var.into())));
        Overwritten { view: view.clone(), old, places: places.collect() }
    }
}

impl Sweep<'_, '_> {
    pub(super) fn run_loop(&mut self, stmt: &Stmt) -> Tape {
        let Op::Loop(repeat) = &stmt.op else { unreachable!("it is a loop") };
        let b = &mut *self.b;
        let mut growing = Growing { repeat: (**repeat).clone(), results: stmt.results.clone() };
        let (trip, trips) = growing.count(b);
        let bound = stmt.attributes.bound.filter(|_| matches!(repeat.form, LoopForm::While(_)));
        let capacity = match repeat.form {
            LoopForm::For { .. } => Some(trips),
            LoopForm::While(_) => bound.map(|bound| i64::from(bound).into()),
        };
        let (capacity, largest) = measure(b, stmt, capacity);
        let mut recorder = Recorder { growing, trip, capacity };
        let mut locals: VarSet = repeat.params.iter().copied().collect();
        locals.extend(repeat.body.stmts.iter().flat_map(|stmt| &stmt.results));
        let saved = (0..repeat.params.len()).map(|at| {
            let param = repeat.params[at];
            if let Some(updates) = updates_of(repeat, at, &locals, b.tables) {
                let each =
                    updates.iter().map(|update| recorder.save_overwritten(b, update, &locals));
                return Saved::Updates(each.collect());
            }
            let mut row = b.tables.type_of(param);
            row.shape_mut().iter_mut().for_each(|size| *size = largest.atom(*size));
            Saved::Whole(recorder.save(b, &row, None, |_| param.into()))
        });
        let saved = saved.collect();
        if bound.is_some() {
            check_bound(b, &mut recorder.growing.repeat.body, trip, capacity);
        }
        recorder.growing.finish(b);
        Tape { trips, saved }
    }

    pub(super) fn reverse_loop(&mut self, stmt: &Stmt, repeat: &Loop, tape: Tape) {
        let seeds = repeat.params.iter().zip(&stmt.results);
        let seeds =
            seeds.map(|(&param, &last)| self.is_active(param).then(|| self.take_or_zeros(last)));
        let seeds: Vec<Option<Atom>> = seeds.collect();
        let counter = self.b.tables.var(Type::SIZE);
        let form = LoopForm::For { counter, bound: tape.trips };
        let empty = Loop { params: Vec::new(), init: Vec::new(), form, body: Body::default() };
        let mut back = Growing { repeat: empty, results: Vec::new() };
        let (mut exports, mut adjoints, mut trip) = (Exports::default(), Vec::new(), counter);
        let (body, scope) = self.in_scope(false, |this| {
            let mirrored = mirror(this.b, tape.trips, counter);
            trip = this.b.bind(Type::SIZE, Op::Atom(mirrored));
            adjoints = this.reverse_trip(stmt, repeat, &tape, trip, &seeds, &mut back);
            let axis = Axis { index: trip, size: tape.trips };
            let params = [&back.repeat.params[..], &[counter]].concat();
            exports = this.leave_repetition(axis, &params, &stmt.certs);
        });
        back.repeat.body.stmts = body.stmts;
        for (&var, &all) in &exports.values {
            let empty = self.b.bind(self.b.tables.type_of(all), Op::Scratch);
            back.carry(self.b, empty.into(), |b, array| set_row(b, array, trip.into(), var.into()));
            *back.results.last_mut().expect("it was just added") = all;
        }
        for (var, term) in exports.sums {
            let zero = zeros_like(self.b, term.value);
            let total = back.carry(self.b, zero, |b, sum| add(b, sum.into(), term.value));
            exports.terms.push((var, Term::element(&term.indices, total.into())));
        }
        for (&array, adjoint) in &scope.adjoints {
            let Some(own) = adjoint.dense else { continue };
            let earlier = self.borrow_or_zeros(array);
            let last = match scope.incoming.get(&array) {
                Some(&param) => back.push(self.b.tables, param, earlier, own),
                None => back.carry(self.b, earlier, |b, sum| add(b, sum.into(), own)),
            };
            adjoints.push((array.into(), last));
        }
        back.finish(self.b);
        // The arrays that were borrowed come last, and are given back first.
        adjoints.into_iter().rev().for_each(|(to, sum)| self.add_dense(to, sum.into()));
        exports.terms.into_iter().for_each(|(var, term)| self.add_term(var, term));
    }

    /// Restores the state before a trip, and reverses it. Gives the adjoints of the initial values.
    fn reverse_trip(
        &mut self,
        stmt: &Stmt,
        repeat: &Loop,
        tape: &Tape,
        trip: Var,
        seeds: &[Option<Atom>],
        back: &mut Growing,
    ) -> Vec<(Atom, Var)> {
        let mut renaming = Substitution::default();
        if let LoopForm::For { counter, .. } = repeat.form {
            renaming.insert(counter, self.b.convert(trip.into(), self.b.tables.element(counter)));
        }
        // The adjoints have the sizes of the state after the trip.
        let (sizes, mut after) = (varying_sizes(repeat, self.b.tables), Substitution::default());
        for ((&param, &last), saved) in repeat.params.iter().zip(&stmt.results).zip(&tape.saved) {
            let state = renaming.rebind(param, self.b.tables);
            restore(self.b, saved, (state, last), trip.into(), &renaming, back);
            self.depths.insert(state, self.scopes.len() - 1);
            if self.is_active(param) {
                self.active.insert(state);
            }
            if sizes.contains(&param) {
                let size = after.rebind(param, self.b.tables);
                back.push(self.b.tables, size, last.into(), state.into());
            }
        }
        let mut params = Vec::new();
        for (&param, seed) in repeat.params.iter().zip(seeds) {
            params.push(seed.map(|_| like(self.b.tables, param)));
        }
        params.iter().flatten().for_each(|&param| after.apply_to_type(param, self.b.tables));
        let states: Vec<Var> = repeat.params.iter().map(|&p| renaming.atom(p).array()).collect();
        let body = self.copy(&repeat.body, renaming);
        let given =
            params.iter().map(|param| Adjoint { dense: param.map(Atom::Var), terms: vec![] });
        self.sweep(&body, given.collect());
        let mut adjoints = Vec::new();
        for (at, (param, seed)) in params.iter().zip(seeds).enumerate() {
            if let Some((param, seed)) = param.zip(*seed) {
                let next = self.take_or_zeros(states[at]);
                adjoints.push((repeat.init[at], back.push(self.b.tables, param, seed, next)));
            }
        }
        adjoints
    }
}

/// Binds `state` to a parameter's value before the trip. `last` is its value after the loop.
fn restore(
    b: &mut Builder,
    saved: &Saved,
    (state, last): (Var, Var),
    trip: Atom,
    renaming: &Substitution,
    back: &mut Growing,
) {
    let ty = b.tables.type_of(state);
    let op = match saved {
        Saved::Whole(tape) if ty.is_array() => Op::View(*tape, View::row(&[trip], ty.rank() + 1)),
        Saved::Whole(tape) => Op::Index(*tape, vec![trip]),
        Saved::Updates(updates) => {
            let param = like(b.tables, state);
            back.push(b.tables, param, last.into(), state.into());
            let undone =
                updates.iter().rev().fold(param, |array, Overwritten { view, old, places }| {
                    let mut undo =
                        Op::Update { array, view: view.clone(), value: read(b, *old, &[trip]) };
                    let mut then = renaming.clone();
                    places.iter().for_each(|&(var, tape)| then.insert(var, read(b, tape, &[trip])));
                    undo.map_operands(|atom| then.atom(atom));
                    b.bind(ty.clone(), undo)
                });
            return define(b, &[state], &[undone.into()], &[]);
        }
    };
    b.push(vec![state], op, Vec::new());
}

/// The updates that take a parameter to its next value, if nothing else does.
fn updates_of<'a>(
    repeat: &'a Loop,
    position: usize,
    locals: &VarSet,
    tables: &Tables,
) -> Option<Vec<&'a Stmt>> {
    let (param, mut next) = (repeat.params[position], repeat.body.results[position].as_var()?);
    let regular = |value: Atom| is_regular(value, |size| locals.contains(&size), tables);
    let mut updates = Vec::new();
    for stmt in repeat.body.stmts.iter().rev() {
        match stmt.op {
            _ if stmt.results != [next] => {}
            Op::Update { array, value, .. } if regular(value) => {
                updates.insert(0, stmt);
                next = array;
            }
            Op::Atom(Atom::Var(same)) => next = same,
            _ => return None,
        }
    }
    (next == param && regular(param.into())).then_some(updates)
}

/// The parameters that are sizes of others.
fn varying_sizes(repeat: &Loop, tables: &Tables) -> Vec<Var> {
    let is_size = |size: Var| repeat.params.iter().any(|&p| tables.shape(p).contains(&size.into()));
    repeat.params.iter().copied().filter(|&param| is_size(param)).collect()
}

/// How many states a tape must hold, and the largest value of each size that varies. If either is
/// unknown, the loop runs once more to find out.
fn measure(b: &mut Builder, stmt: &Stmt, capacity: Option<Atom>) -> (Atom, Substitution) {
    let Op::Loop(repeat) = &stmt.op else { unreachable!("it is a loop") };
    let (sizes, mut largest) = (varying_sizes(repeat, b.tables), Substitution::default());
    if let Some(capacity) = capacity.filter(|_| sizes.is_empty()) {
        return (capacity, largest);
    }
    let mut renaming = Substitution::default();
    let Stmt { op: Op::Loop(mut repeat), results, .. } = renaming.copy_stmt(stmt, b.tables) else {
        unreachable!("its copy is a loop")
    };
    let outer = stmt.free_vars(b.tables);
    drop_effects(&mut repeat.body, &|handle| outer.contains(&handle));
    let mut growing = Growing { repeat: *repeat, results };
    let (_, trips) = growing.count(b);
    for size in sizes {
        let zero = Scalar::zero(PrimType::I64).into();
        largest.insert(size, growing.carry(b, zero, |b, most| b.max(most, renaming.atom(size))));
    }
    growing.finish(b);
    (capacity.unwrap_or(trips), largest)
}

/// Makes the body fail before it writes past the end of a tape.
fn check_bound(b: &mut Builder, body: &mut Body, trip: Atom, bound: Atom) {
    let unchecked = std::mem::replace(&mut b.attributes.unchecked, false);
    let check = b.body(|b| {
        let (opening, closing) = ("Loop exceeds its #[bound(".to_string(), ")].".to_string());
        let message =
            vec![Fragment::Text(opening), Fragment::Value(bound), Fragment::Text(closing)];
        let assert = Assert {
            kind: kenaz_ir::Check::Other,
            condition: b.lt(trip, bound),
            message,
            required: true,
        };
        vec![b.bind(Type::Scalar(PrimType::Unit), Op::Assert(Box::new(assert))).into()]
    });
    b.attributes.unchecked = unchecked;
    crate::edit::guard(&mut body.stmts, &[check.results[0].array()]);
    body.stmts.splice(0..0, check.stmts);
}
