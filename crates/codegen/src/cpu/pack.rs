//! Copies a row that an iteration reads again and again into an array of its own.
//!
//! Across lanes, `rows[i, k]` is a gather. The copy is interleaved with those of the other lanes, so
//! the gather is paid once. It costs no more than one run of the loop that reads it.

use kenaz_base::Scalar;
use kenaz_ir::{Atom, Body, Builder, Level, LoopForm, Op, Program, SegOp, Type, Var, VarSet};

pub fn pack_reused_rows(program: &mut Program) {
    for function in program.functions.values_mut() {
        function.body.walk_mut(&mut |stmt| {
            if let Op::Seg(seg) = &mut stmt.op {
                pack_in(seg, Builder::new(&mut program.tables, stmt.origin));
            }
        });
    }
}

/// `array[leading, k]`, for each `k` below `bound`.
#[derive(PartialEq)]
struct Row {
    array: Var,
    leading: Vec<Atom>,
    bound: Atom,
}

struct Packer<'a> {
    b: Builder<'a>,
    lane: Var,
    /// What is bound before the operation's body starts.
    outside: VarSet,
    /// The counters of the loops around the present statement, with their bounds.
    loops: Vec<Option<(Var, Atom)>>,
    packed: Vec<(Row, Var)>,
}

fn pack_in(seg: &mut SegOp, b: Builder) {
    let (lane, outside) = (seg.last_axis().index, seg.body.free_vars(b.tables));
    let mut packer = Packer { b, lane, outside, loops: Vec::new(), packed: Vec::new() };
    packer.body(&mut seg.body);
    seg.body.stmts.splice(0..0, packer.b.stmts);
}

impl Packer<'_> {
    fn body(&mut self, body: &mut Body) {
        for stmt in &mut body.stmts {
            let depth = self.loops.len();
            match &mut stmt.op {
                Op::Index(array, indices) => {
                    if let Some(row) = self.reused_row(*array, indices) {
                        *array = self.copy_of(row);
                        indices.drain(..indices.len() - 1);
                    }
                }
                Op::Loop(repeat) => self.loops.push(match repeat.form {
                    LoopForm::For { counter, bound } => Some((counter, bound)),
                    LoopForm::While(_) => None,
                }),
                Op::Seg(seg) => {
                    self.loops.extend(seg.space.iter().map(|a| Some((a.index, a.size))))
                }
                _ => {}
            }
            stmt.op.bodies_mut().into_iter().for_each(|inner| self.body(inner));
            self.loops.truncate(depth);
        }
    }

    fn reused_row(&self, array: Var, indices: &[Atom]) -> Option<Row> {
        let (&last, leading) = indices.split_last()?;
        let &(_, bound) =
            self.loops.iter().flatten().find(|(counter, _)| last == (*counter).into())?;
        let invariant = |atom: &Atom| atom.as_var().is_none_or(|var| self.outside.contains(&var));
        let packs = self.loops.len() > 1
            && self.outside.contains(&array)
            && leading.contains(&self.lane.into())
            && leading.iter().all(invariant)
            && invariant(&bound)
            && bound != self.lane.into();
        packs.then(|| Row { array, leading: leading.to_vec(), bound })
    }

    /// The copy is made before any check, so it reads only what lies inside the array.
    fn copy_of(&mut self, row: Row) -> Var {
        if let Some((_, copy)) = self.packed.iter().find(|(other, _)| *other == row) {
            return *copy;
        }
        let (ty, b) = (self.b.tables.type_of(row.array), &mut self.b);
        let inside = b.in_bounds(&row.leading, ty.shape());
        let length = length_within(b, row.bound, ty.shape()[row.leading.len()]);
        let copy = b.tabulate(length, |b, k| {
            let read =
                b.body(|b| vec![b.index(row.array, &[&row.leading[..], &[k]].concat()).into()]);
            let blank =
                Body { stmts: Vec::new(), results: vec![Scalar::zero(ty.element()).into()] };
            let guarded = Op::If(inside, Box::new(read), Box::new(blank));
            vec![b.bind(Type::Scalar(ty.element()), guarded).into()]
        })[0];
        if let Some(Op::Seg(seg)) = b.stmts.last_mut().map(|stmt| &mut stmt.op) {
            seg.level = Level::Sequential;
        }
        self.packed.push((row, copy));
        copy
    }
}

fn length_within(b: &mut Builder, bound: Atom, size: Atom) -> Atom {
    if bound == size {
        return size;
    }
    let shorter = b.min(bound, size);
    b.max(shorter, 0)
}
