//! Expands `flatmap`.
//!
//! Where the body may run twice, it does: once for the lengths, and once to write each piece in its
//! place. In a recursion that would take exponential time. There, a CPU makes the pieces side by side,
//! parks them, and then joins them. What is left becomes a loop that appends to buffers that double.

use kenaz_ir::{
    Atom, Axis, Body, Builder, Fold, Lambda, Loop, LoopForm, Op, Program, SegOp, Substitution,
    Tables, Target, Type, Var, View,
};

use crate::array_folds::{fold_in_loop, fold_scalars, read_all, set_row};
use crate::edit::{atoms, blank, builder_at, define, for_each_body, fresh_like, guard, on_sizes};

pub(crate) fn has_call(seg: &SegOp) -> bool {
    seg.body.any(&mut |stmt| matches!(stmt.op, Op::Call(..)))
}

/// Expands those that are left, and says whether there were any.
pub(crate) fn expand_remaining(program: &mut Program, can_park: bool) -> bool {
    let mut found = false;
    for_each_body(program, |body, tables| found |= expand_within(body, can_park, tables));
    found
}

fn expand_within(body: &mut Body, can_park: bool, tables: &mut Tables) -> bool {
    let mut found = false;
    for mut stmt in std::mem::take(&mut body.stmts) {
        for inner in stmt.op.bodies_mut() {
            found |= expand_within(inner, can_park, tables);
        }
        match &stmt.op {
            Op::Seg(seg) if matches!(seg.fold, Fold::Concat(_)) => {
                let mut builder = builder_at(&stmt, tables);
                let values = expand(&mut builder, seg, &stmt.results, can_park);
                define(&mut builder, &stmt.results, &values, &[]);
                guard(&mut builder.stmts, &stmt.certs);
                body.stmts.extend(builder.stmts);
                found = true;
            }
            _ => body.stmts.push(stmt),
        }
    }
    found
}

/// Gives the values of the statement's results.
pub(crate) fn expand(
    builder: &mut Builder,
    seg: &SegOp,
    results: &[Var],
    can_park: bool,
) -> Vec<Atom> {
    let Axis { index, size } = seg.last_axis();
    let types = |vars: &[Var]| vars.iter().map(|&var| builder.tables.type_of(var)).collect();
    let (joined, mapped) = results[1..].split_at(seg.fold.operand_count() - 1);
    let (joined, mapped): (Vec<Type>, Vec<Type>) = (types(joined), types(mapped));
    let flatmap = Flatmap {
        piece: Lambda { params: vec![index], body: seg.body.clone() },
        size,
        elements: joined.iter().map(|ty| ty.peel(1)).collect(),
        mapped,
    };
    if !has_call(seg) && !seg.body.any(&mut |stmt| matches!(stmt.op, Op::Trace(..))) {
        flatmap.measure_then_write(builder)
    } else if can_park {
        flatmap.park_then_join(builder)
    } else {
        flatmap.append_in_loop(builder)
    }
}

struct Flatmap {
    /// From an index to a length, the pieces, and the mapped rows.
    piece: Lambda,
    size: Atom,
    elements: Vec<Type>,
    mapped: Vec<Type>,
}

impl Flatmap {
    fn buffers(&self, length: Atom) -> Vec<Type> {
        self.elements.iter().map(|element| element.lift(&[length])).collect()
    }

    fn scratch(&self, builder: &mut Builder, length: Atom) -> Vec<Var> {
        self.buffers(length).into_iter().map(|ty| builder.bind(ty, Op::Scratch)).collect()
    }

    fn measure_then_write(&self, builder: &mut Builder) -> Vec<Atom> {
        let count = self.elements.len();
        let Lambda { params, mut body } =
            Substitution::default().copy_lambda(&self.piece, builder.tables);
        body.results.drain(1..=count);
        let types = [Type::SIZE.lift(&[self.size])].into_iter().chain(self.mapped.clone());
        let measure = SegOp::map(params[0], self.size, body);
        let measured = atoms(&builder.bind_all(types, Op::Seg(Box::new(measure))));

        let sum = on_sizes(builder, |builder, left, right| builder.add(left, right));
        let scanned = fold_scalars(builder, &sum, &measured[..1], self.size, true);
        let (total, ends) = (scanned[0], scanned[1].array());

        let arrays = self.scratch(builder, total);
        let (handle, index) =
            (builder.tables.var(Type::Accumulator), builder.tables.var(Type::SIZE));
        let body = builder.body(|builder| {
            let piece = builder.apply(&self.piece, &[index.into()]);
            let end = builder.index(ends, &[index.into()]);
            let start = builder.sub(end, piece[0]);
            builder.tabulate(piece[0], |builder, offset| {
                let indices = vec![builder.add(start, offset)];
                let read = |array: &Atom| builder.index(array.array(), &[offset]).into();
                let values = piece[1..=count].iter().map(read).collect();
                builder.push(Vec::new(), Op::Write { handle, indices, values }, Vec::new());
                Vec::new()
            });
            Vec::new()
        });
        let targets = vec![Target { handle, arrays, operator: None, window: None }];
        let write = SegOp { targets, ..SegOp::map(index, self.size, body) };
        let joined = builder.bind_all(self.buffers(total), Op::Seg(Box::new(write)));
        [&[total], &atoms(&joined)[..], &measured[1..]].concat()
    }

    fn park_then_join(&self, builder: &mut Builder) -> Vec<Atom> {
        let (count, index) = (self.elements.len(), builder.tables.var(Type::SIZE));
        let body = builder.body(|builder| {
            let mut piece = builder.apply(&self.piece, &[index.into()]);
            for array in &mut piece[1..=count] {
                *array = builder.bind(Type::SIZE, Op::Park(array.array())).into();
            }
            piece
        });
        let types = [vec![Type::SIZE.lift(&[self.size]); 1 + count], self.mapped.clone()].concat();
        let made = builder.bind_all(types, Op::Seg(Box::new(SegOp::map(index, self.size, body))));
        let sum = on_sizes(builder, |builder, left, right| builder.add(left, right));
        let total = fold_in_loop(builder, &sum, &atoms(&made[..1]), self.size, false)[0];

        let init = [vec![0.into()], atoms(&self.scratch(builder, total))].concat();
        let types: Vec<Type> = init.iter().map(|&first| builder.tables.type_of(first)).collect();
        let params: Vec<Var> = types.iter().map(|ty| builder.tables.var(ty.clone())).collect();
        let counter = builder.tables.var(Type::SIZE);
        let body = builder.body(|builder| {
            let entry = read_all(builder, &atoms(&made[..=count]), &[counter.into()]);
            let mut next = vec![builder.add(params[0], entry[0])];
            for (at, ty) in (1..).zip(self.buffers(entry[0])) {
                let piece = builder.bind(ty, Op::Unpark(entry[at]));
                next.push(place(builder, params[at], params[0].into(), piece.into()));
            }
            next
        });
        let repeat = Loop { params, init, form: LoopForm::For { counter, bound: self.size }, body };
        let joined = builder.bind_all(types, Op::Loop(Box::new(repeat)));
        [&[total], &atoms(&joined[1..])[..], &atoms(&made[1 + count..])].concat()
    }

    /// A capacity, and buffers of that length.
    fn buffer_vars(&self, builder: &mut Builder) -> Vec<Var> {
        let capacity = builder.tables.var(Type::SIZE);
        let buffers = self.buffers(capacity.into()).into_iter().map(|ty| builder.tables.var(ty));
        std::iter::once(capacity).chain(buffers).collect()
    }

    /// The used length, the capacity, the buffers, and the mapped arrays.
    fn state_vars(&self, builder: &mut Builder) -> Vec<Var> {
        let mut vars = vec![builder.tables.var(Type::SIZE)];
        vars.extend(self.buffer_vars(builder));
        vars.extend(self.mapped.iter().map(|ty| builder.tables.var(ty.clone())));
        vars
    }

    fn append_in_loop(&self, builder: &mut Builder) -> Vec<Atom> {
        let count = self.elements.len();
        let mut init = vec![0.into(), 0.into()];
        init.extend(atoms(&self.scratch(builder, 0.into())));
        init.extend(self.mapped.iter().map(|ty| blank(builder, ty.clone())));
        let (params, counter) = (self.state_vars(builder), builder.tables.var(Type::SIZE));
        let body = builder.body(|builder| {
            let piece = builder.apply(&self.piece, &[counter.into()]);
            let (used, needed) = (params[0].into(), builder.add(params[0], piece[0]));
            let grown = reserve(builder, &params[1..2 + count], used, needed);
            let mut next = vec![needed, grown[0].into()];
            for (&buffer, &value) in grown[1..].iter().zip(&piece[1..]) {
                next.push(place(builder, buffer, used, value));
            }
            for (&array, &row) in params[2 + count..].iter().zip(&piece[1 + count..]) {
                next.push(set_row(builder, array, counter.into(), row));
            }
            next
        });
        let state = self.state_vars(builder);
        let repeat = Loop { params, init, form: LoopForm::For { counter, bound: self.size }, body };
        builder.push(state.clone(), Op::Loop(Box::new(repeat)), Vec::new());
        let total = state[0].into();
        let joined = state[2..2 + count].iter().map(|&buffer| prefix(builder, buffer, total));
        std::iter::once(total).chain(joined).chain(atoms(&state[2 + count..])).collect()
    }
}

/// From a capacity and buffers of that length, a capacity of at least `needed`, and buffers that begin
/// as the old ones do.
pub(crate) fn reserve(builder: &mut Builder, old: &[Var], used: Atom, needed: Atom) -> Vec<Var> {
    let fits = builder.le(needed, old[0]);
    let same = builder.body(|_| atoms(old));
    let larger = builder.body(|builder| {
        let doubled = builder.add(old[0], old[0]);
        let capacity = builder.max(doubled, needed);
        let buffers = old[1..].iter().map(|&old| {
            let ty = builder.tables.types[old].peel(1).lift(&[capacity]);
            let (new, contents) = (builder.bind(ty, Op::Scratch), prefix(builder, old, used));
            place(builder, new, 0.into(), contents)
        });
        std::iter::once(capacity).chain(buffers).collect()
    });
    let results = fresh_like(old, builder.tables);
    builder.push(results.clone(), Op::If(fits, Box::new(same), Box::new(larger)), Vec::new());
    results
}

fn prefix(builder: &mut Builder, array: Var, length: Atom) -> Atom {
    let ty = builder.tables.types[array].peel(1).lift(&[length]);
    let view = View::row(&[], ty.rank());
    builder.bind(ty, Op::View(array, view)).into()
}

/// The array with the rows of `value` from `start` on.
pub(crate) fn place(builder: &mut Builder, array: Var, start: Atom, value: Atom) -> Atom {
    let ty = builder.tables.type_of(array);
    let mut view = View::row(&[], ty.rank());
    view.start[0] = start;
    builder.bind(ty, Op::Update { array, view, value }).into()
}
