//! Leaves only folds whose operands are scalars.
//!
//! An operator that maps over its operands is interchanged with its fold, which gives a map of
//! folds, and in a target it becomes a map of writes. A small array is folded as a tuple of its
//! elements. Any other fold over arrays becomes a loop.

use kenaz_ir::{
    Atom, Axis, Body, Builder, Fold, Lambda, Loop, LoopForm, Op, Operator, Program, SegOp, Stmt,
    Substitution, Tables, Target, Type, Var, View,
};

use crate::edit::{atoms, blank, builder_at, define, for_each_body, guard, read_from_row};
use crate::inspect::is_array;
use crate::small_arrays::{assemble, element_vars, elements, is_small};

/// It also expands each `flatmap`, but for those that call a function.
pub fn remove_array_folds(program: &mut Program) {
    for_each_body(program, rewrite);
}

fn rewrite(body: &mut Body, tables: &mut Tables) {
    let mut remaining = std::mem::take(&mut body.stmts);
    remaining.reverse();
    while let Some(mut stmt) = remaining.pop() {
        let mut builder = builder_at(&stmt, tables);
        if let Op::Seg(seg) = &mut stmt.op {
            let has_arrays = seg.fold.neutral().into_iter().any(|ne| is_array(ne, builder.tables));
            if has_arrays || matches!(seg.fold, Fold::Concat(_)) && !crate::concat::has_call(seg) {
                let values = if has_arrays {
                    expand_fold(&mut builder, seg, &stmt.results)
                } else {
                    crate::concat::expand(&mut builder, seg, &stmt.results, false)
                };
                define(&mut builder, &stmt.results, &values, &[]);
                guard(&mut builder.stmts, &stmt.certs);
                remaining.extend(builder.stmts.into_iter().rev());
                continue;
            }
            for target in &mut seg.targets {
                scalarise_target(&mut builder, target, &mut seg.body);
            }
            guard(&mut builder.stmts, &stmt.certs);
        }
        body.stmts.append(&mut builder.stmts);
        stmt.op.bodies_mut().into_iter().for_each(|inner| rewrite(inner, tables));
        body.stmts.push(stmt);
    }
}

/// The operator on rows, if this one only maps it over its operands.
pub(crate) fn row_operator(lambda: &Lambda, tables: &mut Tables) -> Option<Lambda> {
    let [Stmt { op: Op::Seg(map), results, .. }] = &lambda.body.stmts[..] else { return None };
    let is_map = matches!(map.fold, Fold::None) && map.targets.is_empty();
    if !is_map || !lambda.params.iter().all(|&param| is_array(param, tables)) {
        return None;
    }
    let index = map.last_axis().index;
    let mut body = Substitution::default().copy_body(&map.body, tables);
    let row_of = |result: &Atom| results.iter().position(|&array| *result == array.into());
    let rows = lambda.body.results.iter().map(|result| row_of(result).map(|at| body.results[at]));
    body.results = rows.collect::<Option<_>>()?;
    let params: Vec<Var> =
        lambda.params.iter().map(|&param| tables.var(tables.types[param].peel(1))).collect();
    let mut renaming = Substitution::default();
    body.walk_mut(&mut |stmt| {
        let (Op::Index(array, _) | Op::View(array, _)) = stmt.op else { return };
        let Some(at) = lambda.params.iter().position(|&param| param == array) else { return };
        read_from_row(&mut stmt.op, index, params[at].into());
    });
    // A whole row is the parameter itself, so that the operator on rows can be recognised in turn.
    body.stmts.retain(|stmt| match &stmt.op {
        Op::View(row, view)
            if params.contains(row)
                && stmt.certs.is_empty()
                && *view == View::row(&[], view.start.len())
                && tables.shape(*row) == tables.shape(stmt.results[0]) =>
        {
            renaming.insert(stmt.results[0], *row);
            false
        }
        _ => true,
    });
    renaming.apply(&mut body, tables);
    let free = body.free_vars(tables);
    let closed = !free.contains(&index) && lambda.params.iter().all(|param| !free.contains(param));
    closed.then_some(Lambda { params, body })
}

pub(crate) fn read_all(builder: &mut Builder, arrays: &[Atom], indices: &[Atom]) -> Vec<Atom> {
    arrays.iter().map(|array| builder.index(array.array(), indices).into()).collect()
}

/// Stores the operands, folds them, and then runs what follows a scan.
pub(crate) fn expand_fold(builder: &mut Builder, seg: &SegOp, results: &[Var]) -> Vec<Atom> {
    let Axis { index, size } = seg.last_axis();
    let neutral = seg.fold.neutral();
    let post = if let Fold::Scan { post, .. } = &seg.fold { Some(post) } else { None };
    // The rows' own types may name sizes that are bound inside the body.
    let rows: Vec<Type> = match post {
        Some(post) => post.params.iter().map(|&param| builder.tables.type_of(param)).collect(),
        None => {
            let totals = neutral.iter().map(|&neutral| builder.tables.type_of(neutral));
            let mapped = &results[neutral.len()..][..seg.mapped().len()];
            totals.chain(mapped.iter().map(|&array| builder.tables.types[array].peel(1))).collect()
        }
    };
    let mut types: Vec<Type> = rows.iter().map(|row| row.lift(&[size])).collect();
    types.extend(seg.target_arrays().map(|array| builder.tables.type_of(array)));
    let producer = SegOp { fold: Fold::None, ..seg.clone() };
    let mut stored = atoms(&builder.bind_all(types, Op::Seg(Box::new(producer))));
    let written = stored.split_off(rows.len());

    let mut values = Vec::new();
    for operator in seg.fold.operators() {
        let operands = &mut stored[values.len()..][..operator.neutral.len()];
        let (totals, scanned) = fold_arrays(builder, operator, operands, size, post.is_some());
        values.extend(totals);
        operands[..scanned.len()].copy_from_slice(&scanned);
    }
    if let Some(post) = post {
        let own_index = builder.tables.var(Type::SIZE);
        let body = builder.body(|builder| {
            let args = [read_all(builder, &stored, &[own_index.into()]), vec![own_index.into()]];
            let params = [&post.params[..], &[index]].concat();
            builder.apply(&Lambda { params, body: post.body.clone() }, &args.concat())
        });
        let mapped = &results[values.len()..][..body.results.len()];
        let types: Vec<Type> = mapped.iter().map(|&array| builder.tables.type_of(array)).collect();
        let map = Op::Seg(Box::new(SegOp::map(own_index, size, body)));
        values.extend(atoms(&builder.bind_all(types, map)));
    } else {
        values.extend(&stored[values.len()..]);
    }
    [values, written].concat()
}

/// The totals of an operator over stored operands, and for a scan the scanned arrays.
fn fold_arrays(
    builder: &mut Builder,
    operator: &Operator,
    operands: &[Atom],
    size: Atom,
    is_scan: bool,
) -> (Vec<Atom>, Vec<Atom>) {
    let count = operands.len();
    let mut values = if !operator.neutral.iter().any(|&neutral| is_array(neutral, builder.tables)) {
        fold_scalars(builder, operator, operands, size, is_scan)
    } else if operator.neutral.iter().all(|&neutral| is_small(&builder.tables.type_of(neutral))) {
        fold_elements(builder, operator, operands, size, is_scan)
    } else if let Some(lambda) = row_operator(&operator.lambda, builder.tables) {
        let columns: Vec<Atom> = operands.iter().map(|&array| transpose(builder, array)).collect();
        let width = builder.tables.shape(operator.neutral[0])[0];
        let folded = builder.tabulate(width, |builder, column| {
            let neutral = read_all(builder, &operator.neutral, &[column]);
            let operands = read_all(builder, &columns, &[column]);
            let operator = Operator { lambda, neutral, commutative: operator.commutative };
            let (totals, scanned) = fold_arrays(builder, &operator, &operands, size, is_scan);
            [totals, scanned].concat()
        });
        let mut values = atoms(&folded);
        values[count..].iter_mut().for_each(|scanned| *scanned = transpose(builder, *scanned));
        values
    } else {
        fold_in_loop(builder, operator, operands, size, is_scan)
    };
    let scanned = values.split_off(count);
    (values, scanned)
}

pub(crate) fn transpose(builder: &mut Builder, array: Atom) -> Atom {
    let mut ty = builder.tables.type_of(array);
    let mut order: Vec<usize> = (0..ty.rank()).collect();
    ty.shape_mut().swap(0, 1);
    order.swap(0, 1);
    builder.bind(ty, Op::View(array.array(), View::permutation(&order))).into()
}

/// The types of the totals, and then of any scanned arrays.
fn fold_types(tables: &Tables, neutral: &[Atom], size: Atom, is_scan: bool) -> Vec<Type> {
    let totals = neutral.iter().map(|&neutral| tables.type_of(neutral));
    totals.clone().chain(totals.filter(|_| is_scan).map(|ty| ty.lift(&[size]))).collect()
}

pub(crate) fn fold_scalars(
    builder: &mut Builder,
    operator: &Operator,
    operands: &[Atom],
    size: Atom,
    is_scan: bool,
) -> Vec<Atom> {
    let types = fold_types(builder.tables, &operator.neutral, size, is_scan);
    let index = builder.tables.var(Type::SIZE);
    let body = builder.body(|builder| read_all(builder, operands, &[index.into()]));
    let lambda = Substitution::default().copy_lambda(&operator.lambda, builder.tables);
    let operators = vec![Operator { lambda, ..operator.clone() }];
    let fold = if is_scan {
        let params: Vec<Var> =
            types[..operands.len()].iter().map(|ty| builder.tables.var(ty.clone())).collect();
        let body = Body { stmts: Vec::new(), results: atoms(&params) };
        Fold::Scan { operators, post: Lambda { params, body } }
    } else {
        Fold::Reduce { operators, finish: Lambda::default() }
    };
    let seg = SegOp { fold, ..SegOp::map(index, size, body) };
    atoms(&builder.bind_all(types, Op::Seg(Box::new(seg))))
}

/// Folds small arrays as tuples of their elements.
fn fold_elements(
    builder: &mut Builder,
    operator: &Operator,
    operands: &[Atom],
    size: Atom,
    is_scan: bool,
) -> Vec<Atom> {
    let types = fold_types(builder.tables, &operator.neutral, size, false);
    let take_apart = |builder: &mut Builder, values: &[Atom]| -> Vec<Atom> {
        values.iter().zip(&types).flat_map(|(&value, ty)| elements(builder, value, ty)).collect()
    };
    let put_together = |builder: &mut Builder, scalars: &[Atom]| -> Vec<Atom> {
        let mut scalars = scalars.iter().copied();
        types.iter().map(|ty| assemble(builder, ty, &mut scalars)).collect()
    };
    let both_sides = types.iter().chain(&types);
    let params: Vec<Var> = both_sides.flat_map(|ty| element_vars(ty, builder.tables)).collect();
    let count = params.len() / 2;
    let body = builder.body(|builder| {
        let args = params.chunks(count).flat_map(|side| put_together(builder, &atoms(side)));
        let args: Vec<Atom> = args.collect();
        let results = builder.apply(&operator.lambda, &args);
        take_apart(builder, &results)
    });
    let neutral = take_apart(builder, &operator.neutral);
    let on_elements = Operator { lambda: Lambda { params, body }, neutral, ..*operator };
    let columns = builder.tabulate(size, |builder, index| {
        let rows = read_all(builder, operands, &[index]);
        take_apart(builder, &rows)
    });
    let folded = fold_scalars(builder, &on_elements, &atoms(&columns), size, is_scan);
    let mut values = put_together(builder, &folded[..count]);
    if is_scan {
        values.extend(atoms(&builder.tabulate(size, |builder, index| {
            let scanned = read_all(builder, &folded[count..], &[index]);
            put_together(builder, &scanned)
        })));
    }
    values
}

pub(crate) fn fold_in_loop(
    builder: &mut Builder,
    operator: &Operator,
    operands: &[Atom],
    size: Atom,
    is_scan: bool,
) -> Vec<Atom> {
    let types = fold_types(builder.tables, &operator.neutral, size, is_scan);
    let params: Vec<Var> = types.iter().map(|ty| builder.tables.var(ty.clone())).collect();
    let (totals, outputs) = params.split_at(operands.len());
    let mut init = operator.neutral.clone();
    init.extend(types[totals.len()..].iter().map(|ty| blank(builder, ty.clone())));
    let counter = builder.tables.var(Type::SIZE);
    let body = builder.body(|builder| {
        let args = [atoms(totals), read_all(builder, operands, &[counter.into()])].concat();
        let totals = builder.apply(&operator.lambda, &args);
        let stored = outputs.iter().zip(&totals);
        let stored = stored.map(|(&array, &total)| set_row(builder, array, counter.into(), total));
        totals.iter().copied().chain(stored).collect()
    });
    let repeat = Loop { params, init, form: LoopForm::For { counter, bound: size }, body };
    atoms(&builder.bind_all(types, Op::Loop(Box::new(repeat))))
}

pub(crate) fn set_row(builder: &mut Builder, array: Var, index: Atom, value: Atom) -> Atom {
    let ty = builder.tables.type_of(array);
    let view = View::row(&[index], ty.rank());
    builder.bind(ty, Op::Update { array, view, value }).into()
}

/// Gives the target a scalar operator, if its own is a nest of maps of one.
pub(crate) fn scalarise_target(builder: &mut Builder, target: &mut Target, body: &mut Body) {
    let Some(operator) = &mut target.operator else { return };
    let shape = operator.neutral.first().map_or(&[][..], |&ne| builder.tables.shape(ne)).to_vec();
    let handle = target.handle;
    if shape.is_empty() {
        return;
    }
    let peeled = shape
        .iter()
        .try_fold(operator.lambda.clone(), |lambda, _| row_operator(&lambda, builder.tables));
    let is_scalar = |lambda: &Lambda| !lambda.params.iter().any(|&p| is_array(p, builder.tables));
    let Some(lambda) = peeled.filter(is_scalar) else { return };

    // An operator has only one neutral element, so any element of the arrays will do.
    let corner = vec![0.into(); shape.len()];
    let has_elements = builder.in_bounds(&corner, &shape);
    let types: Vec<Type> = lambda.body.results.iter().map(|&r| builder.tables.type_of(r)).collect();
    let first = builder.body(|builder| read_all(builder, &operator.neutral, &corner));
    let none = builder.body(|builder| types.iter().map(|ty| blank(builder, ty.clone())).collect());
    let neutral = builder.bind_all(types, Op::If(has_elements, Box::new(first), Box::new(none)));
    (operator.lambda, operator.neutral) = (lambda, atoms(&neutral));

    body.walk_mut(&mut |stmt| {
        if let Op::Write { handle: written, indices, values } = &stmt.op
            && *written == handle
            && is_array(values[0], builder.tables)
        {
            let mut inner = builder_at(stmt, builder.tables);
            inner.tabulate(inner.tables.shape(values[0])[0], |inner, index| {
                let (indices, values) =
                    ([indices, &[index][..]].concat(), read_all(inner, values, &[index]));
                inner.push(Vec::new(), Op::Write { handle, indices, values }, Vec::new());
                Vec::new()
            });
            stmt.op = inner.stmts.remove(0).op;
        }
    });
}
