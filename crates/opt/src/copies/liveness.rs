//! Says whether an array is read after a point of the program.
//!
//! Statements and the ends of bodies are numbered in the order of a walk, which the user of this
//! module repeats. Later trips of a loop are not counted as later.

use std::ops::Range;

use kenaz_ir::{Atom, Body, Op, Program, Stmt, Tables, Var};
use rustc_hash::FxHashMap;

use crate::inspect::is_array;

pub(super) type Point = usize;

#[derive(Default)]
pub(super) struct Liveness {
    /// For each array, the points that use it, in order.
    uses: FxHashMap<Var, Vec<Point>>,
    /// For the point of each `If`, the points of its second branch.
    second_branches: FxHashMap<Point, Range<Point>>,
    /// The points that cannot follow the current one, innermost last.
    excluded: Vec<Range<Point>>,
    point: Point,
}

impl Liveness {
    pub fn of(program: &Program) -> Liveness {
        let mut liveness = Liveness::default();
        program.constants.iter().for_each(|stmt| liveness.stmt(stmt, &program.tables));
        for function in program.functions.values() {
            liveness.body(&function.body, &program.tables);
        }
        Liveness { point: 0, ..liveness }
    }

    fn record(&mut self, atom: Atom, tables: &Tables) {
        if is_array(atom, tables) {
            self.uses.entry(atom.array()).or_default().push(self.point);
        }
    }

    fn stmt(&mut self, stmt: &Stmt, tables: &Tables) {
        let point = self.advance();
        stmt.op.for_each_operand(|atom| self.record(atom, tables));
        if let Op::If(_, yes, no) = &stmt.op {
            self.body(yes, tables);
            let start = self.point + 1;
            self.body(no, tables);
            self.second_branches.insert(point, start..self.point + 1);
        } else {
            stmt.op.bodies().into_iter().for_each(|body| self.body(body, tables));
        }
    }

    fn body(&mut self, body: &Body, tables: &Tables) {
        body.stmts.iter().for_each(|stmt| self.stmt(stmt, tables));
        self.advance();
        body.results.iter().for_each(|&result| self.record(result, tables));
    }

    /// Steps to the next statement or end of a body.
    pub fn advance(&mut self) -> Point {
        self.point += 1;
        self.point
    }

    pub fn point(&self) -> Point {
        self.point
    }

    pub fn enter_first_branch(&mut self, branch: Point) {
        self.excluded.push(self.second_branches[&branch].clone());
    }

    pub fn leave_first_branch(&mut self) {
        self.excluded.pop();
    }

    pub fn is_used_after(&self, array: Var, point: Point) -> bool {
        let mut uses = self.uses.get(&array).map_or(&[][..], |uses| uses);
        for excluded in &self.excluded {
            if uses.last().is_some_and(|last| excluded.contains(last)) {
                uses = &uses[..uses.partition_point(|&at| at < excluded.start)];
            }
        }
        uses.last().is_some_and(|&last| last > point)
    }
}
