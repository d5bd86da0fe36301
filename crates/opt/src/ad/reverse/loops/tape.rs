//! Saves the states of a loop, and restores them.

use kenaz_base::{PrimType, Scalar};
use kenaz_ir::{
    Assert, Atom, Body, Builder, Fragment, Loop, LoopForm, Op, Stmt, Substitution, Tables, Type,
    Var, VarSet, View,
};
use rustc_hash::FxHashMap;

use super::{Growing, Kept};
use crate::ad::build::{like, read};
use crate::ad::reverse::{Sweep, drop_effects, is_regular, read_view};
use crate::array_folds::set_row;
use crate::edit::define;

pub struct Tape {
    pub(super) trips: Atom,
    /// One for each parameter.
    pub(super) saved: Vec<Saved>,
    /// The states of the loops in its body, by their results.
    pub(super) inner: FxHashMap<Vec<Var>, Kept>,
}

pub(super) enum Saved {
    /// Its value before each trip, in rows that may be too large.
    Whole(Var),
    /// Likewise, unless an outer loop has kept its values, which are then at this position there.
    Either(Var, Kept, usize),
    /// The updates of a trip, in order.
    Updates(Vec<Overwritten>),
}

pub(super) struct Overwritten {
    view: View,
    old: Var,
    /// The tapes of the view's variables that the body binds.
    places: Vec<(Var, Var)>,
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
    pub fn run_loop(&mut self, stmt: &Stmt) -> Tape {
        let Op::Loop(repeat) = &stmt.op else { unreachable!("it is a loop") };
        let (short, kept) = (self.short_inner_loops(repeat), self.kept.remove(&stmt.results));
        let b = &mut *self.b;
        let mut growing = Growing { repeat: (**repeat).clone(), results: stmt.results.clone() };
        let bound = stmt.attributes.bound.filter(|_| matches!(repeat.form, LoopForm::While(_)));
        let must_count = bound.is_none() && matches!(repeat.form, LoopForm::While(_));
        let (counted, largest) = measure(b, stmt, must_count);
        if let Some(bound) = counted {
            // Its floats may be rounded otherwise this time, but it must not outrun its tapes.
            growing.repeat.form = LoopForm::For { counter: b.tables.var(Type::SIZE), bound };
        }
        let (trip, trips) = growing.count(b);
        let capacity = match &kept {
            Some(kept) => kept.skip(b, &mut growing, trips),
            None => bound.map_or(trips, |bound| i64::from(bound).into()),
        };
        let mut inner = FxHashMap::default();
        for short in short {
            inner.insert(
                short.results.clone(),
                Kept::record(b, &mut growing, short, trip, capacity),
            );
        }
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
            let tape = recorder.save(b, &row, None, |_| param.into());
            kept.clone().map_or(Saved::Whole(tape), |kept| Saved::Either(tape, kept, at))
        });
        let saved = saved.collect();
        if bound.is_some() {
            check_bound(b, &mut recorder.growing.repeat.body, trip, capacity);
        }
        recorder.growing.finish(b);
        kept.inspect(|kept| kept.finish(b, &stmt.results, trips));
        Tape { trips, saved, inner }
    }
}

/// Binds `state` to a parameter's value before the trip. `last` is its value after the loop.
pub(super) fn restore(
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
        Saved::Either(tape, kept, at) => {
            Op::Atom(kept.state(b, *at, trip, |b| read(b, *tape, &[trip])))
        }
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
pub(super) fn varying_sizes(repeat: &Loop, tables: &Tables) -> Vec<Var> {
    let is_size = |size: Var| repeat.params.iter().any(|&p| tables.shape(p).contains(&size.into()));
    repeat.params.iter().copied().filter(|&param| is_size(param)).collect()
}

/// The number of trips, if it must be counted, and the largest value of each size that varies. The
/// loop runs once more to find them.
fn measure(b: &mut Builder, stmt: &Stmt, must_count: bool) -> (Option<Atom>, Substitution) {
    let Op::Loop(repeat) = &stmt.op else { unreachable!("it is a loop") };
    let (sizes, mut largest) = (varying_sizes(repeat, b.tables), Substitution::default());
    if !must_count && sizes.is_empty() {
        return (None, largest);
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
    (must_count.then_some(trips), largest)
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
