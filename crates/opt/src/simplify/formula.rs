//! Maps so cheap that their readers compute each element again: `iota`, `replicate`, projections,
//! concatenation and rotation.
//!
//! A formula does arithmetic on indices and may end in a load. It never computes with what it loads,
//! so it is no dearer in a deep loop than reading the array would be.

use kenaz_base::PrimOp;
use kenaz_ir::{Atom, Body, Op, SegOp, Step, Stmt, Substitution, Type, Var, VarSet, View};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Simplifier;
use crate::edit::{add_certs, atoms};

const MAX_STATEMENTS: usize = 12;

pub(super) struct Formula {
    /// One for each dimension of the array.
    indices: Vec<Var>,
    body: Body,
    pub certs: Vec<Var>,
    pub loads: bool,
}

impl Formula {
    /// The array that it only rearranges, and how.
    pub fn as_view(&self) -> Option<(Var, View)> {
        let [Stmt { op: Op::Index(array, read), certs, .. }] = &self.body.stmts[..] else {
            return None;
        };
        let mut view = View { start: read.clone(), steps: Vec::new() };
        for &index in &self.indices {
            let axis = read.iter().position(|&atom| atom == index.into())?;
            view.start[axis] = 0.into();
            view.steps.push(Step { axis, stride: 1.into() });
        }
        let diagonal = self.indices.iter().any(|&index| view.start.contains(&index.into()));
        (!diagonal && certs.is_empty()).then_some((*array, view))
    }
}

/// For each variable, the position of the statement that binds it.
pub(super) fn positions(stmts: &[Stmt]) -> FxHashMap<Var, usize> {
    let bound = stmts.iter().enumerate();
    bound.flat_map(|(at, stmt)| stmt.results.iter().map(move |&var| (var, at))).collect()
}

impl Simplifier<'_> {
    pub(super) fn apply_formula(
        &mut self,
        formula: &Formula,
        indices: &[Atom],
        certs: &mut Vec<Var>,
    ) -> Atom {
        add_certs(certs, &formula.certs);
        let body =
            Substitution::of(&formula.indices, indices).copy_body(&formula.body, self.tables);
        self.splice(body, certs)[0]
    }

    /// The formula of the array in which a map collects `row`, if it is cheap.
    pub(super) fn find_formula(
        &mut self,
        seg: &SegOp,
        positions: &FxHashMap<Var, usize>,
        row: Atom,
        certs: &[Var],
    ) -> Option<Formula> {
        let rank = self.tables.shape(row).len();
        let inner: Vec<Var> = (0..rank).map(|_| self.tables.var(Type::SIZE)).collect();
        let (changed, mut certs, mut element) = (self.changed, certs.to_vec(), Body::default());
        self.nested(&mut certs, |this| {
            this.isolated(|this| {
                let value = this.read(row, &atoms(&inner), &[]);
                element.results = vec![this.settle(value)];
                element.stmts = std::mem::take(&mut this.out);
            });
        });
        self.changed = changed;

        let mut wanted: VarSet = element.free_vars(self.tables);
        let (mut needed, mut next) = (Vec::new(), 0);
        while let Some(var) = wanted.get_index(next) {
            next += 1;
            let Some(&at) = positions.get(var) else { continue };
            let stmt = &seg.body.stmts[at];
            if needed.len() > MAX_STATEMENTS || !self.is_simple(stmt) {
                return None;
            }
            needed.push(at);
            wanted.extend(stmt.free_vars(self.tables));
        }
        needed.sort_unstable();
        needed.dedup();
        element.stmts.splice(0..0, needed.into_iter().map(|at| seg.body.stmts[at].clone()));
        let loads = self.loads_of_cheap(&element)?;
        let indices = seg.space.iter().map(|axis| axis.index).chain(inner).collect();
        Some(Formula { indices, body: element, certs, loads })
    }

    /// Whether it is small, and made only of what a formula may hold.
    fn is_simple(&self, stmt: &Stmt) -> bool {
        let mut size = 0;
        !stmt.any(&mut |stmt| {
            size += 1;
            let allowed = match stmt.op {
                Op::Prim(op, ty, _) => !ty.is_float() && op != PrimOp::Pow,
                Op::Index(array, _) => self.aliases.is_stable(array),
                Op::If(..) | Op::Atom(_) => true,
                _ => false,
            };
            let scalar = stmt.results.iter().all(|&result| !self.tables.types[result].is_array());
            !(allowed && scalar && size <= MAX_STATEMENTS)
        })
    }

    /// Whether the body loads anything, if it is cheap enough to be a formula.
    fn loads_of_cheap(&self, body: &Body) -> Option<bool> {
        let (mut loaded, mut size, mut divisions) = (FxHashSet::<Var>::default(), 0, 0);
        let mut cheap = body.stmts.iter().all(|stmt| self.is_simple(stmt));
        body.walk(&mut |stmt| {
            size += 1;
            stmt.op.for_each_operand(|atom| {
                cheap &= atom.as_var().is_none_or(|var| !loaded.contains(&var));
            });
            match stmt.op {
                Op::Prim(op, ty, _) => divisions += usize::from(op.divides_integers(ty)),
                _ => loaded.extend(&stmt.results),
            }
        });
        (cheap && size <= MAX_STATEMENTS && divisions <= 1).then_some(!loaded.is_empty())
    }
}
