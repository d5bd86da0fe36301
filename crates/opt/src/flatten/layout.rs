//! Finds threads that each walk along a row, so that neighbours read addresses far apart, and stores
//! such arrays transposed.

use kenaz_ir::{
    Atom, Axis, Body, Builder, LoopForm, Op, Stmt, Substitution, Tables, Type, Var, VarSet, View,
};
use rustc_hash::FxHashMap;

use super::choose::is_small;

/// An element that is read, and the indices and loop counters that its place depends on.
struct Read {
    array: Var,
    indices: Vec<Atom>,
    row: VarSet,
    column: VarSet,
    /// The counters of the loops and inner operations around it.
    loops: Vec<Var>,
}

#[derive(Default)]
struct Reads {
    found: Vec<Read>,
    depends: FxHashMap<Var, VarSet>,
    loops: Vec<Var>,
}

impl Reads {
    fn of(body: &Body, axes: &[Axis], tables: &Tables) -> Vec<Read> {
        let mut reads = Reads::default();
        reads.depends.extend(axes.iter().map(|axis| (axis.index, VarSet::from_iter([axis.index]))));
        reads.body(body, tables);
        reads.found
    }

    fn on(&self, atoms: impl IntoIterator<Item = Atom>) -> VarSet {
        let known = atoms.into_iter().filter_map(|atom| self.depends.get(&atom.as_var()?));
        known.flatten().copied().collect()
    }

    fn body(&mut self, body: &Body, tables: &Tables) {
        for stmt in &body.stmts {
            if let Op::Index(array, indices) = &stmt.op
                && let Some((&last, outer)) = indices.split_last()
                && !is_small(&tables.shape(*array)[outer.len()..])
            {
                let row = self.on(outer.iter().copied().chain([Atom::from(*array)]));
                let (indices, column, loops) =
                    (indices.clone(), self.on([last]), self.loops.clone());
                self.found.push(Read { array: *array, indices, row, column, loops });
            }
            let mut operands = Vec::new();
            stmt.op.for_each_operand(|atom| operands.push(atom));
            let on = self.on(operands);
            self.depends.extend(stmt.results.iter().map(|&result| (result, on.clone())));
            let counter = match &stmt.op {
                Op::Seg(seg) => Some(seg.last_axis().index),
                Op::Loop(repeat) => match repeat.form {
                    LoopForm::For { counter, .. } | LoopForm::While(counter) => Some(counter),
                },
                _ => None,
            };
            self.depends.extend(counter.map(|counter| (counter, VarSet::from_iter([counter]))));
            self.loops.extend(counter);
            stmt.op.bodies().into_iter().for_each(|inner| self.body(inner, tables));
            self.loops.truncate(self.loops.len() - usize::from(counter.is_some()));
        }
    }
}

/// Whether `counter` moves each thread along a row that it shares with no thread nearby.
pub fn walks_own_row(body: &Body, axes: &[Axis], counter: Var, tables: &Tables) -> bool {
    Reads::of(body, axes, tables).iter().any(|read| {
        read.column.contains(&counter)
            && axes.iter().rev().take(2).all(|axis| read.row.contains(&axis.index))
    })
}

/// Gives a kernel a transposed copy of each input whose rows its threads walk more than once.
pub fn transpose_inputs(b: &mut Builder, kernel: &mut Stmt) {
    let free = kernel.free_vars(b.tables);
    let Op::Seg(seg) = &mut kernel.op else { return };
    let thread = Atom::from(seg.last_axis().index);
    let (mut transposed, mut done) = (Substitution::default(), VarSet::default());
    for read in Reads::of(&seg.body, &seg.space, b.tables) {
        let walks = read.loops.iter().any(|counter| read.column.contains(counter));
        let again = read.loops.iter().any(|c| !read.column.contains(c) && !read.row.contains(c));
        let outer = &read.indices[..read.indices.len() - 1];
        if let Some(axis) = outer.iter().position(|&index| index == thread)
            && walks
            && again
            && free.contains(&read.array)
            && done.insert(read.array)
        {
            transposed.insert(read.array, with_axis_last(b, read.array, axis));
        }
    }
    transposed.apply(&mut seg.body, b.tables);
}

/// The same array, in memory where `axis` varies fastest.
fn with_axis_last(b: &mut Builder, array: Var, axis: usize) -> Var {
    let ty = b.tables.type_of(array);
    let mut order: Vec<usize> = (0..ty.rank()).collect();
    order.swap(axis, ty.rank() - 1);
    let swapped = Type::new(ty.element(), order.iter().map(|&axis| ty.shape()[axis]).collect());
    let view = b.bind(swapped.clone(), Op::View(array, View::permutation(&order)));
    let copy = b.bind(swapped, Op::Copy(view));
    b.bind(ty, Op::View(copy, View::permutation(&order)))
}
