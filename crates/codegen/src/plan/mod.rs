//! Memory planning: replaces arrays by buffers and flat indices.
//!
//! Destinations are passed down, so that a producer writes where its result is wanted. A destination
//! is memory that nothing reads yet, which needs no proof; `short_circuit` has the one exception.

mod control;
mod dead_code;
mod in_place;
mod layout;
mod references;
mod segmented;
mod short_circuit;

use kenaz_base::{PrimType, Scalar};
use kenaz_ir::{
    Atom, Body, Builder, Function, Lambda, Memory, Op, Program, Stmt, Substitution, Type, Var,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub use dead_code::remove_dead_code;
use in_place::Roots;
use layout::Layout;
use segmented::Sink;
use short_circuit::Sums;

pub fn plan(program: &mut Program) {
    let Some(origin) = program.functions.values().next().map(|function| function.origin) else {
        program.constants.clear();
        return;
    };
    for ty in program.tables.types.values_mut() {
        if *ty == Type::Scalar(PrimType::Unit) {
            *ty = Type::Scalar(PrimType::Bool);
        }
    }
    let mut planner = Planner {
        roots: Roots::of(program),
        b: Builder::new(&mut program.tables, origin),
        scalars: Substitution::default(),
        arrays: FxHashMap::default(),
        wishes: FxHashMap::default(),
        sinks: FxHashMap::default(),
        axis_sizes: FxHashMap::default(),
        sums: Sums::default(),
        originals: FxHashSet::default(),
        written_early: FxHashSet::default(),
        tables: Vec::new(),
        inside_seg: false,
        whole_block: false,
    };
    program.constants.drain(..).for_each(|stmt| planner.stmt(stmt));
    let computed = std::mem::take(&mut planner.b.stmts);
    for (&id, function) in &mut program.functions {
        planner.function(function, program.entries.iter().any(|entry| entry.function == id));
    }
    program.constants = [planner.tables, computed].concat();
    let owners = references::owners(program);
    let context = references::Context { tables: &program.tables, owners: &owners, origin };
    let mut constants = Body { stmts: std::mem::take(&mut program.constants), results: Vec::new() };
    for (id, function) in &mut program.functions {
        remove_dead_code(&mut function.body);
        let owned = if owners.contains(id) { &function.params[..] } else { &[] };
        references::count(
            &mut function.body,
            owned,
            references::Context { origin: function.origin, ..context },
        );
        let free = function.body.free_vars(&program.tables).into_iter();
        constants.results.extend(free.filter(|var| !function.params.contains(var)).map(Atom::from));
    }
    remove_dead_code(&mut constants);
    references::count(&mut constants, &[], context);
    program.constants = constants.stmts;
}

#[derive(Clone)]
enum Value {
    Scalar(Atom),
    Array(Layout),
}

struct Planner<'a> {
    b: Builder<'a>,
    roots: Roots,
    scalars: Substitution,
    arrays: FxHashMap<Var, Layout>,
    /// Where an array that is yet to be made is wanted.
    wishes: FxHashMap<Var, Layout>,
    sinks: FxHashMap<Var, Sink>,
    axis_sizes: FxHashMap<Var, Atom>,
    sums: Sums,
    /// Allocations and parameters of functions. One that is overwritten overlaps no other.
    originals: FxHashSet<Var>,
    /// The arrays that were made in the slice that they update.
    written_early: FxHashSet<Var>,
    /// Tables become constants of the program, so that a device receives each once.
    tables: Vec<Stmt>,
    inside_seg: bool,
    /// Whether the threads of a GPU's block run this code together.
    whole_block: bool,
}

impl Planner<'_> {
    /// A scalar of type `Unit` is `false` from here on.
    fn atom(&self, atom: Atom) -> Atom {
        match self.scalars.atom(atom) {
            Atom::Const(Scalar::UNIT) => false.into(),
            atom => atom,
        }
    }

    fn atoms(&self, atoms: &[Atom]) -> Vec<Atom> {
        atoms.iter().map(|&atom| self.atom(atom)).collect()
    }

    fn shape(&self, var: Var) -> Vec<Atom> {
        self.atoms(self.b.tables.shape(var))
    }

    fn is_array(&self, var: Var) -> bool {
        self.b.tables.types[var].is_array()
    }

    fn value(&self, atom: Atom) -> Value {
        match atom.as_var().and_then(|var| self.arrays.get(&var)) {
            Some(layout) => Value::Array(layout.clone()),
            None => Value::Scalar(self.atom(atom)),
        }
    }

    fn define(&mut self, var: Var, value: Value) {
        match value {
            Value::Scalar(atom) => self.scalars.insert(var, atom),
            Value::Array(layout) => {
                self.arrays.insert(var, Layout { shape: self.shape(var), ..layout });
            }
        }
    }

    /// Gives a new array its memory.
    fn storage(&mut self, var: Var) -> Layout {
        let layout = self.wishes.remove(&var).unwrap_or_else(|| {
            let (element, shape) = (self.b.tables.element(var), self.shape(var));
            let layout = Layout::allocate(&mut self.b, element, shape);
            self.originals.insert(layout.buffer);
            layout
        });
        self.arrays.insert(var, layout.clone());
        layout
    }

    /// Collects what `build` plans into a body of its own.
    fn nested(&mut self, build: impl FnOnce(&mut Self) -> Vec<Atom>) -> Body {
        let (outer, origin) = (std::mem::take(&mut self.b.stmts), self.b.origin);
        let results = build(self);
        self.b.origin = origin;
        Body { stmts: std::mem::replace(&mut self.b.stmts, outer), results }
    }

    /// Plans a body, and leaves each result that has a place in that place.
    fn body(&mut self, body: Body, places: &[Option<Layout>]) -> Vec<Value> {
        for (result, place) in body.results.iter().zip(places) {
            if let (Some(result), Some(place)) = (result.as_var(), place)
                && self.is_array(result)
            {
                let root = self.roots.root(result);
                // Unequal atoms may be unequal sizes, whose check comes after the producer.
                if self.shape(root) == place.shape
                    && body.stmts.iter().any(|stmt| stmt.results.contains(&root))
                    && !self.is_better_shared(root, &body)
                {
                    self.wishes.entry(root).or_insert_with(|| place.clone());
                }
            }
        }
        let mut stmts = body.stmts.into_iter();
        while let Some(stmt) = stmts.next() {
            self.sums.note(&stmt);
            self.short_circuit(&stmt, stmts.as_slice(), &body.results);
            self.stmt(stmt);
        }
        let values: Vec<Value> = body.results.iter().map(|&result| self.value(result)).collect();
        for (value, place) in values.iter().zip(places) {
            if let Some(place) = place {
                self.put(value, place);
            }
        }
        values
    }

    /// What a block changes again and again is made in its shared memory, and then copied.
    fn is_better_shared(&self, root: Var, body: &Body) -> bool {
        let reworks = |stmt: &Stmt| {
            let mut results = stmt.results.iter();
            matches!(stmt.op, Op::Loop(_) | Op::Seg(_))
                && results.any(|&result| result != root && self.roots.root(result) == root)
        };
        self.whole_block && body.stmts.iter().any(reworks)
    }

    fn scalar_lambda(&mut self, lambda: Lambda) -> Lambda {
        let body = self.nested(|planner| {
            let results = lambda.body.results.clone();
            planner.body(lambda.body, &[]);
            planner.atoms(&results)
        });
        Lambda { params: lambda.params, body }
    }

    /// An array is passed as a buffer and an offset; to and from an entry point, as a buffer alone.
    fn function(&mut self, function: &mut Function, is_entry: bool) {
        self.b.origin = function.origin;
        let (mut params, mut consumed) = (Vec::new(), Vec::new());
        let body = self.nested(|planner| {
            for (&param, &overwritten) in function.params.iter().zip(&function.consumed) {
                let mut parts = planner.parts_for(param);
                parts.truncate(if is_entry { 1 } else { 2 });
                planner.define_from_parts(param, &parts);
                planner.originals.insert(parts[0]);
                consumed.extend(parts.iter().map(|_| overwritten));
                params.extend(parts);
            }
            let values = planner.body(std::mem::take(&mut function.body), &[]);
            let results = values.into_iter().flat_map(|value| match value {
                Value::Array(layout) if is_entry => vec![planner.own_buffer(layout).into()],
                value => planner.parts_of(value),
            });
            results.collect()
        });
        let tables = &mut *self.b.tables;
        function.results = body.results.iter().map(|&r| tables.var(tables.type_of(r))).collect();
        function.fresh = vec![false; body.results.len()];
        (function.params, function.consumed, function.body) = (params, consumed, body);
    }

    fn stmt(&mut self, stmt: Stmt) {
        let Stmt { results, mut op, origin, attributes, .. } = stmt;
        (self.b.origin, self.b.attributes) = (origin, attributes);
        let value = match op {
            Op::Atom(atom) | Op::Opaque(atom) => self.value(atom),
            Op::Prim(op, ty, args) => {
                let ty = if ty == PrimType::Unit { PrimType::Bool } else { ty };
                let args = self.atoms(&args);
                Value::Scalar(self.b.prim(op, ty, &args))
            }
            Op::Assert(_) => {
                op.map_operands(|atom| self.atom(atom));
                self.b.push(Vec::new(), op, Vec::new());
                Value::Scalar(false.into())
            }
            Op::Index(array, indices) => {
                let indices = self.atoms(&indices);
                let element = self.arrays[&array].row(&mut self.b, &indices);
                self.read(element)
            }
            Op::View(array, view) => {
                let part = self.view(array, &view, self.shape(results[0]));
                self.read(part)
            }
            Op::Reshape(array) => {
                let dense = self.densify(self.arrays[&array].clone());
                let shape = self.shape(results[0]);
                Value::Array(Layout::row_major(&mut self.b, dense.buffer, dense.offset, shape))
            }
            Op::Update { array, value: Atom::Var(value), .. }
                if self.written_early.contains(&value) =>
            {
                self.value(array.into())
            }
            Op::Update { array, view, value } => {
                let place = self.view(array, &view, self.atoms(self.b.tables.shape(value)));
                self.put(&self.value(value), &place);
                self.value(array.into())
            }
            Op::Copy(array) => {
                let place = self.storage(results[0]);
                return self.put(&self.value(array.into()), &place);
            }
            Op::Literal(rows) => {
                let array = self.storage(results[0]);
                for (position, row) in (0..).zip(rows) {
                    let place = array.row(&mut self.b, &[Atom::from(position as i64)]);
                    self.put(&self.value(row), &place);
                }
                return;
            }
            Op::Table(_) => {
                let buffer = self.b.bind(Type::Buffer(self.b.tables.element(results[0])), op);
                self.tables.extend(self.b.stmts.pop());
                let shape = self.shape(results[0]);
                Value::Array(Layout::row_major(&mut self.b, buffer, 0.into(), shape))
            }
            Op::Tuning(..) => Value::Scalar(self.b.bind(Type::SIZE, op).into()),
            Op::Threshold(_) => {
                op.map_operands(|atom| self.atom(atom));
                Value::Scalar(self.b.bind(Type::Scalar(PrimType::Bool), op).into())
            }
            Op::Park(array) => {
                let copy = self.fresh_copy(self.arrays[&array].clone());
                Value::Scalar(self.b.bind(Type::SIZE, Op::Park(copy.buffer)).into())
            }
            Op::Unpark(parked) => {
                let (ty, shape) =
                    (Type::Buffer(self.b.tables.element(results[0])), self.shape(results[0]));
                let buffer = self.b.bind(ty, Op::Unpark(self.atom(parked)));
                Value::Array(Layout::row_major(&mut self.b, buffer, 0.into(), shape))
            }
            Op::Scratch => Value::Array(self.storage(results[0])),
            Op::Trace(label, atom) => return self.trace(label, atom),
            Op::If(condition, yes, no) => return self.branch(&results, condition, *yes, *no),
            Op::Loop(repeat) => return self.repeat(&results, *repeat),
            Op::Call(function, args) => return self.call(&results, function, &args),
            Op::Seg(seg) => return self.segmented(&results, *seg),
            Op::Write { handle, indices, values } => return self.write(handle, &indices, &values),
            Op::Memory(_) => unreachable!("memory is planned once"),
            Op::Derivative(_) => unreachable!("the optimiser expands derivatives"),
        };
        self.define(results[0], value);
    }

    fn trace(&mut self, label: String, atom: Atom) {
        let op = match self.value(atom) {
            Value::Scalar(atom) => Op::Trace(label, atom),
            Value::Array(layout) => {
                let shape = layout.shape.clone();
                Op::Memory(Memory::Trace { label, buffer: self.own_buffer(layout), shape })
            }
        };
        self.b.push(Vec::new(), op, Vec::new());
    }
}
