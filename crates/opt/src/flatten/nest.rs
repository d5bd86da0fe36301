//! The maps around a body that is being distributed, and what is known inside them.

use kenaz_ir::{Atom, Axis, Body, Builder, Op, Stmt, Tables, Type, Var, VarSet, View};
use rustc_hash::FxHashMap;

#[derive(Clone, Default)]
pub struct Nest {
    pub axes: Vec<Axis>,
    /// Whether its threads are those of one block, and not of the whole device.
    pub in_block: bool,
    /// Cheap statements, which each kernel repeats if it needs them.
    prefix: Vec<Stmt>,
    /// What is bound inside the nest.
    varying: VarSet,
    /// For a variable, the array that holds its value at each index of the nest.
    stored: FxHashMap<Var, Var>,
}

impl Nest {
    pub fn of_block() -> Nest {
        Nest { in_block: true, ..Nest::default() }
    }

    pub fn within(&self, axes: &[Axis]) -> Nest {
        let mut inner = Nest { stored: FxHashMap::default(), ..self.clone() };
        inner.axes.extend(axes);
        inner.varying.extend(axes.iter().map(|axis| axis.index));
        inner
    }

    pub fn sizes(&self) -> Vec<Atom> {
        self.axes.iter().map(|axis| axis.size).collect()
    }

    pub fn indices(&self) -> Vec<Atom> {
        self.axes.iter().map(|axis| axis.index.into()).collect()
    }

    pub fn varies(&self, atom: impl Into<Atom>) -> bool {
        atom.into().as_var().is_some_and(|var| self.varying.contains(&var))
    }

    pub fn let_vary(&mut self, vars: &[Var]) {
        self.varying.extend(vars);
    }

    pub fn has_fixed_shape(&self, atom: impl Into<Atom>, tables: &Tables) -> bool {
        !tables.shape(atom).iter().any(|&size| self.varies(size))
    }

    /// The type of an array of this value over the nest, if its shape does not vary.
    pub fn lifted_type(&self, atom: impl Into<Atom>, tables: &Tables) -> Option<Type> {
        let atom = atom.into();
        self.has_fixed_shape(atom, tables).then(|| tables.type_of(atom).lift(&self.sizes()))
    }

    pub fn stored(&self, atom: Atom) -> Option<Var> {
        self.stored.get(&atom.as_var()?).copied()
    }

    /// Records that `array` holds the variable, which is read from it from now on.
    pub fn store(&mut self, var: Var, array: Var, b: &Builder) {
        let (indices, rank) = (self.indices(), b.tables.types[array].rank());
        let op = if rank == indices.len() {
            Op::Index(array, indices)
        } else {
            Op::View(array, View::row(&indices, rank))
        };
        let (origin, attributes) = (b.origin, b.attributes);
        self.prefix.push(Stmt { results: vec![var], op, certs: Vec::new(), origin, attributes });
        self.varying.insert(var);
        self.stored.insert(var, array);
    }

    pub fn repeat(&mut self, stmt: Stmt, tables: &Tables) {
        let result = stmt.results[0];
        let array = match &stmt.op {
            Op::Atom(same) => self.stored(*same),
            Op::View(array, view)
                if !self.varies(*array) && view.start.len() >= self.axes.len() =>
            {
                (*view == View::row(&self.indices(), view.start.len())).then_some(*array)
            }
            _ => None,
        };
        let whole =
            |array: &Var| self.lifted_type(result, tables).as_ref() == Some(&tables.types[*array]);
        self.stored
            .extend(array.filter(whole).filter(|_| stmt.certs.is_empty()).map(|a| (result, a)));
        self.varying.extend(&stmt.results);
        self.prefix.push(stmt);
    }

    /// Puts the cheap statements that a body needs in front of it.
    pub fn close(&self, body: &mut Body, tables: &Tables) {
        let mut needed = body.free_vars(tables);
        let mut stmts = Vec::new();
        for stmt in self.prefix.iter().rev() {
            if stmt.results.iter().any(|result| needed.contains(result)) {
                needed.extend(stmt.free_vars(tables));
                stmts.push(stmt.clone());
            }
        }
        body.stmts.splice(0..0, stmts.into_iter().rev());
    }
}
