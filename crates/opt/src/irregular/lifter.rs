//! Lifts statements over a batch, and makes the kernels that run them.

use kenaz_ir::{
    Atom, Body, Builder, Op, Origin, SegOp, Stmt, Substitution, Tables, Target, Type, Var, VarSet,
};

use super::batch::Batch;
use super::calls::Functions;
use super::delayed::Delayed;
use super::roles::{Role, role};
use crate::edit::{atoms, guard, only_if};
use crate::inspect::{can_speculate, is_array};

pub struct Lifter<'a> {
    /// Takes the host's statements.
    pub b: Builder<'a>,
    pub functions: &'a mut Functions,
    pub delayed: Delayed,
    /// Those of the operations that are being lifted. Each kernel that writes replaces their arrays.
    pub targets: Vec<Target>,
    /// Arrays that will be copied whole. Delaying one costs nothing, and skips no check.
    pub copied_whole: VarSet,
    /// Arrays whose elements are unspecified.
    pub blank: VarSet,
}

impl<'a> Lifter<'a> {
    pub fn new(tables: &'a mut Tables, origin: Origin, functions: &'a mut Functions) -> Self {
        let mut b = Builder::new(tables, origin);
        b.attributes.sequential_inner = true;
        let (delayed, targets, copied_whole, blank) = Default::default();
        Lifter { b, functions, delayed, targets, copied_whole, blank }
    }

    /// Gives the body's results, which the batch can then read.
    pub fn body(&mut self, batch: &mut Batch, body: Body, certs: &[Var]) -> Vec<Atom> {
        let (origin, mut certs) = (self.b.origin, certs.to_vec());
        let mut rest = Body { stmts: body.stmts.into_iter().rev().collect(), ..body };
        while let Some(mut stmt) = rest.stmts.pop() {
            if self.functions.is_called_by(&stmt) {
                self.outlive_call(batch, &rest);
            }
            guard(std::slice::from_mut(&mut stmt), &certs);
            // What follows counts on such a check, and will be in other kernels.
            let is_required = matches!(&stmt.op, Op::Assert(assert) if assert.required);
            let results = if is_required { stmt.results.clone() } else { Vec::new() };
            self.b.origin = stmt.origin;
            self.stmt(batch, stmt);
            certs.extend(results.into_iter().filter(|&cert| batch.varies(cert)));
        }
        self.b.origin = origin;
        rest.results.into_iter().map(|result| self.guarded(batch, result, &certs)).collect()
    }

    pub fn stmt(&mut self, batch: &mut Batch, stmt: Stmt) {
        match role(&stmt, batch, self.functions, self.b.tables) {
            Role::Invariant => self.hoist(batch, stmt),
            Role::Cheap => self.repeat(batch, stmt),
            Role::Thread => self.in_thread(batch, stmt),
            Role::Spread => match stmt.op {
                Op::Seg(seg) => self.inner(batch, *seg, &stmt.results, &stmt.certs),
                Op::If(..) => self.branch(batch, stmt),
                Op::Loop(repeat) => self.repetition(batch, *repeat, &stmt.results, &stmt.certs),
                Op::Call(callee, ref args) => self.call(batch, callee, args, &stmt),
                Op::Update { .. } => self.update(batch, stmt),
                Op::Literal(ref rows) => self.literal(batch, rows, &stmt),
                Op::Scratch => self.scratch(batch, &stmt),
                _ => unreachable!("no other statement is spread"),
            },
        }
    }

    /// It may fail, or count on there being an iteration.
    pub fn hoist(&mut self, batch: &Batch, mut stmt: Stmt) {
        if let Op::Assert(assert) = &mut stmt.op {
            let is_empty = self.b.le(batch.size, 0);
            assert.condition = self.b.or(assert.condition, is_empty);
        }
        if can_speculate(&stmt.op) || matches!(stmt.op, Op::Assert(_) | Op::Table(_)) {
            return self.b.stmts.push(stmt);
        }
        let any = self.b.lt(0, batch.size);
        only_if(&mut self.b, any, vec![stmt], Vec::new());
    }

    fn repeat(&mut self, batch: &mut Batch, mut stmt: Stmt) {
        match stmt.op {
            Op::Copy(array) => stmt.op = Op::Atom(array.into()),
            Op::Opaque(value) => stmt.op = Op::Atom(value),
            _ => {}
        }
        batch.extend(self.delayed.resolve(vec![stmt], self.b.tables));
    }

    fn in_thread(&mut self, batch: &mut Batch, mut stmt: Stmt) {
        self.delayed.resolve_inside(&mut stmt, self.b.tables);
        let tables = &*self.b.tables;
        let is_own = |size: &Atom| size.as_var().is_some_and(|size| stmt.results.contains(&size));
        let is_ragged = |&result: &Var| {
            !batch.has_fixed_shape(result, tables) || tables.shape(result).iter().any(is_own)
        };
        if stmt.results.iter().any(is_ragged) {
            self.ragged_in_thread(batch, stmt);
        } else {
            batch.defer(stmt);
        }
    }

    /// Adds cheap statements to the batch.
    pub fn derive<T>(&mut self, batch: &mut Batch, build: impl FnOnce(&mut Builder) -> T) -> T {
        let (stmts, value) = self.aside(|this| build(&mut this.b));
        batch.extend(self.delayed.resolve(stmts, self.b.tables));
        value
    }

    /// Keeps the statements that `build` makes from the host's current body.
    pub fn aside<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (Vec<Stmt>, T) {
        let outer = std::mem::take(&mut self.b.stmts);
        let value = build(self);
        (std::mem::replace(&mut self.b.stmts, outer), value)
    }

    /// Makes `var` stand for the value.
    pub fn bind(&mut self, batch: &mut Batch, var: Var, value: Atom, certs: &[Var]) {
        self.derive(batch, |b| b.push(vec![var], Op::Atom(value), certs.to_vec()));
    }

    /// The same value, once the checks have passed.
    pub fn guarded(&mut self, batch: &mut Batch, value: Atom, certs: &[Var]) -> Atom {
        if certs.is_empty() {
            return value;
        }
        let guarded = self.b.tables.var(self.b.tables.type_of(value));
        self.bind(batch, guarded, value, certs);
        guarded.into()
    }

    /// Makes `var` stand for this iteration's row of the array.
    pub fn load(&mut self, batch: &mut Batch, var: Var, array: Var) {
        let (mut stmts, _) = self.aside(|this| this.b.index(array, &[batch.index.into()]));
        stmts[0].results = vec![var];
        batch.redefine(stmts.remove(0), self.b.tables);
    }

    /// Runs the waiting statements.
    pub fn flush(&mut self, batch: &mut Batch) {
        self.compute(batch, &[]);
    }

    /// An array of each value over the batch, from one kernel that also runs the waiting statements.
    /// No shape may vary.
    pub fn compute(&mut self, batch: &mut Batch, values: &[Atom]) -> Vec<Var> {
        let awaited = batch.awaited();
        let mut wanted = atoms(&awaited);
        for &value in values {
            if batch.stored(value).is_none() && !wanted.contains(&value) {
                wanted.push(value);
            }
        }
        let mut arrays = Vec::new();
        if batch.is_waiting() || !wanted.is_empty() {
            arrays = self.kernel(batch, &wanted);
        }
        awaited.iter().zip(&arrays).for_each(|(&var, &array)| self.load(batch, var, array));
        batch.forget_waiting();
        let array = |&value: &Atom| match wanted.iter().position(|&other| other == value) {
            Some(position) => arrays[position],
            None => batch.stored(value).expect("what is not computed is stored"),
        };
        values.iter().map(array).collect()
    }

    /// Like `compute`, and later kernels read the arrays.
    pub fn remember(&mut self, batch: &mut Batch, vars: &[Var]) -> Vec<Var> {
        let arrays = self.compute(batch, &atoms(vars));
        for (&var, &array) in vars.iter().zip(&arrays) {
            if batch.varies(var) && var != batch.index && batch.stored(var.into()).is_none() {
                self.load(batch, var, array);
            }
        }
        arrays
    }

    fn kernel(&mut self, batch: &Batch, results: &[Atom]) -> Vec<Var> {
        let tables = &mut *self.b.tables;
        let body = batch.close(Body { stmts: Vec::new(), results: results.to_vec() }, tables);
        let free = body.free_vars(tables);
        let mut written: Vec<&mut Target> =
            self.targets.iter_mut().filter(|target| free.contains(&target.handle)).collect();
        let targets = written.iter().map(|target| Target::clone(target)).collect();
        let seg = SegOp { targets, ..SegOp::map(batch.index, batch.size, body) };
        let mapped = results.iter().map(|&result| batch.lifted_type(result, tables));
        let types: Vec<Type> =
            mapped.chain(seg.target_arrays().map(|it| tables.type_of(it))).collect();
        self.b.bind_all(types, Op::Seg(Box::new(seg)));
        let original = self.b.stmts.pop().expect("it was just bound");
        let stmt = Substitution::default().copy_stmt(&original, self.b.tables);
        let (mapped, changed) = stmt.results.split_at(results.len());
        let arrays = written.iter_mut().flat_map(|target| &mut target.arrays);
        arrays.zip(changed).for_each(|(array, &new)| *array = new);
        let mapped = mapped.to_vec();
        self.b.stmts.push(stmt);
        mapped
    }

    /// Has each iteration write its values to the arrays, at its place if that is in range.
    pub fn scatter(
        &mut self,
        batch: &mut Batch,
        arrays: &[Var],
        place: Atom,
        values: &[Atom],
    ) -> Vec<Var> {
        let first = self.targets.len();
        for (&array, &value) in arrays.iter().zip(values) {
            debug_assert!(!is_array(value, self.b.tables));
            let handle = self.open_target(vec![array]);
            let write = Op::Write { handle, indices: vec![place], values: vec![value] };
            let (stmts, ()) = self.aside(|this| this.b.push(Vec::new(), write, Vec::new()));
            stmts.into_iter().for_each(|stmt| batch.defer(stmt));
        }
        self.flush(batch);
        self.close_targets(first)
    }

    pub fn open_target(&mut self, arrays: Vec<Var>) -> Var {
        let handle = self.b.tables.var(Type::Accumulator);
        self.targets.push(Target { handle, arrays, operator: None, window: None });
        handle
    }

    /// Gives the arrays of the targets from this position on.
    pub fn close_targets(&mut self, first: usize) -> Vec<Var> {
        self.targets.drain(first..).flat_map(|target| target.arrays).collect()
    }
}
