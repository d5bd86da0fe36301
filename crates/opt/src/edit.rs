//! Changes to bodies that several passes make.

use kenaz_base::Scalar;
use kenaz_ir::{
    Atom, Body, Builder, Lambda, Op, Operator, Program, Stmt, Substitution, Tables, Type, Var,
    VarSet, View,
};

use crate::inspect::{can_speculate, within_row};

/// Visits the constants, as a body that returns all that they bind, and then each function's body.
pub(crate) fn for_each_body(program: &mut Program, mut visit: impl FnMut(&mut Body, &mut Tables)) {
    let stmts = std::mem::take(&mut program.constants);
    let results = stmts.iter().flat_map(|stmt| &stmt.results).map(|&var| var.into()).collect();
    let mut constants = Body { stmts, results };
    visit(&mut constants, &mut program.tables);
    program.constants = constants.stmts;
    for function in program.functions.values_mut() {
        visit(&mut function.body, &mut program.tables);
    }
}

/// A builder for statements that stand in for this one.
pub(crate) fn builder_at<'a>(stmt: &Stmt, tables: &'a mut Tables) -> Builder<'a> {
    Builder { attributes: stmt.attributes, ..Builder::new(tables, stmt.origin) }
}

pub(crate) fn add_certs(certs: &mut Vec<Var>, more: &[Var]) {
    for cert in more {
        if !certs.contains(cert) {
            certs.push(*cert);
        }
    }
}

/// Makes every statement that could go wrong wait for these certificates.
pub(crate) fn guard(stmts: &mut [Stmt], certs: &[Var]) {
    for stmt in stmts.iter_mut().filter(|stmt| !can_speculate(&stmt.op)) {
        add_certs(&mut stmt.certs, certs);
    }
}

/// Binds each variable to the value at its position.
pub(crate) fn define(builder: &mut Builder, vars: &[Var], values: &[Atom], certs: &[Var]) {
    for (&var, &value) in vars.iter().zip(values) {
        builder.push(vec![var], Op::Atom(value), certs.to_vec());
    }
}

/// A value of this type that nothing will read.
pub(crate) fn blank(builder: &mut Builder, ty: Type) -> Atom {
    match ty {
        Type::Scalar(ty) => Scalar::zero(ty).into(),
        ty => builder.bind(ty, Op::Scratch).into(),
    }
}

pub(crate) fn atoms(vars: &[Var]) -> Vec<Atom> {
    vars.iter().map(|&var| var.into()).collect()
}

/// Keeps the items whose flags are set.
pub(crate) fn retain_flagged<T>(items: &mut Vec<T>, flags: &[bool]) {
    let mut flags = flags.iter();
    items.retain(|_| flags.next() == Some(&true));
}

/// Flags the statements that `wanted` depends on, and adds what those use to it.
pub(crate) fn needed_by(stmts: &[Stmt], wanted: &mut VarSet, tables: &Tables) -> Vec<bool> {
    let mut needed = vec![false; stmts.len()];
    for (position, stmt) in stmts.iter().enumerate().rev() {
        if stmt.results.iter().any(|result| wanted.contains(result)) {
            needed[position] = true;
            wanted.extend(stmt.free_vars(tables));
        }
    }
    needed
}

/// Makes an `Index` or a `View` that stays within row `index` of its array read `row` instead.
pub(crate) fn read_from_row(op: &mut Op, index: Var, row: Atom) {
    match op {
        Op::Index(_, indices) if indices[..] == [index.into()] => *op = Op::Atom(row),
        Op::Index(_, indices) if indices[0] == index.into() => {
            *op = Op::Index(row.array(), indices[1..].to_vec());
        }
        Op::View(_, view) => {
            if let Some(view) = within_row(view, index) {
                *op = Op::View(row.array(), view);
            }
        }
        _ => {}
    }
}

/// A branch that binds all that the statements did, to blanks if the condition does not hold.
pub(crate) fn only_if(builder: &mut Builder, condition: Atom, stmts: Vec<Stmt>, certs: Vec<Var>) {
    let bound: Vec<Var> = stmts.iter().flat_map(|stmt| &stmt.results).copied().collect();
    let hoisted = Body { stmts, results: atoms(&bound) };
    let mut computed = Substitution::default().copy_body(&hoisted, builder.tables);
    let (mut results, mut values) = (Vec::new(), Vec::new());
    for (var, value) in bound.into_iter().zip(computed.results) {
        // Otherwise nothing has checked the sizes, so a blank has its own, which are zero.
        for (axis, size) in builder.tables.shape(value).to_vec().into_iter().enumerate() {
            if size.as_i64().is_none_or(|size| size < 0) {
                let own = builder.tables.var(Type::SIZE);
                builder.tables.types[var].shape_mut()[axis] = own.into();
                results.push(own);
                values.push(size);
            }
        }
        results.push(var);
        values.push(value);
    }
    computed.results = values;
    let blanks = builder.body(|builder| {
        let mut blank_for = |var: Var| {
            let mut ty = builder.tables.type_of(var);
            ty.shape_mut().iter_mut().for_each(|size| *size = size.as_i64().unwrap_or(0).into());
            blank(builder, ty)
        };
        results.iter().map(|&var| blank_for(var)).collect()
    });
    let branch = Op::If(condition, Box::new(computed), Box::new(blanks));
    builder.push(results, branch, certs);
}

/// Variables of the same types, whose sizes follow the earlier ones among them.
pub(crate) fn fresh_like(vars: &[Var], tables: &mut Tables) -> Vec<Var> {
    let mut renaming = Substitution::default();
    vars.iter().map(|&var| renaming.rebind(var, tables)).collect()
}

/// The indices in its array of a view's element.
pub(crate) fn place_in_view(builder: &mut Builder, view: &View, indices: &[Atom]) -> Vec<Atom> {
    let mut place = view.start.clone();
    for (step, &index) in view.steps.iter().zip(indices) {
        let distance = builder.mul(index, step.stride);
        place[step.axis] = builder.add(place[step.axis], distance);
    }
    place
}

/// A map for each size, one inside the other.
pub(crate) fn tabulate_nest(
    builder: &mut Builder,
    shape: &[Atom],
    element: &mut dyn FnMut(&mut Builder, &[Atom]) -> Vec<Atom>,
) -> Vec<Atom> {
    let Some((&size, rest)) = shape.split_first() else { return element(builder, &[]) };
    atoms(&builder.tabulate(size, |builder, index| {
        tabulate_nest(builder, rest, &mut |builder, inner| {
            element(builder, &[&[index], inner].concat())
        })
    }))
}

/// An operator on one `i64`, whose neutral element is 0.
pub(crate) fn on_sizes(b: &mut Builder, combine: fn(&mut Builder, Atom, Atom) -> Atom) -> Operator {
    let params = vec![b.tables.var(Type::SIZE), b.tables.var(Type::SIZE)];
    let body = b.body(|b| vec![combine(b, params[0].into(), params[1].into())]);
    Operator { lambda: Lambda { params, body }, neutral: vec![0.into()], commutative: true }
}
