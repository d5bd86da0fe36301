//! Arrays whose shape differs between iterations: flat data, and where each iteration's part starts.

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{
    Atom, Body, Builder, Loop, LoopForm, Op, Step, Stmt, Substitution, Tables, Type, Var, View,
};

use super::batch::Batch;
use super::lifter::Lifter;
use crate::array_folds::fold_scalars;
use crate::edit::{atoms, on_sizes, tabulate_nest};
use crate::inspect::is_array;

/// No device holds so many elements. Sums stop here, so that they cannot wrap to a size that fits.
const TOO_MANY: i64 = 1 << 61;

/// The iterations' elements, laid end to end.
#[derive(Clone, Copy)]
pub struct Spans {
    /// The host has it.
    pub total: Atom,
    /// Where the current iteration's begin.
    pub start: Atom,
    layout: Layout,
}

#[derive(Clone, Copy)]
enum Layout {
    /// Each iteration has this many.
    Even(Atom),
    Starts(Var),
}

/// Where an iteration's array lies, in row-major order.
#[derive(Clone, Copy)]
pub struct Storage {
    pub flat: Var,
    pub start: Atom,
    /// Whether no other iteration has the same elements.
    pub exclusive: bool,
}

pub fn linear_index(b: &mut Builder, indices: &[Atom], shape: &[Atom]) -> Atom {
    indices.iter().zip(shape).fold(0.into(), |before, (&index, &size)| {
        let rows = b.mul(before, size);
        b.add(rows, index)
    })
}

pub fn unravel(b: &mut Builder, mut position: Atom, shape: &[Atom]) -> Vec<Atom> {
    let mut indices = vec![position; shape.len()];
    for (axis, &size) in shape.iter().enumerate().skip(1).rev() {
        indices[axis] = b.prim(PrimOp::Rem, PrimType::I64, &[position, size]);
        position = b.prim(PrimOp::Quot, PrimType::I64, &[position, size]);
        indices[0] = position;
    }
    indices
}

/// A size that no check has guarded may be negative.
fn element_count(b: &mut Builder, shape: &[Atom]) -> Atom {
    let sizes: Vec<Atom> = shape.iter().map(|&size| b.max(size, 0)).collect();
    let count = b.product(&sizes);
    b.min(count, TOO_MANY)
}

/// The last of `count` starts that is not beyond the position. Searching at each use spares the
/// kernels and the memory for a table of owners, and neighbouring threads follow one path.
fn search(b: &mut Builder, starts: Var, count: Atom, position: Atom) -> Atom {
    let types = [Type::Scalar(PrimType::Bool), Type::SIZE, Type::SIZE];
    let params: Vec<Var> = types.iter().map(|ty| b.tables.var(ty.clone())).collect();
    let (low, left) = (Atom::from(params[1]), Atom::from(params[2]));
    let body = b.body(|b| {
        let half = b.prim(PrimOp::Shr, PrimType::I64, &[left, 1.into()]);
        let middle = b.add(low, half);
        let start = b.index(starts, &[middle]);
        let (is_beyond, left) = (b.le(start, position), b.sub(left, half));
        vec![b.lt(1, left), b.select(is_beyond, middle, low), left]
    });
    let init = vec![b.lt(1, count), 0.into(), count];
    let repeat = Loop { form: LoopForm::While(params[0]), params, init, body };
    b.bind_all(types, Op::Loop(Box::new(repeat)))[1].into()
}

impl Spans {
    /// For flat data of this length, with no gaps.
    pub fn known(total: Atom, starts: Var, start: Atom) -> Spans {
        Spans { total, start, layout: Layout::Starts(starts) }
    }

    fn is_whole(&self, storage: &Storage, tables: &Tables) -> bool {
        storage.start == self.start && tables.shape(storage.flat) == [self.total]
    }

    /// Where the elements of an iteration begin, or all end if it is the one after the last.
    pub fn start_of(&self, b: &mut Builder, iteration: Atom, iterations: Atom) -> Atom {
        match self.layout {
            Layout::Even(length) => b.mul(iteration, length),
            Layout::Starts(starts) => {
                let exists = b.lt(iteration, iterations);
                let yes = b.body(|b| vec![b.index(starts, &[iteration]).into()]);
                let no = Body { stmts: Vec::new(), results: vec![self.total] };
                b.bind(Type::SIZE, Op::If(exists, yes.into(), no.into())).into()
            }
        }
    }
}

impl Lifter<'_> {
    /// For arrays of this shape, whose sizes the certificates guard.
    pub fn spans(&mut self, batch: &mut Batch, shape: &[Atom], certs: &[Var]) -> Spans {
        if let Some(&spans) = batch.spans.get(shape) {
            return spans;
        }
        let index = batch.index;
        let spans = if shape.iter().any(|&size| batch.varies(size)) {
            let length = self.derive(batch, |b| element_count(b, shape));
            let length = self.guarded(batch, length, certs);
            let lengths = self.compute(batch, &[length]);
            let sum = on_sizes(&mut self.b, |b, left, right| {
                let sum = b.add(left, right);
                b.min(sum, TOO_MANY)
            });
            let scanned = fold_scalars(&mut self.b, &sum, &atoms(&lengths), batch.size, true);
            let starts = self.b.tabulate(batch.size, |b, index| {
                let (end, length) =
                    (b.index(scanned[1].array(), &[index]), b.index(lengths[0], &[index]));
                vec![b.sub(end, length)]
            })[0];
            let start = self.b.tables.var(Type::SIZE);
            self.load(batch, start, starts);
            Spans::known(scanned[0], starts, start.into())
        } else {
            let length = element_count(&mut self.b, shape);
            let (total, start) =
                (self.b.mul(batch.size, length), self.derive(batch, |b| b.mul(index, length)));
            Spans { total, start, layout: Layout::Even(length) }
        };
        batch.spans.insert(shape.to_vec(), spans);
        spans
    }

    /// A batch of all the elements, in which `position` counts those of one iteration.
    pub fn elements(&mut self, batch: &mut Batch, spans: Spans, position: Var) -> Batch {
        self.flush(batch);
        let index = self.b.tables.var(Type::SIZE);
        let (link, ()) = self.aside(|Lifter { b, .. }| {
            let owner = match spans.layout {
                Layout::Even(length) => {
                    b.prim(PrimOp::Quot, PrimType::I64, &[index.into(), length])
                }
                Layout::Starts(starts) => search(b, starts, batch.size, index.into()),
            };
            b.push(vec![batch.index], Op::Atom(owner), Vec::new());
        });
        let mut inner = batch.within(spans.total, index, link);
        inner.storage.values_mut().for_each(|storage| storage.exclusive = false);
        let offset = self.derive(&mut inner, |b| b.sub(index, spans.start));
        self.bind(&mut inner, position, offset, &[]);
        inner.disown();
        inner
    }

    /// Copies values of one shape to flat arrays, with no gaps.
    pub fn pack(
        &mut self,
        batch: &mut Batch,
        shape: &[Atom],
        values: &[Atom],
    ) -> (Spans, Vec<Var>) {
        let spans = self.spans(batch, shape, &[]);
        if shape.is_empty() {
            return (spans, self.compute(batch, values));
        }
        let packed = |value: &Atom| {
            batch.storage.get(&value.array()).filter(|it| spans.is_whole(it, self.b.tables))
        };
        if let Some(flats) = values.iter().map(|value| Some(packed(value)?.flat)).collect() {
            return (spans, flats);
        }
        let position = self.b.tables.var(Type::SIZE);
        let mut inner = self.elements(batch, spans, position);
        let elements = self.derive(&mut inner, |b| {
            let indices = unravel(b, position.into(), shape);
            crate::array_folds::read_all(b, values, &indices)
        });
        (spans, self.compute(&mut inner, &elements))
    }

    /// Likewise, for arrays of any shapes. Those of one shape share their kernel.
    pub fn pack_each(&mut self, batch: &mut Batch, arrays: &[Var]) -> Vec<Storage> {
        let mut packed = vec![None; arrays.len()];
        while let Some(first) = packed.iter().position(Option::is_none) {
            let shape = self.b.tables.shape(arrays[first]).to_vec();
            let alike: Vec<usize> = (first..arrays.len())
                .filter(|&at| self.b.tables.shape(arrays[at]) == shape)
                .collect();
            let values: Vec<Atom> = alike.iter().map(|&at| arrays[at].into()).collect();
            let (spans, flats) = self.pack(batch, &shape, &values);
            for (at, flat) in alike.into_iter().zip(flats) {
                packed[at] = Some(Storage { flat, start: spans.start, exclusive: true });
            }
        }
        packed.into_iter().flatten().collect()
    }

    /// Makes `array` stand for what lies there.
    pub fn view(&mut self, batch: &mut Batch, array: Var, mut storage: Storage, certs: &[Var]) {
        storage.start = self.guarded(batch, storage.start, certs);
        self.derive(batch, |b| {
            let shape = b.tables.shape(array).to_vec();
            let step = |axis| Step { axis: 0, stride: b.product(&shape[axis + 1..]) };
            let view =
                View { start: vec![storage.start], steps: (0..shape.len()).map(step).collect() };
            b.push(vec![array], Op::View(storage.flat, view), certs.to_vec());
        });
        batch.storage.insert(array, storage);
    }

    /// Where the array lies already, if it is one piece of another.
    pub fn locate(&mut self, batch: &mut Batch, array: Var) -> Option<Storage> {
        if let Some(&storage) = batch.storage.get(&array) {
            return Some(storage);
        }
        let shape = self.b.tables.shape(array).to_vec();
        let Some(stmt) = batch.definition(array) else {
            let ty = Type::new(self.b.tables.element(array), vec![self.b.product(&shape)]);
            let flat = if shape.len() == 1 { array } else { self.b.bind(ty, Op::Reshape(array)) };
            return Some(Storage { flat, start: 0.into(), exclusive: false });
        };
        let (mut storage, offset) = match &stmt.op {
            Op::Atom(same) => (self.locate(batch, same.array())?, 0.into()),
            Op::View(source, view) => {
                let whole = self.b.tables.shape(*source).to_vec();
                let skipped = whole.len().checked_sub(shape.len())?;
                let is_piece = view.steps == View::row(&view.start[..skipped], whole.len()).steps
                    && shape[1..] == whole[skipped + 1..];
                let storage = self.locate(batch, is_piece.then_some(*source)?)?;
                (storage, self.derive(batch, |b| linear_index(b, &view.start, &whole)))
            }
            _ => return None,
        };
        let start = self.derive(batch, |b| b.add(storage.start, offset));
        storage.start = self.guarded(batch, start, &stmt.certs);
        batch.storage.insert(array, storage);
        Some(storage)
    }

    pub fn scratch(&mut self, batch: &mut Batch, stmt: &Stmt) {
        self.blank.insert(stmt.results[0]);
        let storage = self.room_for(batch, stmt.results[0], &stmt.certs);
        self.view(batch, stmt.results[0], storage, &stmt.certs);
    }

    fn room_for(&mut self, batch: &mut Batch, array: Var, certs: &[Var]) -> Storage {
        let ty = self.b.tables.type_of(array);
        let spans = self.spans(batch, ty.shape(), certs);
        let flat = self.b.bind(Type::new(ty.element(), vec![spans.total]), Op::Scratch);
        Storage { flat, start: spans.start, exclusive: true }
    }

    /// Runs a statement for its scalars, which may be the sizes of its arrays, and again to store those.
    pub fn ragged_in_thread(&mut self, batch: &mut Batch, stmt: Stmt) {
        let mut first = Substitution::default().copy_stmt(&stmt, self.b.tables);
        let second = Substitution::default().copy_stmt(&stmt, self.b.tables);
        let free = stmt.free_vars(self.b.tables);
        drop_writes(&mut first, &|handle| free.contains(&handle));
        let (arrays, scalars): (Vec<_>, Vec<_>) =
            (0..stmt.results.len()).partition(|&at| is_array(stmt.results[at], self.b.tables));
        if !scalars.is_empty() {
            let values: Vec<Atom> = scalars.iter().map(|&at| first.results[at].into()).collect();
            let results = scalars.iter().map(|&at| stmt.results[at]).collect();
            batch.defer(self.scope(Body { stmts: vec![first], results: values }, results));
        }
        let room = |&at: &usize| self.room_for(batch, stmt.results[at], &stmt.certs);
        let rooms: Vec<Storage> = arrays.iter().map(room).collect();
        let (open, made) = (self.targets.len(), second.results.clone());
        let (stmts, ()) = self.aside(|this| {
            this.b.stmts.push(second);
            for (&at, room) in arrays.iter().zip(&rooms) {
                let handle = this.open_target(vec![room.flat]);
                store_elements(&mut this.b, made[at], handle, room.start);
            }
        });
        batch.defer(self.scope(Body { stmts, results: Vec::new() }, Vec::new()));
        self.flush(batch);
        for ((at, room), flat) in arrays.into_iter().zip(rooms).zip(self.close_targets(open)) {
            self.view(batch, stmt.results[at], Storage { flat, ..room }, &stmt.certs);
        }
    }

    /// One statement that runs the body, and hides all but its results.
    fn scope(&mut self, body: Body, results: Vec<Var>) -> Stmt {
        let (mut stmts, ()) = self.aside(|Lifter { b, .. }| {
            let never = b.body(|b| {
                results.iter().map(|&it| crate::edit::blank(b, b.tables.type_of(it))).collect()
            });
            b.push(results, Op::If(true.into(), body.into(), never.into()), Vec::new());
        });
        stmts.remove(0)
    }
}

fn drop_writes(stmt: &mut Stmt, is_outer: &impl Fn(Var) -> bool) {
    for body in stmt.op.bodies_mut() {
        body.stmts.retain(|stmt| !matches!(stmt.op, Op::Write { handle, .. } if is_outer(handle)));
        body.stmts.iter_mut().for_each(|stmt| drop_writes(stmt, is_outer));
    }
}

fn store_elements(b: &mut Builder, array: Var, handle: Var, start: Atom) {
    let shape = b.tables.shape(array).to_vec();
    tabulate_nest(b, &shape, &mut |b, indices| {
        let (offset, element) = (linear_index(b, indices, &shape), b.index(array, indices));
        let indices = vec![b.add(start, offset)];
        b.push(Vec::new(), Op::Write { handle, indices, values: vec![element.into()] }, Vec::new());
        Vec::new()
    });
}
