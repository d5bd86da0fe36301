//! Passes small arrays of constant size through loops and branches as their elements.
//!
//! The array is rebuilt as a literal on the other side, and the simplifier then reads through that.

use kenaz_ir::{Atom, Body, Builder, Loop, Op, Program, Stmt, Tables, Type, Var};

use crate::edit::{atoms, builder_at, define, for_each_body, guard};

const MAX_ELEMENTS: usize = 16;

/// The sizes of a small array type. A scalar has none.
fn small_shape(ty: &Type) -> Option<Vec<usize>> {
    let small = |size: &Atom| size.as_i64().filter(|size| (1..=MAX_ELEMENTS as i64).contains(size));
    let shape: Vec<usize> =
        ty.shape().iter().map(|size| Some(small(size)? as usize)).collect::<Option<_>>()?;
    let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
    (count <= MAX_ELEMENTS).then_some(shape)
}

/// Whether it is a scalar or a small array.
pub(crate) fn is_small(ty: &Type) -> bool {
    small_shape(ty).is_some()
}

/// New variables for the elements of a small type.
pub(crate) fn element_vars(ty: &Type, tables: &mut Tables) -> Vec<Var> {
    let count = small_shape(ty).map_or(0, |shape| shape.iter().product());
    (0..count).map(|_| tables.var(Type::Scalar(ty.element()))).collect()
}

/// The elements, in row-major order, of a value of a small type.
pub(crate) fn elements(builder: &mut Builder, value: Atom, ty: &Type) -> Vec<Atom> {
    let Some(rows) = ty.shape().first().and_then(|size| size.as_i64()) else { return vec![value] };
    let row_elements = |row: i64| {
        let row = builder.index(value.array(), &[row.into()]);
        elements(builder, row.into(), &ty.peel(1))
    };
    (0..rows).flat_map(row_elements).collect()
}

/// A value of a small type, made of the next elements.
pub(crate) fn assemble(
    builder: &mut Builder,
    ty: &Type,
    elements: &mut impl Iterator<Item = Atom>,
) -> Atom {
    let Some(rows) = ty.shape().first().and_then(|size| size.as_i64()) else {
        return elements.next().expect("there is a scalar for each element");
    };
    let rows = (0..rows).map(|_| assemble(builder, &ty.peel(1), elements)).collect();
    builder.bind(ty.clone(), Op::Literal(rows)).into()
}

/// Says whether it found any.
pub(crate) fn split_small_arrays(program: &mut Program) -> bool {
    let mut changed = false;
    for_each_body(program, |body, tables| changed |= split_within(body, tables));
    changed
}

fn split_within(body: &mut Body, tables: &mut Tables) -> bool {
    let mut changed = false;
    for mut stmt in std::mem::take(&mut body.stmts) {
        stmt.op.bodies_mut().into_iter().for_each(|inner| changed |= split_within(inner, tables));
        let chosen = choose(&stmt, tables);
        if chosen.iter().all(Option::is_none) {
            body.stmts.push(stmt);
        } else {
            changed = true;
            body.stmts.extend(split(stmt, &chosen, tables));
        }
    }
    changed
}

/// The type of each result that is small, and that a body builds element by element.
fn choose(stmt: &Stmt, tables: &Tables) -> Vec<Option<Type>> {
    if !matches!(stmt.op, Op::If(..) | Op::Loop(_)) {
        return Vec::new();
    }
    let builds = |body: &Body, position: usize| {
        body.stmts.iter().rev().any(|stmt| {
            let by_element = match &stmt.op {
                Op::Literal(_) => true,
                Op::Update { view, .. } => {
                    view.start.iter().all(|index| index.as_const().is_some())
                }
                _ => false,
            };
            by_element && body.results[position] == stmt.results[0].into()
        })
    };
    let chosen = stmt.results.iter().enumerate().map(|(position, &result)| {
        let ty = &tables.types[result];
        let built = || stmt.op.bodies().into_iter().any(|body| builds(body, position));
        (ty.is_array() && is_small(ty) && built()).then(|| ty.clone())
    });
    chosen.collect()
}

fn split(mut stmt: Stmt, chosen: &[Option<Type>], tables: &mut Tables) -> Vec<Stmt> {
    let mut builder = builder_at(&stmt, tables);
    for body in stmt.op.bodies_mut() {
        body.results = take_apart(&mut builder, &body.results, chosen);
        body.stmts.append(&mut builder.stmts);
    }
    if let Op::Loop(repeat) = &mut stmt.op {
        let Loop { params, init, body, .. } = &mut **repeat;
        *params = rebuild(&mut builder, params, chosen);
        body.stmts.splice(0..0, builder.stmts.drain(..));
        *init = take_apart(&mut builder, init, chosen);
        guard(&mut builder.stmts, &stmt.certs);
    }
    let position = builder.stmts.len();
    stmt.results = rebuild(&mut builder, &stmt.results, chosen);
    builder.stmts.insert(position, stmt);
    builder.stmts
}

fn take_apart(builder: &mut Builder, values: &[Atom], chosen: &[Option<Type>]) -> Vec<Atom> {
    let parts = values.iter().zip(chosen).flat_map(|(&value, ty)| match ty {
        Some(ty) => elements(builder, value, ty),
        None => vec![value],
    });
    parts.collect()
}

/// Gives the variables with elements in the place of the chosen ones, and binds those to literals.
fn rebuild(builder: &mut Builder, vars: &[Var], chosen: &[Option<Type>]) -> Vec<Var> {
    let parts = vars.iter().zip(chosen).flat_map(|(&var, ty)| {
        let Some(ty) = ty else { return vec![var] };
        let scalars = element_vars(ty, builder.tables);
        let literal = assemble(builder, ty, &mut atoms(&scalars).into_iter());
        define(builder, &[var], &[literal], &[]);
        scalars
    });
    parts.collect()
}
