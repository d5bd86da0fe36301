//! Rewrites the active statements into the forms that the reverse sweep has rules for.
//!
//! Afterwards a fold, and a target that does not just add, does nothing but read stored operands.
//! An extremum is an element at a known index. What has no parallel rule is a loop.

use cranelift_entity::EntityRef;
use kenaz_base::{PrimOp, PrimType, Scalar};
use kenaz_ir::{
    Atom, Axis, Body, Builder, Derivative, Fold, Lambda, Loop, LoopForm, Mode, Op, Operator, SegOp,
    Stmt, Substitution, Tables, Type, Var, View,
};

use super::distribute::distribute;
use super::folds::can_divide;
use crate::ad::activity::{Active, target_results};
use crate::ad::build::{componentwise, fold, like, operator, read, scatter, when};
use crate::ad::functions::Context;
use crate::array_folds::{fold_in_loop, read_all, row_operator, scalarise_target};
use crate::edit::{atoms, blank, builder_at, define, guard};
use crate::inspect::is_handle;

/// A scan's parallel rule multiplies square matrices of its number of components.
const MAX_SCAN_COMPONENTS: usize = 4;

pub(super) fn prepare(
    body: &mut Body,
    active: &Active,
    context: &mut Context,
    tables: &mut Tables,
) {
    Preparer { active, analysed: tables.types.len(), context }.body(body, tables);
}

struct Preparer<'a> {
    active: &'a Active,
    /// The variables from this one on are newer than the analysis, and count as active.
    analysed: usize,
    context: &'a mut Context,
}

/// The operands of one `Write`, for all iterations.
struct Stored {
    size: Atom,
    indices: Vec<Atom>,
    values: Vec<Atom>,
}

impl Preparer<'_> {
    fn is_active(&self, var: Var) -> bool {
        var.index() >= self.analysed || self.active.contains(&var)
    }

    fn body(&mut self, body: &mut Body, tables: &mut Tables) {
        for stmt in std::mem::take(&mut body.stmts) {
            let mut b = builder_at(&stmt, tables);
            self.stmt(&mut b, stmt);
            body.stmts.append(&mut b.stmts);
        }
    }

    fn stmt(&mut self, b: &mut Builder, mut stmt: Stmt) {
        let is_active = stmt.results.iter().any(|&result| self.is_active(result));
        if !is_active && !stmt.free_vars(b.tables).iter().any(|&var| is_handle(var, b.tables)) {
            return b.stmts.push(stmt);
        }
        let (first, certs) = (b.stmts.len(), stmt.certs.clone());
        let values = match &mut stmt.op {
            Op::Loop(repeat)
                if stmt.attributes.stripmine > 1 && matches!(repeat.form, LoopForm::For { .. }) =>
            {
                Some(self.prepared(b, |b| stripmine(b, repeat, stmt.attributes.stripmine)))
            }
            Op::Seg(seg) if !seg.fold.operators().is_empty() => {
                Some(self.fold(b, seg, &stmt.results))
            }
            Op::Seg(seg) => self.targets(b, seg, &stmt.results),
            Op::Derivative(_) => return b.stmts.push(stmt),
            _ => None,
        };
        if let Some(values) = values {
            define(b, &stmt.results, &values, &[]);
            return guard(&mut b.stmts[first..], &certs);
        }
        if let Op::Seg(seg) = &mut stmt.op
            && let Fold::Concat(_) = seg.fold
        {
            seg.body.results.push(seg.body.results[0]);
            stmt.results.push(b.tables.var(Type::SIZE.lift(&seg.sizes())));
        }
        stmt.op.bodies_mut().into_iter().for_each(|body| self.body(body, b.tables));
        b.stmts.extend(distribute(&stmt, b.tables).unwrap_or_else(|| vec![stmt]));
    }

    /// Builds statements that need preparing in turn.
    fn prepared(
        &mut self,
        b: &mut Builder,
        build: impl FnOnce(&mut Builder) -> Vec<Atom>,
    ) -> Vec<Atom> {
        let mut body = b.body(build);
        self.body(&mut body, b.tables);
        b.stmts.append(&mut body.stmts);
        body.results
    }

    /// Stores the body's results, in arrays with these rows.
    fn store(&mut self, b: &mut Builder, seg: &SegOp, rows: &[Type], written: &[Var]) -> Vec<Atom> {
        let mut types: Vec<Type> = rows.iter().map(|row| row.lift(&seg.sizes())).collect();
        types.extend(written.iter().map(|&array| b.tables.type_of(array)));
        let producer = SegOp { fold: Fold::None, ..seg.clone() };
        self.prepared(b, |b| atoms(&b.bind_all(types, Op::Seg(Box::new(producer)))))
    }

    fn fold(&mut self, b: &mut Builder, seg: &SegOp, results: &[Var]) -> Vec<Atom> {
        let (Axis { index, size }, count) = (seg.last_axis(), seg.total_count());
        let (mapped, written) = results[count..].split_at(seg.mapped().len());
        let post = if let Fold::Scan { post, .. } = &seg.fold { Some(post) } else { None };
        let rows: Vec<Type> = match post {
            Some(post) => post.params.iter().map(|&param| b.tables.type_of(param)).collect(),
            None => {
                let totals = results[..count].iter().map(|&total| b.tables.type_of(total));
                totals.chain(mapped.iter().map(|&array| b.tables.types[array].peel(1))).collect()
            }
        };
        let mut stored = self.store(b, seg, &rows, written);
        let mut operators = seg.fold.operators().to_vec();
        operators.iter_mut().for_each(|operator| self.body(&mut operator.lambda.body, b.tables));
        let Some(post) = post else {
            let totals = self.reduce(b, operators, &stored[..count], size);
            return [&totals, &stored[count..]].concat();
        };
        let mut totals = Vec::new();
        for operator in operators {
            let operands = &mut stored[totals.len()..][..operator.neutral.len()];
            let values = self.scan(b, operator, operands, size);
            totals.extend(&values[..operands.len()]);
            operands.copy_from_slice(&values[operands.len()..]);
        }
        let mapped = self.prepared(b, |b| {
            let body = b.body(|b| {
                let args = read_all(b, &stored[..rows.len()], &[index.into()]);
                b.apply(post, &args)
            });
            let mut renaming = Substitution::default();
            let own = renaming.rebind(index, b.tables);
            let map = SegOp::map(own, size, renaming.copy_body(&body, b.tables));
            let types: Vec<Type> = mapped.iter().map(|&array| b.tables.type_of(array)).collect();
            atoms(&b.bind_all(types, Op::Seg(Box::new(map))))
        });
        [&totals, &mapped, &stored[rows.len()..]].concat()
    }

    /// The totals, and then the scanned arrays.
    fn scan(
        &self,
        b: &mut Builder,
        operator: Operator,
        operands: &[Atom],
        size: Atom,
    ) -> Vec<Atom> {
        let left = operator.lambda.params[..operands.len()].iter();
        let types: Vec<PrimType> =
            left.filter(|&&param| self.is_active(param)).map(|&p| b.tables.element(p)).collect();
        let is_uniform = types.iter().all(|ty| *ty == types[0] && ty.is_numeric());
        let is_sum = componentwise(&operator) == Some(PrimOp::Add);
        if !is_sum && (types.len() > MAX_SCAN_COMPONENTS || !is_uniform) {
            return fold_in_loop(b, &operator, operands, size, true);
        }
        crate::array_folds::fold_scalars(b, &operator, operands, size, true)
    }

    fn reduce(
        &self,
        b: &mut Builder,
        operators: Vec<Operator>,
        operands: &[Atom],
        size: Atom,
    ) -> Vec<Atom> {
        let is_extremum = |operator: &Operator| {
            matches!(componentwise(operator), Some(PrimOp::Min | PrimOp::Max))
                && operator.neutral.len() == 1
                && self.is_active(operator.lambda.params[0])
        };
        let (mut plain, mut totals, mut rest) = (Vec::new(), Vec::new(), operands);
        let mut arrays = Vec::new();
        for operator in operators {
            let own =
                rest.split_off(..operator.neutral.len()).expect("an array for each component");
            if is_extremum(&operator) {
                totals.push(Some(extremum(b, &operator, own[0], size)));
            } else {
                totals.extend(own.iter().map(|_| None));
                arrays.extend(own);
                plain.push(operator);
            }
        }
        let mut folded = match plain[..] {
            [] => Vec::new().into_iter(),
            _ => fold(b, plain, size, false, |b, index| read_all(b, &arrays, &[index])).into_iter(),
        };
        totals.into_iter().filter_map(|total| total.or_else(|| folded.next())).collect()
    }

    /// Gives the results if the operation is replaced: by a map that stores what it would have
    /// written to the targets that do not just add, and an operation for each such write.
    fn targets(&mut self, b: &mut Builder, seg: &mut SegOp, results: &[Var]) -> Option<Vec<Atom>> {
        let written = target_results(seg, results);
        seg.body.walk(&mut |stmt| {
            if let Op::Call(_, args) = &stmt.op {
                self.context.check_call(args, b.tables, stmt.origin);
            }
        });
        for target in &mut seg.targets {
            if target.operator.as_ref().is_some_and(|operator| adds(operator, b.tables)) {
                scalarise_target(b, target, &mut seg.body);
            }
        }
        let position = seg.targets.iter().position(|target| {
            target.operator.as_ref().and_then(componentwise) != Some(PrimOp::Add)
        })?;
        let mut producer = seg.clone();
        let target = producer.targets.remove(position);
        let Some(sites) = hoist_writes(b, &mut producer.body, target.handle) else {
            let message = "reverse mode cannot follow writes to an accumulator from a loop or a map \
                           inside the stream, unless the accumulator adds";
            self.context.reject(b.tables, b.origin, message);
            return Some(results.iter().map(|&var| blank(b, b.tables.type_of(var))).collect());
        };
        let (kept, mut rows) = (seg.mapped().len(), Vec::new());
        rows.extend(results[..kept].iter().map(|&array| b.tables.types[array].peel(1)));
        for &rank in &sites {
            rows.extend(vec![Type::SIZE; rank]);
            rows.extend(target.arrays.iter().map(|&array| b.tables.types[array].peel(rank)));
        }
        let others = [&written[..position], &written[position + 1..]].concat().concat();
        let mut values = self.store(b, &producer, &rows, &others);
        let mut operands = values.drain(kept..rows.len()).collect::<Vec<_>>().into_iter();
        let mut arrays = atoms(&target.arrays);
        for rank in sites {
            let indices = operands.by_ref().take(rank).collect();
            let values = operands.by_ref().take(arrays.len()).collect();
            let stored = Stored { size: seg.last_axis().size, indices, values };
            arrays = self.write(b, &arrays, target.operator.as_ref(), &stored);
        }
        let at = kept + written[..position].concat().len();
        values.splice(at..at, arrays);
        Some(values)
    }

    fn write(
        &mut self,
        b: &mut Builder,
        arrays: &[Atom],
        operator: Option<&Operator>,
        stored: &Stored,
    ) -> Vec<Atom> {
        let rank = stored.indices.len();
        if let Some(operator) = operator {
            if let Some(lambda) = row_operator(&operator.lambda, b.tables) {
                return self.write_columns(b, arrays, operator, lambda, stored);
            }
            let has_rule = match componentwise(operator) {
                Some(PrimOp::Min | PrimOp::Max) => true,
                Some(PrimOp::Mul) => can_divide(self.context, operator),
                _ => false,
            };
            if !has_rule || arrays.iter().any(|&array| b.tables.shape(array).len() != rank) {
                return self.prepared(b, |b| write_in_loop(b, arrays, operator, stored));
            }
        }
        let operator = operator.map(|operator| Operator {
            lambda: Substitution::default().copy_lambda(&operator.lambda, b.tables),
            ..operator.clone()
        });
        let arrays: Vec<Var> = arrays.iter().map(|array| array.array()).collect();
        atoms(&scatter(b, &arrays, operator, &[stored.size], &mut |b, index| {
            (read_all(b, &stored.indices, index), read_all(b, &stored.values, index))
        }))
    }

    /// For an operator that maps over its operands: writes each element of each value.
    fn write_columns(
        &mut self,
        b: &mut Builder,
        arrays: &[Atom],
        operator: &Operator,
        lambda: Lambda,
        stored: &Stored,
    ) -> Vec<Atom> {
        let width = b.tables.shape(stored.values[0])[1];
        let size = b.mul(stored.size, width);
        let indices = b.tabulate(size, |b, flat| {
            let [row, column] =
                [PrimOp::Quot, PrimOp::Rem].map(|op| b.prim(op, PrimType::I64, &[flat, width]));
            [read_all(b, &stored.indices, &[row]), vec![column]].concat()
        });
        let flatten = |&array: &Atom| {
            let ty = b.tables.type_of(array).peel(2).lift(&[size]);
            b.bind(ty, Op::Reshape(array.array())).into()
        };
        let values = stored.values.iter().map(flatten).collect();
        let has_columns = b.lt(0, width);
        let blanks = |b: &mut Builder| {
            operator.neutral.iter().map(|&ne| blank(b, b.tables.type_of(ne).peel(1))).collect()
        };
        let neutral = when(b, has_columns, |b| read_all(b, &operator.neutral, &[0.into()]), blanks);
        let on_rows = Operator { lambda, neutral, commutative: true };
        self.write(b, arrays, Some(&on_rows), &Stored { size, indices: atoms(&indices), values })
    }
}

/// Whether it adds scalars, or arrays element by element.
fn adds(operator: &Operator, tables: &mut Tables) -> bool {
    match row_operator(&operator.lambda, tables) {
        Some(lambda) => adds(&Operator { lambda, ..operator.clone() }, tables),
        None => componentwise(operator) == Some(PrimOp::Add),
    }
}

/// Makes the body return the operands of its writes to the handle, with indices out of range for
/// one that is skipped. Gives each one's number of indices, or nothing if one is repeated.
fn hoist_writes(b: &mut Builder, body: &mut Body, handle: Var) -> Option<Vec<usize>> {
    let mut sites = Vec::new();
    for mut stmt in std::mem::take(&mut body.stmts) {
        if !stmt.free_vars(b.tables).contains(&handle) {
            body.stmts.push(stmt);
            continue;
        }
        match &mut stmt.op {
            Op::Write { indices, values, .. } => {
                sites.push(indices.len());
                body.results.extend(indices.iter().chain(&*values));
                continue;
            }
            Op::If(_, yes, no) => {
                for taken in [true, false] {
                    let (own, other) =
                        if taken { (&mut *yes, &mut *no) } else { (&mut *no, &mut *yes) };
                    let first = own.results.len();
                    sites.extend(hoist_writes(b, own, handle)?);
                    for &value in &own.results[first..] {
                        let skipped = b.body(|b| match b.tables.type_of(value) {
                            ty if ty == Type::SIZE => vec![(-1).into()],
                            ty => vec![blank(b, ty)],
                        });
                        other.stmts.extend(skipped.stmts);
                        other.results.extend(skipped.results);
                        stmt.results.push(like(b.tables, value));
                        body.results.push(stmt.results[stmt.results.len() - 1].into());
                    }
                }
            }
            _ => return None,
        }
        body.stmts.push(stmt);
    }
    Some(sites)
}

fn write_in_loop(
    b: &mut Builder,
    arrays: &[Atom],
    operator: &Operator,
    stored: &Stored,
) -> Vec<Atom> {
    let types: Vec<Type> = arrays.iter().map(|&array| b.tables.type_of(array)).collect();
    let shape = &types[0].shape()[..stored.indices.len()];
    let write_all = |b: &mut Builder| {
        let params: Vec<Var> = types.iter().map(|ty| b.tables.var(ty.clone())).collect();
        let counter = b.tables.var(Type::SIZE);
        let body = b.body(|b| {
            let place = read_all(b, &stored.indices, &[counter.into()]);
            // A skipped write stores the first element again, so that every trip is an update.
            let inside = b.in_bounds(&place, shape);
            let place: Vec<Atom> = place.iter().map(|&at| b.select(inside, at, 0.into())).collect();
            let old = read_all(b, &atoms(&params), &place);
            let combine = |b: &mut Builder| {
                let args = [old.clone(), read_all(b, &stored.values, &[counter.into()])].concat();
                b.apply(&operator.lambda, &args)
            };
            let new = when(b, inside, combine, |_| old.clone());
            let update = |((&array, value), ty): ((&Var, Atom), &Type)| {
                b.bind(ty.clone(), Op::Update { array, view: View::row(&place, ty.rank()), value })
                    .into()
            };
            params.iter().zip(new).zip(&types).map(update).collect()
        });
        let form = LoopForm::For { counter, bound: stored.size };
        let repeat = Loop { params, init: arrays.to_vec(), form, body };
        atoms(&b.bind_all(types.clone(), Op::Loop(Box::new(repeat))))
    };
    let has_bins = b.in_bounds(&vec![0.into(); shape.len()], shape);
    when(b, has_bins, write_all, |_| arrays.to_vec())
}

/// The minimum or maximum, with the derivative of the first element that equals it.
fn extremum(b: &mut Builder, own: &Operator, array: Atom, size: Atom) -> Atom {
    let nowhere = Atom::from(i64::MAX);
    let with_index = operator(b, vec![own.neutral[0], nowhere], true, |b, left, right| {
        let best = b.apply(&own.lambda, &[left[0], right[0]])[0];
        let [left, right] = [left, right].map(|side| {
            let is_best = b.eq(side[0], best);
            b.select(is_best, side[1], nowhere)
        });
        vec![best, b.min(left, right)]
    });
    let found = fold(b, vec![with_index], size, false, |b, at| vec![read(b, array, &[at]), at]);
    let exists = b.lt(found[1], size);
    let args = when(b, exists, |b| vec![read(b, array, &found[1..])], |_| own.neutral.clone());
    // The element is only read for its derivative, so the array need not be stored.
    let [param, result, adjoint] = [(); 3].map(|()| like(b.tables, found[0]));
    let returning = |value: Atom| Body { stmts: Vec::new(), results: vec![value] };
    let function = Lambda { params: vec![param], body: returning(found[0]) };
    let mode =
        Mode::Custom(Lambda { params: vec![result, adjoint], body: returning(adjoint.into()) });
    let derivative = Derivative { function, args, mode };
    b.bind(b.tables.type_of(found[0]), Op::Derivative(Box::new(derivative))).into()
}

/// A loop of about the `depth`th root of the trips, around a loop for the rest of the depth.
fn stripmine(b: &mut Builder, repeat: &Loop, depth: u8) -> Vec<Atom> {
    let LoopForm::For { counter, bound } = repeat.form else { unreachable!("it counts its trips") };
    let bound = b.convert(bound, PrimType::I64);
    let (trips, at_least_one) = (b.max(bound, 0), b.max(bound, 1));
    let real = b.convert(at_least_one, PrimType::F32);
    let exponent = Scalar::from_float(PrimType::F32, 1.0 - 1.0 / f64::from(depth));
    let root = b.prim(PrimOp::Pow, PrimType::F32, &[real, exponent.into()]);
    let root = b.convert(root, PrimType::I64);
    let strip = b.max(root, 1);
    let whole = b.prim(PrimOp::Quot, PrimType::I64, &[trips, strip]);
    let strips = b.add(whole, 1);
    b.attributes.stripmine = 0;
    count_up(b, repeat, strips, &repeat.init, |b, outer, state| {
        let start = b.mul(outer, strip);
        let left = b.sub(trips, start);
        let length = b.min(strip, left);
        b.attributes.stripmine = depth - 1;
        let last = count_up(b, repeat, length, state, |b, inner, state| {
            let trip = b.add(start, inner);
            let args = [state, &[b.convert(trip, b.tables.element(counter))]].concat();
            let params = [&repeat.params[..], &[counter]].concat();
            b.apply(&Lambda { params, body: repeat.body.clone() }, &args)
        });
        b.attributes.stripmine = 0;
        last
    })
}

/// A counting loop with the same kind of state as `model`.
fn count_up(
    b: &mut Builder,
    model: &Loop,
    bound: Atom,
    init: &[Atom],
    step: impl FnOnce(&mut Builder, Atom, &[Atom]) -> Vec<Atom>,
) -> Vec<Atom> {
    let [params, results]: [Vec<Var>; 2] = [(); 2].map(|()| {
        let mut renaming = Substitution::default();
        model.params.iter().map(|&param| renaming.rebind(param, b.tables)).collect()
    });
    let counter = b.tables.var(Type::SIZE);
    let body = b.body(|b| step(b, counter.into(), &atoms(&params)));
    let repeat = Loop { params, init: init.to_vec(), form: LoopForm::For { counter, bound }, body };
    b.push(results.clone(), Op::Loop(Box::new(repeat)), Vec::new());
    atoms(&results)
}
