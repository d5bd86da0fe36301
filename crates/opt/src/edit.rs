//! Changes to bodies that several passes make.

use kenaz_base::Scalar;
use kenaz_ir::{Atom, Body, Builder, Op, Program, Stmt, Tables, Type, Var, VarSet};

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
