//! Reverse mode: runs a body forward, and then passes adjoints back through its statements.
//!
//! The bodies of maps and branches are run again when their turn comes, and loops save their
//! states. What is read of an array adds a [`Term`] to its adjoint, which is kept as a formula for
//! as long as possible, so that it ends as maps and reductions and not as scattered additions.

mod adjoints;
mod branches;
mod evaluate;
mod export;
mod factors;
mod folds;
mod loops;
mod maps;
mod prepare;
mod recurrence;
mod targets;
mod term;

use kenaz_base::{Application, Direction, PrimOp};
use kenaz_ir::{
    Atom, Body, Builder, Fold, Lambda, Mode, Op, Stmt, Substitution, Tables, Var, View,
};
use rustc_hash::FxHashMap;

use super::activity::{Active, analyse, is_active};
use super::build::{Code, enter, read, zeros_like};
use super::functions::{Context, Variant};
use super::recursion::record_call;
use crate::edit::{atoms, guard, retain_flagged};
use crate::inspect::is_array;
use adjoints::{Adjoint, Scope};
use loops::{Kept, Tape};
use term::Term;

/// The function's results, and the adjoints of its arguments. A missing seed is zero, and so is an
/// adjoint that is not wanted.
pub(super) fn vjp(
    b: &mut Builder,
    context: &mut Context,
    function: &Lambda,
    args: &[Atom],
    wanted: &[bool],
    seeds: &[Option<Atom>],
) -> (Vec<Atom>, Vec<Atom>) {
    let mut function = enter(b, function, args);
    let seeded: Vec<bool> = seeds.iter().map(Option::is_some).collect();
    let active = analyse(&function, wanted, &seeded, b.tables);
    prepare::prepare(&mut function.body, &active, context, b.tables);
    let mut sweep = Sweep {
        active: analyse(&function, wanted, &seeded, b.tables),
        b,
        context,
        scopes: vec![Scope::default()],
        depths: FxHashMap::default(),
        written: FxHashMap::default(),
        kept: FxHashMap::default(),
        recomputing: false,
    };
    let seeds = seeds.iter().map(|&dense| Adjoint { dense, terms: Vec::new() }).collect();
    sweep.sweep(&function.body, seeds);
    let adjoints = function.params.iter().map(|&param| sweep.take_or_zeros(param)).collect();
    (function.body.results, adjoints)
}

struct Sweep<'a, 'b> {
    b: &'a mut Builder<'b>,
    context: &'a mut Context,
    active: Active,
    /// One for each body that is being reversed, the innermost last.
    scopes: Vec<Scope>,
    /// The scope that binds each variable, if it is not the first.
    depths: FxHashMap<Var, usize>,
    /// For the handle of each enclosing target, the adjoints of its results.
    written: FxHashMap<Var, Vec<Option<Atom>>>,
    /// For the results of an inner loop, the states that the loop around it has kept.
    kept: FxHashMap<Vec<Var>, Kept>,
    /// Whether the statements have run before, and so must not write or print again.
    recomputing: bool,
}

impl Sweep<'_, '_> {
    fn is_active(&self, atom: impl Into<Atom>) -> bool {
        is_active(&self.active, atom)
    }

    /// A copy of the body, whose variables are as active as the originals.
    fn copy(&mut self, body: &Body, mut renaming: Substitution) -> Body {
        let copy = renaming.copy_body(body, self.b.tables);
        body.walk(&mut |stmt| {
            for &var in stmt.results.iter().chain(stmt.op.binders()) {
                if self.active.contains(&var) {
                    self.active.insert(renaming.atom(var).array());
                }
            }
        });
        copy
    }

    /// Runs the body, and passes an adjoint for each result back to its free variables.
    fn sweep(&mut self, body: &Body, seeds: Vec<Adjoint>) {
        let tapes: Vec<Option<Tape>> = body.stmts.iter().map(|stmt| self.run(stmt)).collect();
        body.results.iter().zip(seeds).for_each(|(&result, seed)| self.add(result, seed));
        let recomputing = std::mem::replace(&mut self.recomputing, true);
        for (stmt, tape) in body.stmts.iter().zip(tapes).rev() {
            self.at(stmt, |this| this.reverse(stmt, tape));
        }
        self.recomputing = recomputing;
    }

    /// Gives the new statements the position, attributes and certificates of this one.
    fn at<T>(&mut self, stmt: &Stmt, build: impl FnOnce(&mut Self) -> T) -> T {
        let (place, first) = ((self.b.origin, self.b.attributes), self.b.stmts.len());
        (self.b.origin, self.b.attributes) = (stmt.origin, stmt.attributes);
        (self.b.attributes.bound, self.b.attributes.stripmine) = (None, 0);
        let result = build(self);
        guard(&mut self.b.stmts[first..], &stmt.certs);
        (self.b.origin, self.b.attributes) = place;
        result
    }

    /// Whether any adjoint can pass through the statement.
    fn matters(&self, stmt: &Stmt) -> bool {
        stmt.results.iter().any(|&result| self.is_active(result)) || self.writes_outside(stmt)
    }

    /// Whether it writes an active value to the target of an enclosing map.
    fn writes_outside(&self, stmt: &Stmt) -> bool {
        let mut writes = |stmt: &Stmt| match &stmt.op {
            Op::Write { handle, values, .. } => {
                self.written.contains_key(handle) && values.iter().any(|&v| self.is_active(v))
            }
            _ => false,
        };
        !self.written.is_empty() && stmt.any(&mut writes)
    }

    fn run(&mut self, stmt: &Stmt) -> Option<Tape> {
        self.depths.extend(stmt.results.iter().map(|&result| (result, self.scopes.len() - 1)));
        let mut copy = Body { stmts: vec![stmt.clone()], results: Vec::new() };
        if self.recomputing {
            drop_effects(&mut copy, &|handle| self.written.contains_key(&handle));
        }
        let copy = copy.stmts.pop()?;
        if matches!(copy.op, Op::Loop(_)) && self.matters(stmt) {
            return Some(self.at(stmt, |this| this.run_loop(&copy)));
        }
        self.b.stmts.push(copy);
        None
    }

    fn reverse(&mut self, stmt: &Stmt, tape: Option<Tape>) {
        let has_adjoint = stmt.results.iter().any(|&result| self.has_adjoint(result));
        if !has_adjoint && !self.writes_outside(stmt) {
            return;
        }
        match (&stmt.op, tape) {
            (Op::Loop(repeat), Some(tape)) => self.reverse_loop(stmt, repeat, tape),
            (Op::If(condition, yes, no), _) => {
                let seeds: Vec<_> = stmt.results.iter().map(|&result| self.take(result)).collect();
                let seeds = || seeds.iter().map(|&dense| Adjoint { dense, terms: Vec::new() });
                self.reverse_branch(*condition, &stmt.certs, |this, taken| {
                    let body = this.copy(if taken { yes } else { no }, Substitution::default());
                    this.sweep(&body, seeds().collect());
                });
            }
            (Op::Seg(seg), _) => match seg.fold {
                Fold::Reduce { .. } | Fold::Scan { .. } => self.reverse_fold(stmt, seg),
                Fold::None if targets::is_stored(seg) => self.reverse_target(stmt, seg),
                Fold::None | Fold::Concat(_) => self.reverse_map(stmt, seg),
            },
            (Op::Write { handle, indices, values }, _) => {
                self.reverse_write(*handle, indices, values);
            }
            (Op::Call(..) | Op::Derivative(_), _) => self.reverse_call(stmt),
            (Op::Index(array, indices), _) if has_adjoint => {
                let mut seed = self.take_or_zeros(stmt.results[0]);
                if !stmt.certs.is_empty() {
                    // A bad index must fail, even if the element itself is never needed.
                    seed = self.b.bind(self.b.tables.type_of(seed), Op::Atom(seed)).into();
                }
                self.add_term(*array, Term::element(indices, seed));
            }
            (op, _) if has_adjoint => self.reverse_simple(stmt.results[0], op),
            _ => {}
        }
    }

    fn reverse_simple(&mut self, result: Var, op: &Op) {
        match op {
            Op::Atom(value) | Op::Opaque(value) => self.hand_over(result, *value),
            Op::Copy(array) => self.hand_over(result, (*array).into()),
            Op::Prim(op, ty, args) => {
                let seed = self.take_or_zeros(result);
                let application = Application { op: *op, ty: *ty, args, result: result.into() };
                let is_square = *op == PrimOp::Mul && args[0] == args[1];
                for (at, &arg) in args.iter().enumerate().skip(is_square.into()) {
                    if self.is_active(arg) && op.varies_with(*ty, at) {
                        let code = &mut Code(self.b);
                        let part = application.chain(code, at, seed, Direction::Reverse);
                        let part = if is_square { self.b.add(part, part) } else { part };
                        self.add_dense(arg, part);
                    }
                }
            }
            Op::View(array, view) => {
                let Adjoint { dense, mut terms } = self.remove(result);
                terms.extend(dense.map(|dense| Term::whole(self.b, dense)));
                for term in terms {
                    let term = term.through(self.b, view);
                    self.add_term(*array, term);
                }
            }
            Op::Reshape(array) => {
                let seed = self.take_or_zeros(result).array();
                let reshaped = self.b.bind(self.b.tables.type_of(*array), Op::Reshape(seed));
                self.add_dense(*array, reshaped.into());
            }
            Op::Update { array, view, value } => self.reverse_update(result, *array, view, *value),
            Op::Literal(rows) => {
                let seed = self.take_or_zeros(result);
                for (at, &row) in rows.iter().enumerate() {
                    let part = read(self.b, seed, &[(at as i64).into()]);
                    self.add_dense(row, part);
                }
            }
            _ => {}
        }
    }

    fn hand_over(&mut self, result: Var, source: Atom) {
        let adjoint = self.remove(result);
        self.add(source, adjoint);
    }

    fn reverse_update(&mut self, result: Var, array: Var, view: &View, value: Atom) {
        let seed = self.take_or_zeros(result).array();
        if self.is_active(value) {
            let mut part = read_view(self.b, seed, view, value);
            if is_array(part, self.b.tables) {
                // Otherwise all of the seed would be copied, to keep the part from being cleared.
                part = self.b.bind(self.b.tables.type_of(part), Op::Copy(part));
            }
            self.add_dense(value, part.into());
        }
        let (view, value) = (view.clone(), zeros_like(self.b, value));
        let rest =
            self.b.bind(self.b.tables.type_of(seed), Op::Update { array: seed, view, value });
        self.add_dense(array, rest.into());
    }

    fn reverse_call(&mut self, stmt: &Stmt) {
        let seeds = stmt.results.iter().map(|&result| self.take_or_zeros(result));
        let given: Vec<Atom> = atoms(&stmt.results).into_iter().chain(seeds).collect();
        let (args, adjoints) = match &stmt.op {
            Op::Derivative(custom) => {
                let Mode::Custom(rule) = &custom.mode else {
                    unreachable!("inner ones expand first")
                };
                (custom.args.clone(), self.b.apply(rule, &given))
            }
            Op::Call(callee, args) => {
                let (mut callee, mut args) = (*callee, args.clone());
                if self.context.taped.contains(&callee) {
                    args.extend(record_call(self.b, self.context, stmt));
                    callee = self.context.derived(callee, Variant::Lookup);
                }
                let active: Vec<bool> = args.iter().map(|&arg| self.is_active(arg)).collect();
                let variant = Variant::Derivative(Direction::Reverse, active.clone());
                let call =
                    Op::Call(self.context.derived(callee, variant), [&args[..], &given].concat());
                retain_flagged(&mut args, &active);
                let types: Vec<_> = args.iter().map(|&arg| self.b.tables.type_of(arg)).collect();
                (args, atoms(&self.b.bind_all(types, call)))
            }
            _ => return,
        };
        args.into_iter().zip(adjoints).for_each(|(arg, adjoint)| self.add_dense(arg, adjoint));
    }
}

/// The part of the array that an update by this value replaces.
fn read_view(b: &mut Builder, array: Var, view: &View, value: Atom) -> Var {
    let op = match view.steps[..] {
        [] => Op::Index(array, view.start.clone()),
        _ => Op::View(array, view.clone()),
    };
    b.bind(b.tables.type_of(value), op)
}

/// Removes the traces, and the writes to the chosen handles.
pub(super) fn drop_effects(body: &mut Body, is_chosen: &dyn Fn(Var) -> bool) {
    body.stmts.retain_mut(|stmt| {
        stmt.op.bodies_mut().into_iter().for_each(|inner| drop_effects(inner, is_chosen));
        match stmt.op {
            Op::Write { handle, .. } => !is_chosen(handle),
            _ => !matches!(stmt.op, Op::Trace(..)),
        }
    });
}

/// Whether the sizes of the value's type are all bound outside.
fn is_regular(value: impl Into<Atom>, is_local: impl Fn(Var) -> bool, tables: &Tables) -> bool {
    !tables.shape(value).iter().filter_map(|size| size.as_var()).any(is_local)
}
