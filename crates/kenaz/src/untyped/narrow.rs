//! Shortens a map whose results are only ever cropped, since fusion joins maps of one size alone.
//!
//! In `x.map(f).zip(y)`, the map then has the size of the intersection, as its reader has.

use kenaz_ir::{Atom, Body, Fold, Op, Stmt, Tables, Var, VarSet, View};

struct Item {
    stmt: Stmt,
    free: VarSet,
    is_shortened: bool,
}

pub fn narrow(body: &mut Body, tables: &mut Tables) {
    // The statements that follow the present one, last first.
    let mut later: Vec<Item> = Vec::new();
    while let Some(mut stmt) = body.stmts.pop() {
        stmt.op.bodies_mut().into_iter().for_each(|inner| narrow(inner, tables));
        let is_returned = stmt.results.iter().any(|&var| body.results.contains(&var.into()));
        let place = if is_returned { None } else { shorten(&mut stmt, &later, tables) };
        let item = Item { free: stmt.free_vars(tables), stmt, is_shortened: place.is_some() };
        later.insert(place.unwrap_or(later.len()), item);
    }
    body.stmts = later.into_iter().rev().map(|item| item.stmt).collect();
}

/// Gives the map's new place: just before its first reader, where the new size is known.
fn shorten(stmt: &mut Stmt, later: &[Item], tables: &mut Tables) -> Option<usize> {
    let Stmt { op: Op::Seg(map), results, certs, .. } = stmt else { return None };
    if !matches!(map.fold, Fold::None) || !map.targets.is_empty() {
        return None;
    }
    let reads = |item: &Item| results.iter().any(|result| item.free.contains(result));
    let first = later.iter().rposition(reads)?;
    let size = rows_needed(&later[first], results, tables).filter(|&it| it != map.space[0].size)?;
    let mut readers = later.iter().filter(|item| reads(item));
    if !readers.all(|reader| rows_needed(reader, results, tables) == Some(size)) {
        return None;
    }
    map.space[0].size = size;
    certs.extend(&later[first].stmt.certs);
    results.iter().for_each(|&result| tables.types[result].shape_mut()[0] = size);
    Some(first + 1)
}

/// How many of the first rows of `arrays` a reader may see, if that is known.
fn rows_needed(reader: &Item, arrays: &[Var], tables: &Tables) -> Option<Atom> {
    let own_rows = || tables.shape(reader.stmt.results[0]).first().copied();
    match &reader.stmt.op {
        Op::Atom(_) => own_rows(),
        Op::View(_, view) if *view == View::row(&[], view.start.len()) => own_rows(),
        Op::Seg(map) if reader.is_shortened => {
            let (mut beyond, index) = (false, Atom::from(map.space[0].index));
            let mut visit = |atom: Atom| beyond |= arrays.iter().any(|&it| atom == it.into());
            reader.stmt.walk(&mut |stmt| match &stmt.op {
                Op::Index(_, at) if at[0] == index => {}
                Op::View(_, view)
                    if view.start[0] == index && view.steps.iter().all(|step| step.axis > 0) => {}
                op => {
                    op.for_each_operand(&mut visit);
                    op.bodies().iter().flat_map(|body| &body.results).for_each(|&it| visit(it));
                }
            });
            own_rows().filter(|_| !beyond)
        }
        _ => None,
    }
}
