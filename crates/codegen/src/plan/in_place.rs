//! Finds the arrays that are an earlier array after updates, and so lie exactly where it does.

use kenaz_ir::{Atom, Body, Op, Program, Stmt, Var};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Roots(FxHashMap<Var, Var>);

impl Roots {
    pub fn of(program: &Program) -> Roots {
        let mut roots = Roots::default();
        program.constants.iter().for_each(|stmt| roots.visit(stmt));
        program.functions.values().for_each(|function| roots.extend(&function.body));
        roots
    }

    pub fn extend(&mut self, body: &Body) {
        body.stmts.iter().for_each(|stmt| self.visit(stmt));
    }

    /// The array that was given memory, or the parameter, that `var` descends from.
    pub fn root(&self, var: Var) -> Var {
        self.0.get(&var).copied().unwrap_or(var)
    }

    pub fn descends(&self, atom: Atom, root: Var) -> bool {
        atom.as_var().is_some_and(|var| self.root(var) == root)
    }

    fn link(&mut self, result: Var, source: Atom) {
        if let Some(source) = source.as_var() {
            self.0.insert(result, self.root(source));
        }
    }

    fn visit(&mut self, stmt: &Stmt) {
        stmt.op.bodies().into_iter().for_each(|body| self.extend(body));
        match &stmt.op {
            Op::Atom(source) | Op::Opaque(source) => self.link(stmt.results[0], *source),
            Op::Update { array, .. } => self.link(stmt.results[0], (*array).into()),
            Op::Seg(seg) => {
                let first = stmt.results.len() - seg.target_arrays().count();
                for (&result, array) in stmt.results[first..].iter().zip(seg.target_arrays()) {
                    self.link(result, array.into());
                }
            }
            Op::If(_, yes, no) => {
                for ((&result, &yes), &no) in stmt.results.iter().zip(&yes.results).zip(&no.results)
                {
                    if yes.as_var().is_some_and(|yes| self.descends(no, self.root(yes))) {
                        self.link(result, yes);
                    }
                }
            }
            Op::Loop(repeat) => {
                for (position, &param) in repeat.params.iter().enumerate() {
                    if self.descends(repeat.body.results[position], param) {
                        self.link(stmt.results[position], repeat.init[position]);
                    }
                }
            }
            _ => {}
        }
    }
}
