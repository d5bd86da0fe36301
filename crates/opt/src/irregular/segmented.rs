//! Lifts the array combinators: the outermost is a batch, and each one inside a batch of elements.

use kenaz_ir::{Atom, Body, Builder, Fold, Lambda, Op, SegOp, Stmt, Target, Type, Var};

use super::batch::Batch;
use super::lifter::Lifter;
use super::ragged::{Spans, Storage, linear_index};
use super::roles::LIGHT;
use crate::array_folds::fold_scalars;
use crate::edit::{atoms, builder_at, place_in_view, tabulate_nest};
use crate::inspect::{is_array, repeats, size_of};

/// An operation inside a batch, as the batch of its elements.
pub struct Segments {
    pub elements: Batch,
    pub spans: Spans,
    /// The operation's own index and size.
    pub position: Var,
    pub size: Atom,
}

impl Lifter<'_> {
    /// Gives the values of the results.
    pub fn outermost(&mut self, seg: SegOp, results: &[Var]) -> Vec<Atom> {
        let (axis, total_count) = (seg.last_axis(), seg.total_count());
        let batch = &mut Batch::new(axis.size, axis.index);
        self.targets = seg.targets;
        let mut operands = self.body(batch, seg.body, &[]);
        let mut rows = operands.split_off(total_count);
        let mut values = Vec::new();
        if let Fold::Concat(_) = seg.fold {
            values.push(self.spans(batch, &operands[..1], &[]).total);
            for (flat, &result) in
                self.join(batch, &operands, &results[1..]).iter().zip(&results[1..])
            {
                let ty = self.b.tables.types[result].peel(1).lift(&values[..1]);
                values.push(self.b.bind(ty, Op::Reshape(flat.1)).into());
            }
        } else {
            let (arrays, mut scanned) = (atoms(&self.compute(batch, &operands)), Vec::new());
            for operator in seg.fold.operators() {
                let (count, is_scan) =
                    (operator.neutral.len(), matches!(seg.fold, Fold::Scan { .. }));
                let own = &arrays[values.len()..][..count];
                let mut folded = fold_scalars(&mut self.b, operator, own, axis.size, is_scan);
                scanned.extend(folded.split_off(count).into_iter().map(Atom::array));
                values.extend(folded);
            }
            if let Fold::Scan { post, .. } = seg.fold {
                rows = self.after_scan(batch, post, &scanned, &rows, &[]);
            }
        }
        let scalars: Vec<Var> = rows.iter().filter_map(|row| row.as_var()).collect();
        self.remember_scalars(batch, scalars);
        for (row, &result) in rows.into_iter().zip(&results[total_count..]) {
            let ty = self.b.tables.type_of(result);
            let flat = self.pack(batch, &ty.shape()[1..], &[row]).1[0];
            values.push(
                if ty.rank() == 1 { flat } else { self.b.bind(ty, Op::Reshape(flat)) }.into(),
            );
        }
        values.extend(atoms(&self.close_targets(0)));
        values
    }

    pub fn inner(&mut self, batch: &mut Batch, mut seg: SegOp, results: &[Var], certs: &[Var]) {
        let (axis, open) = (seg.last_axis(), self.targets.len());
        let (totals, others) = results.split_at(seg.total_count());
        let (mapped, written) = others.split_at(seg.mapped().len());
        self.remember_dear_scalars(batch, &seg.body, certs);
        let spans = self.spans(batch, &[axis.size], certs);
        let mut places = Vec::new();
        for target in std::mem::take(&mut seg.targets) {
            places.extend(self.open_flat_target(batch, target, &mut seg, certs));
        }
        let elements = self.elements(batch, spans, axis.index);
        let segments = &mut Segments { elements, spans, position: axis.index, size: axis.size };
        let mut operands = self.body(&mut segments.elements, seg.body, certs);
        let mut rows = operands.split_off(totals.len());
        match seg.fold {
            Fold::None => {}
            Fold::Concat(_) => self.concatenate(batch, segments, &operands, totals, certs),
            Fold::Reduce { operators, .. } => {
                let scanned = self.scan(batch, segments, &operators, &operands, certs);
                self.totals(batch, segments, &operators, &scanned, totals, certs);
            }
            Fold::Scan { operators, post } => {
                let scanned = self.scan(batch, segments, &operators, &operands, certs);
                self.totals(batch, segments, &operators, &scanned, totals, certs);
                rows = self.after_scan(&mut segments.elements, post, &scanned, &rows, certs);
            }
        }
        self.export_rows(batch, segments, &rows, mapped, certs);
        for ((&result, start), flat) in written.iter().zip(places).zip(self.close_targets(open)) {
            self.view(batch, result, Storage { flat, start, exclusive: true }, certs);
        }
    }

    pub fn remember_scalars(&mut self, batch: &mut Batch, mut vars: Vec<Var>) {
        vars.retain(|&var| batch.varies(var) && !is_array(var, self.b.tables));
        self.remember(batch, &vars);
    }

    /// What takes long to compute is better computed once than for each element.
    fn remember_dear_scalars(&mut self, batch: &mut Batch, body: &Body, certs: &[Var]) {
        self.flush(batch);
        let tables = &*self.b.tables;
        let mut used = body.free_vars(tables);
        used.extend(certs);
        used.retain(|&var| {
            let needed = batch.close(Body { stmts: Vec::new(), results: vec![var.into()] }, tables);
            size_of(&needed) > LIGHT || needed.any(&mut repeats)
        });
        self.remember_scalars(batch, used.into_iter().collect());
    }

    fn after_scan(
        &mut self,
        batch: &mut Batch,
        post: Lambda,
        scanned: &[Var],
        passed: &[Atom],
        certs: &[Var],
    ) -> Vec<Atom> {
        let (first, rest) = post.params.split_at(scanned.len());
        first.iter().zip(scanned).for_each(|(&param, &array)| self.load(batch, param, array));
        rest.iter().zip(passed).for_each(|(&param, &value)| self.bind(batch, param, value, &[]));
        self.body(batch, post.body, certs)
    }

    /// Lays the pieces of a `flatmap` end to end. `operands` are their length, and then the pieces.
    fn join(&mut self, batch: &mut Batch, operands: &[Atom], joined: &[Var]) -> Vec<(Spans, Var)> {
        let shape = |this: &Self, at: usize| {
            [&operands[..1], &this.b.tables.shape(joined[at])[1..]].concat()
        };
        let pieces = &operands[1..];
        if (0..pieces.len()).all(|at| shape(self, at).len() == 1) {
            let (spans, flats) = self.pack(batch, &operands[..1], pieces);
            return flats.into_iter().map(|flat| (spans, flat)).collect();
        }
        let pack = |at: usize| {
            let (spans, flats) = self.pack(batch, &shape(self, at), &pieces[at..=at]);
            (spans, flats[0])
        };
        (0..pieces.len()).map(pack).collect()
    }

    fn concatenate(
        &mut self,
        batch: &mut Batch,
        segments: &mut Segments,
        operands: &[Atom],
        results: &[Var],
        certs: &[Var],
    ) {
        let Segments { elements, spans, size, .. } = segments;
        let (lengths, count) = (self.spans(elements, &operands[..1], &[]), elements.size);
        let length = self.derive(batch, |b| {
            let next = b.add(spans.start, *size);
            let (start, end) =
                (lengths.start_of(b, spans.start, count), lengths.start_of(b, next, count));
            b.sub(end, start)
        });
        self.bind(batch, results[0], length, certs);
        for ((pieces, flat), &result) in
            self.join(elements, operands, &results[1..]).into_iter().zip(&results[1..])
        {
            let start = self.derive(batch, |b| pieces.start_of(b, spans.start, count));
            self.view(batch, result, Storage { flat, start, exclusive: true }, certs);
        }
    }

    /// Makes the mapped arrays readable in the enclosing batch. Those that are cheap stay delayed.
    fn export_rows(
        &mut self,
        batch: &mut Batch,
        segments: &mut Segments,
        rows: &[Atom],
        mapped: &[Var],
        certs: &[Var],
    ) {
        let Segments { elements, spans, position, .. } = segments;
        self.flush(elements);
        let (bound, mut dear) = ([elements.index, *position], Vec::new());
        for (&row, &array) in rows.iter().zip(mapped) {
            let reader = self.reader(elements, &bound, row);
            let is_scalar = !is_array(row, self.b.tables);
            let must_run =
                is_scalar && reader.body.any(&mut |stmt| matches!(stmt.op, Op::Assert(_)));
            let is_dear = must_run || size_of(&reader.body) > LIGHT;
            if elements.stored(row).is_some() || is_dear && !self.copied_whole.contains(&array) {
                dear.push((row, array));
                continue;
            }
            self.delay(batch, array, certs, |b, indices| {
                let element = b.add(spans.start, indices[0]);
                b.apply(&reader, &[&[element], indices].concat())[0]
            });
        }
        self.remember_scalars(elements, dear.iter().filter_map(|(row, _)| row.as_var()).collect());
        for (row, array) in dear {
            let shape = self.b.tables.shape(array)[1..].to_vec();
            let (parts, flats) = self.pack(elements, &shape, &[row]);
            let start = self.derive(batch, |b| parts.start_of(b, spans.start, elements.size));
            self.view(batch, array, Storage { flat: flats[0], start, exclusive: true }, certs);
        }
    }

    /// Opens one target for all the iterations, and gives where each of its arrays starts.
    fn open_flat_target(
        &mut self,
        batch: &mut Batch,
        target: Target,
        seg: &mut SegOp,
        certs: &[Var],
    ) -> Vec<Atom> {
        let shape = self.b.tables.shape(target.arrays[0]).to_vec();
        let locate = |&array: &Var| self.locate(batch, array).filter(|storage| storage.exclusive);
        let found: Option<Vec<Storage>> = target.arrays.iter().map(locate).collect();
        let (start, arrays) = match found.as_deref() {
            Some(found @ [first, ..])
                if found.iter().all(|it| self.same_place(batch, it, first)) =>
            {
                (first.start, found.iter().map(|storage| storage.flat).collect())
            }
            _ if target.arrays.iter().all(|array| self.blank.contains(array)) => {
                let spans = self.spans(batch, &shape, certs);
                let room = |&array: &Var| {
                    self.b.bind(
                        Type::new(self.b.tables.element(array), vec![spans.total]),
                        Op::Scratch,
                    )
                };
                (spans.start, target.arrays.iter().map(room).collect())
            }
            _ => {
                let (spans, arrays) = self.pack(batch, &shape, &atoms(&target.arrays));
                (spans.start, arrays)
            }
        };
        let window = Window { handle: target.handle, start, shape: &shape };
        window.redirect(&mut seg.body, &mut self.b);
        if let Fold::Scan { post, .. } = &mut seg.fold {
            window.redirect(&mut post.body, &mut self.b);
        }
        let starts = vec![start; target.arrays.len()];
        self.targets.push(Target { arrays, ..target });
        starts
    }

    /// Whether one index serves both flat arrays.
    fn same_place(&self, batch: &Batch, one: &Storage, other: &Storage) -> bool {
        let source = |mut atom: Atom| {
            while let Some(Op::Atom(same)) =
                atom.as_var().and_then(|it| batch.definition(it)).map(|it| it.op.clone())
            {
                atom = same;
            }
            atom
        };
        source(one.start) == source(other.start)
            && self.b.tables.shape(one.flat) == self.b.tables.shape(other.flat)
    }

    /// An update is a scatter of the value's elements.
    pub fn update(&mut self, batch: &mut Batch, stmt: Stmt) {
        let Op::Update { array, view, value } = stmt.op else { unreachable!("it is an update") };
        let handle = self.b.tables.var(Type::Accumulator);
        let shape = self.b.tables.shape(value).to_vec();
        let space = if shape.is_empty() { &[1.into()] } else { &shape[..] };
        let mut body = self.b.body(|b| {
            tabulate_nest(b, space, &mut |b, indices| {
                let indices = &indices[..shape.len()];
                let element =
                    if shape.is_empty() { value } else { b.index(value.array(), indices).into() };
                let indices = place_in_view(b, &view, indices);
                b.push(
                    Vec::new(),
                    Op::Write { handle, indices, values: vec![element] },
                    Vec::new(),
                );
                Vec::new()
            })
        });
        let Op::Seg(mut seg) = body.stmts.remove(0).op else { unreachable!("it is a map") };
        seg.targets.push(Target { handle, arrays: vec![array], operator: None, window: None });
        self.inner(batch, *seg, &stmt.results, &stmt.certs);
    }
}

/// One iteration's part of a flat target.
struct Window<'a> {
    handle: Var,
    start: Atom,
    shape: &'a [Atom],
}

impl Window<'_> {
    fn redirect(&self, body: &mut Body, outer: &mut Builder) {
        for mut stmt in std::mem::take(&mut body.stmts) {
            stmt.op.bodies_mut().into_iter().for_each(|inner| self.redirect(inner, outer));
            let mut b = builder_at(&stmt, outer.tables);
            if let Op::Write { handle, indices, .. } = &mut stmt.op
                && *handle == self.handle
            {
                let inside = b.in_bounds(indices, self.shape);
                let offset = linear_index(&mut b, indices, self.shape);
                let place = b.add(self.start, offset);
                *indices = vec![b.select(inside, place, (-1).into())];
            }
            body.stmts.extend(b.stmts.into_iter().chain([stmt]));
        }
    }
}
