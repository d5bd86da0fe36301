//! Splits an operation in three: what a product needs, the product, and the rest.

use kenaz_ir::{Atom, Body, Builder, Lambda, Op, SegOp, Stmt, Substitution, Type, Var};

use super::find::{Product, find_product};
use crate::edit::{atoms, retain_flagged};

/// Takes every product out of the builder's last statement.
pub(super) fn split_last(builder: &mut Builder) {
    let mut rest = builder.stmts.pop().expect("there is a statement to split");
    while let Some(product) = find_product(&rest, builder.tables) {
        let Op::Seg(seg) = &mut rest.op else { break };
        split(builder, seg, product);
    }
    builder.stmts.push(rest);
}

fn split(builder: &mut Builder, seg: &mut SegOp, product: Product) {
    let Product { position, reduction, element, before, .. } = product;
    let (index, size) = (seg.last_axis().index, seg.last_axis().size);
    let mut flags = before.iter();
    let before: Vec<Stmt> =
        seg.body.stmts.extract_if(.., |_| flags.next() == Some(&true)).collect();
    let position = position - before.len();
    let mut reads = store_rows(builder, seg, before);

    let holder = &mut seg.body.stmts[position];
    let Op::Seg(inner) = &mut holder.op else { unreachable!("a product lies in a combinator") };
    let (column, totals) = (inner.last_axis(), inner.body.stmts[reduction].results.clone());
    let mut stmts = inner.body.stmts.clone();
    retain_flagged(&mut stmts, &element);
    let row = builder.body(|builder| {
        builder.stmts = reads.clone();
        let types = totals.iter().map(|&total| builder.tables.types[total].lift(&[column.size]));
        let types: Vec<Type> = types.collect();
        let map = SegOp::map(column.index, column.size, Body { stmts, results: atoms(&totals) });
        let rows = builder.bind_all(types, Op::Seg(Box::new(map)));
        builder.stmts.last_mut().expect("it was just bound").certs = holder.certs.clone();
        atoms(&rows)
    });
    let row = Lambda { params: vec![index], body: row };
    let matrices = builder.tabulate(size, |builder, index| builder.apply(&row, &[index]));

    let elements = read_as(builder, &totals, &matrices, &[index.into(), column.index.into()]);
    inner.body.stmts.splice(reduction..=reduction, elements);
    reads.append(&mut seg.body.stmts);
    seg.body.stmts = reads;
}

/// Runs the statements in a map of their own, which also does their writes. Gives statements that
/// bind their results again, by reading what it stored.
fn store_rows(builder: &mut Builder, seg: &mut SegOp, stmts: Vec<Stmt>) -> Vec<Stmt> {
    let axis = seg.last_axis();
    let bound: Vec<Var> = stmts.iter().flat_map(|stmt| &stmt.results).copied().collect();
    let mut map = SegOp::map(axis.index, axis.size, Body { stmts, results: atoms(&bound) });
    let free = map.body.free_vars(builder.tables);
    let mut written: Vec<_> =
        seg.targets.iter_mut().filter(|target| free.contains(&target.handle)).collect();
    map.targets = written.iter().map(|target| (**target).clone()).collect();

    let rows = bound.iter().map(|&var| builder.tables.types[var].lift(&[axis.size]));
    let types: Vec<Type> =
        rows.chain(map.target_arrays().map(|array| builder.tables.type_of(array))).collect();
    builder.bind_all(types, Op::Seg(Box::new(map)));
    let original = builder.stmts.pop().expect("it was just bound");
    let copy = Substitution::default().copy_stmt(&original, builder.tables);
    let (stored, changed) = copy.results.split_at(bound.len());
    let arrays = written.iter_mut().flat_map(|target| &mut target.arrays);
    arrays.zip(changed).for_each(|(array, &changed)| *array = changed);
    let reads = read_as(builder, &bound, stored, &[axis.index.into()]);
    builder.stmts.push(copy);
    reads
}

/// Statements that bind each variable to its array at these indices.
pub(super) fn read_as(
    builder: &mut Builder,
    vars: &[Var],
    arrays: &[Var],
    indices: &[Atom],
) -> Vec<Stmt> {
    let reads = builder
        .body(|builder| arrays.iter().map(|&array| builder.index(array, indices).into()).collect());
    reads
        .stmts
        .into_iter()
        .zip(vars)
        .map(|(read, &var)| Stmt { results: vec![var], ..read })
        .collect()
}
