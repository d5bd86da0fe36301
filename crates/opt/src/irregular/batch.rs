//! Iterations that run side by side, and how a kernel finds the values of one of them.

use std::rc::Rc;

use kenaz_ir::{Atom, Body, Op, Stmt, Tables, Type, Var, VarSet};
use rustc_hash::FxHashMap;

use super::ragged::{Spans, Storage};

#[derive(Clone)]
pub struct Batch {
    /// The host has it.
    pub size: Atom,
    pub index: Var,
    /// Binds all that varies, from the index. Each kernel repeats what it needs of it.
    entries: Vec<Entry>,
    varying: VarSet,
    /// For a scalar, the array that has it for each iteration.
    stored: FxHashMap<Var, Var>,
    pub storage: FxHashMap<Var, Storage>,
    /// By shape, so that operations of one size share them.
    pub spans: FxHashMap<Vec<Atom>, Spans>,
}

#[derive(Clone)]
struct Entry {
    stmt: Rc<Stmt>,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// It finds the enclosing iteration, or belongs to that.
    Inherited,
    Own,
    /// It must run once, and no kernel has run it yet.
    Waiting,
}

impl Batch {
    pub fn new(size: Atom, index: Var) -> Batch {
        let (entries, stored, storage, spans) = Default::default();
        Batch {
            size,
            index,
            entries,
            varying: [index].into_iter().collect(),
            stored,
            storage,
            spans,
        }
    }

    /// A batch whose iterations each belong to one of these. `link` binds this batch's index.
    pub fn within(&self, size: Atom, index: Var, link: Vec<Stmt>) -> Batch {
        debug_assert!(!self.is_waiting());
        let mut inner = Batch::new(size, index);
        inner.extend(link);
        inner.entries.extend(self.entries.iter().cloned());
        inner.varying.extend(&self.varying);
        inner.storage = self.storage.clone();
        inner.disown();
        inner
    }

    /// Leaves all that it has so far out of [`close_own`](Self::close_own).
    pub fn disown(&mut self) {
        self.entries.iter_mut().for_each(|entry| entry.kind = Kind::Inherited);
    }

    pub fn varies(&self, atom: impl Into<Atom>) -> bool {
        atom.into().as_var().is_some_and(|var| self.varying.contains(&var))
    }

    pub fn has_fixed_shape(&self, atom: impl Into<Atom>, tables: &Tables) -> bool {
        !tables.shape(atom).iter().any(|&size| self.varies(size))
    }

    pub fn extend(&mut self, stmts: impl IntoIterator<Item = Stmt>) {
        stmts.into_iter().for_each(|stmt| self.push(stmt, Kind::Own));
    }

    /// Adds a statement that the next kernel runs.
    pub fn defer(&mut self, stmt: Stmt) {
        self.push(stmt, Kind::Waiting);
    }

    fn push(&mut self, stmt: Stmt, kind: Kind) {
        self.varying.extend(&stmt.results);
        self.entries.push(Entry { stmt: Rc::new(stmt), kind });
    }

    pub fn is_waiting(&self) -> bool {
        self.entries.iter().any(|entry| entry.kind == Kind::Waiting)
    }

    /// What the waiting statements bind.
    pub fn awaited(&self) -> Vec<Var> {
        let waiting = self.entries.iter().filter(|entry| entry.kind == Kind::Waiting);
        waiting.flat_map(|entry| entry.stmt.results.iter().copied()).collect()
    }

    pub fn forget_waiting(&mut self) {
        self.entries.retain(|entry| entry.kind != Kind::Waiting);
    }

    pub fn definition(&self, var: Var) -> Option<Rc<Stmt>> {
        self.position(var).map(|position| self.entries[position].stmt.clone())
    }

    fn position(&self, var: Var) -> Option<usize> {
        self.entries.iter().rposition(|entry| entry.stmt.results.contains(&var))
    }

    pub fn stored(&self, atom: Atom) -> Option<Var> {
        self.stored.get(&atom.as_var()?).copied()
    }

    /// Makes `load`, which reads this iteration's row of an array, the definition of its result.
    pub fn redefine(&mut self, load: Stmt, tables: &mut Tables) {
        let var = load.results[0];
        if let Op::Index(array, _) = load.op {
            self.stored.insert(var, array);
        }
        let Some(position) = self.position(var) else { return self.push(load, Kind::Own) };
        let entry = &mut self.entries[position];
        let kind = if entry.kind == Kind::Inherited { Kind::Inherited } else { Kind::Own };
        let results = &mut Rc::make_mut(&mut entry.stmt).results;
        for result in results.iter_mut().filter(|result| **result == var) {
            *result = tables.var(tables.type_of(var));
        }
        self.entries.insert(position, Entry { stmt: Rc::new(load), kind });
    }

    /// The body, after all the waiting statements and what else it needs.
    pub fn close(&self, body: Body, tables: &Tables) -> Body {
        self.close_with(body, tables, |_| true)
    }

    /// Likewise, for use in the enclosing batch, which has the rest.
    pub fn close_own(&self, body: Body, tables: &Tables) -> Body {
        self.close_with(body, tables, |kind| kind != Kind::Inherited)
    }

    fn close_with(&self, mut body: Body, tables: &Tables, allowed: fn(Kind) -> bool) -> Body {
        let (mut needed, mut stmts) = (body.free_vars(tables), Vec::new());
        for Entry { stmt, kind } in self.entries.iter().rev().filter(|entry| allowed(entry.kind)) {
            if *kind == Kind::Waiting || stmt.results.iter().any(|var| needed.contains(var)) {
                needed.extend(stmt.free_vars(tables));
                stmts.push(Stmt::clone(stmt));
            }
        }
        body.stmts.splice(0..0, stmts.into_iter().rev());
        body
    }

    /// The type of an array with a row for each iteration.
    pub fn lifted_type(&self, atom: impl Into<Atom>, tables: &Tables) -> Type {
        tables.type_of(atom).lift(&[self.size])
    }
}
