//! Unroll-and-jam: runs a body for several values of an index at once.
//!
//! What does not depend on the index runs once. A loop whose trips do not depend on it is shared, so
//! that each value which it loads serves every row.

use kenaz_ir::{
    Atom, Body, Fold, Loop, LoopForm, Memory, Op, Operator, SegOp, Stmt, Substitution, Tables, Var,
};
use rustc_hash::FxHashSet;

/// The body's statements, for each of `values` in the place of `index`.
pub fn jam(body: &Body, index: Var, values: &[Atom], tables: &mut Tables) -> Vec<Stmt> {
    let rows = values.iter().map(|&value| Substitution::of(&[index], &[value])).collect();
    Jammer { rows, dependent: [index].into_iter().collect(), tables }.body(body).stmts
}

struct Jammer<'a> {
    rows: Vec<Substitution>,
    dependent: FxHashSet<Var>,
    tables: &'a mut Tables,
}

impl Jammer<'_> {
    fn depends(&self, atom: Atom) -> bool {
        atom.as_var().is_some_and(|var| self.dependent.contains(&var))
    }

    /// Each row's atoms, one row after the other.
    fn atoms(&self, atoms: &[Atom]) -> Vec<Atom> {
        self.rows.iter().flat_map(|row| atoms.iter().map(|&atom| row.atom(atom))).collect()
    }

    fn rebind(&mut self, vars: &[Var]) -> Vec<Var> {
        self.dependent.extend(vars);
        let mut fresh = Vec::new();
        for row in &mut self.rows {
            fresh.extend(vars.iter().map(|&var| row.rebind(var, self.tables)));
        }
        fresh
    }

    fn body(&mut self, body: &Body) -> Body {
        let mut stmts = Vec::new();
        body.stmts.iter().for_each(|stmt| self.stmt(stmt, &mut stmts));
        Body { stmts, results: self.atoms(&body.results) }
    }

    fn stmt(&mut self, stmt: &Stmt, out: &mut Vec<Stmt>) {
        // Each row needs memory of its own, even of a size that they agree on.
        let allocates = stmt.any(&mut |stmt| matches!(stmt.op, Op::Memory(Memory::Alloc(_))));
        if !allocates && !stmt.free_vars(self.tables).iter().any(|var| self.dependent.contains(var))
        {
            return out.push(stmt.clone());
        }
        let shared = match &stmt.op {
            Op::Loop(repeat) => self.repeat(repeat).map(|repeat| Op::Loop(Box::new(repeat))),
            Op::Seg(seg) => self.segmented(seg).map(|seg| Op::Seg(Box::new(seg))),
            _ => None,
        };
        match shared {
            Some(op) => {
                out.push(Stmt {
                    results: self.rebind(&stmt.results),
                    op,
                    certs: Vec::new(),
                    ..*stmt
                });
            }
            None => {
                self.dependent.extend(&stmt.results);
                out.extend(self.rows.iter_mut().map(|row| row.copy_stmt(stmt, self.tables)));
            }
        }
    }

    fn repeat(&mut self, repeat: &Loop) -> Option<Loop> {
        let LoopForm::For { bound, .. } = repeat.form else { return None };
        if self.depends(bound) {
            return None;
        }
        let (init, params) = (self.atoms(&repeat.init), self.rebind(&repeat.params));
        Some(Loop { params, init, form: repeat.form, body: self.body(&repeat.body) })
    }

    fn segmented(&mut self, seg: &SegOp) -> Option<SegOp> {
        if seg.space.iter().any(|axis| self.depends(axis.size)) {
            return None;
        }
        let fold = match &seg.fold {
            Fold::None => Fold::None,
            Fold::Reduce { operators, finish } if seg.space.len() == 1 => {
                let mut jammed = Vec::new();
                for row in &mut self.rows {
                    jammed.extend(operators.iter().map(|operator| Operator {
                        lambda: row.copy_lambda(&operator.lambda, self.tables),
                        neutral: operator.neutral.iter().map(|&atom| row.atom(atom)).collect(),
                        ..*operator
                    }));
                }
                Fold::Reduce { operators: jammed, finish: finish.clone() }
            }
            _ => return None,
        };
        let (space, body) = (seg.space.clone(), self.body(&seg.body));
        Some(SegOp { level: seg.level, space, targets: Vec::new(), body, fold })
    }
}
