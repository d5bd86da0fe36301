//! Replaces variables by atoms, in place or in a copy with fresh binders.

use rustc_hash::FxHashMap;

use crate::{Atom, Body, Lambda, LoopForm, Op, Stmt, Tables, Var};

#[derive(Clone, Debug, Default)]
pub struct Substitution(FxHashMap<Var, Atom>);

impl Substitution {
    /// Replaces each of `vars` by the atom at its position.
    pub fn of(vars: &[Var], atoms: &[Atom]) -> Self {
        Self(vars.iter().copied().zip(atoms.iter().copied()).collect())
    }

    pub fn insert(&mut self, var: Var, atom: impl Into<Atom>) {
        self.0.insert(var, atom.into());
    }

    pub fn atom(&self, atom: impl Into<Atom>) -> Atom {
        let atom = atom.into();
        atom.as_var().and_then(|var| self.0.get(&var).copied()).unwrap_or(atom)
    }

    /// Rewrites the sizes in a variable's type.
    pub fn apply_to_type(&self, var: Var, tables: &mut Tables) {
        tables.types[var].shape_mut().iter_mut().for_each(|size| *size = self.atom(*size));
    }

    /// Rewrites a statement's own operands, certificates and types, but not its bodies. A
    /// certificate that becomes a constant is dropped.
    pub fn apply_shallow(&self, stmt: &mut Stmt, tables: &mut Tables) {
        stmt.op.map_operands(|atom| self.atom(atom));
        stmt.certs.retain_mut(|cert| self.atom(*cert).as_var().map(|new| *cert = new).is_some());
        for &var in stmt.results.iter().chain(stmt.op.binders()) {
            self.apply_to_type(var, tables);
        }
    }

    pub fn apply_to_stmt(&self, stmt: &mut Stmt, tables: &mut Tables) {
        self.apply_shallow(stmt, tables);
        stmt.op.bodies_mut().into_iter().for_each(|body| self.apply(body, tables));
    }

    pub fn apply(&self, body: &mut Body, tables: &mut Tables) {
        body.stmts.iter_mut().for_each(|stmt| self.apply_to_stmt(stmt, tables));
        body.results.iter_mut().for_each(|atom| *atom = self.atom(*atom));
    }

    /// A new variable of the same type, which replaces `var` from now on.
    pub fn rebind(&mut self, var: Var, tables: &mut Tables) -> Var {
        let fresh = tables.var(tables.type_of(var));
        self.apply_to_type(fresh, tables);
        self.insert(var, fresh);
        fresh
    }

    pub fn copy_stmt(&mut self, stmt: &Stmt, tables: &mut Tables) -> Stmt {
        let mut copy = stmt.clone();
        self.refresh(&mut copy, tables);
        copy
    }

    pub fn copy_body(&mut self, body: &Body, tables: &mut Tables) -> Body {
        let mut copy = body.clone();
        self.refresh_body(&mut copy, tables);
        copy
    }

    pub fn copy_lambda(&mut self, lambda: &Lambda, tables: &mut Tables) -> Lambda {
        let params = lambda.params.iter().map(|&param| self.rebind(param, tables)).collect();
        Lambda { params, body: self.copy_body(&lambda.body, tables) }
    }

    fn refresh(&mut self, stmt: &mut Stmt, tables: &mut Tables) {
        for binder in stmt.op.binders_mut().into_iter().chain(&mut stmt.results) {
            let fresh = tables.var(tables.type_of(*binder));
            self.insert(std::mem::replace(binder, fresh), fresh);
        }
        if let Op::Loop(repeat) = &mut stmt.op
            && let LoopForm::While(flag) = &mut repeat.form
        {
            *flag = self.atom(*flag).array();
        }
        self.apply_shallow(stmt, tables);
        stmt.op.bodies_mut().into_iter().for_each(|body| self.refresh_body(body, tables));
    }

    fn refresh_body(&mut self, body: &mut Body, tables: &mut Tables) {
        body.stmts.iter_mut().for_each(|stmt| self.refresh(stmt, tables));
        body.results.iter_mut().for_each(|atom| *atom = self.atom(*atom));
    }
}
