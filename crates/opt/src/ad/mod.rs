//! Expands derivatives into ordinary code, the innermost first.

mod activity;
mod build;
mod forward;
mod functions;
mod recursion;
mod reverse;

use kenaz_base::Diagnostic;
use kenaz_ir::{Atom, Body, Derivative, FunctionId, Mode, Op, Program, Stmt, Tables, callees};
use rustc_hash::FxHashSet;

use crate::array_folds::expand_fold;
use crate::edit::{builder_at, define, for_each_body, guard};
use crate::inspect::is_array;
use crate::{Target, simplify};
use functions::Context;

pub fn expand_derivatives(program: &mut Program, target: Target) -> Result<(), Diagnostic> {
    if !has_derivatives(program) {
        return Ok(());
    }
    for_each_body(program, scalarise_folds);
    simplify(program);
    while let Some(first) = find(program, differentiates) {
        let unexpanded = differentiating_functions(program);
        let is_innermost = |stmt: &Stmt| {
            let mut waits = |inner: &Stmt| match inner.op {
                Op::Call(callee, _) => unexpanded.contains(&callee),
                _ => differentiates(inner),
            };
            differentiates(stmt) && !stmt.op.bodies().into_iter().any(|body| body.any(&mut waits))
        };
        if find(program, is_innermost).is_none() {
            let message = "a function cannot differentiate a recursive call of itself";
            return Err(build::error(&program.tables, first.origin, message));
        }
        let is_last = find(program, |stmt| differentiates(stmt) && !is_innermost(stmt)).is_none();
        let mut context = Context::new(program, target, is_last);
        for_each_body(program, |body, tables| {
            replace(body, tables, &mut |stmt, tables| {
                is_innermost(stmt).then(|| expand(stmt, &mut context, tables))
            });
        });
        context.finish(program)?;
        if !is_last {
            simplify(program);
        }
    }
    for_each_body(program, drop_custom_rules);
    // The derivatives of functions that were large, or only called themselves last, may be neither.
    crate::inline(program);
    simplify(program);
    Ok(())
}

pub(crate) fn has_derivatives(program: &Program) -> bool {
    find(program, |stmt| matches!(stmt.op, Op::Derivative(_))).is_some()
}

/// The first statement, at any depth, that passes the test.
fn find(program: &Program, test: impl Fn(&Stmt) -> bool) -> Option<&Stmt> {
    let bodies = program.functions.values().flat_map(|function| &function.body.stmts);
    program.constants.iter().chain(bodies).find_map(|outer| {
        let mut found = None;
        outer.walk(&mut |stmt| found = found.or(test(stmt).then_some(stmt)));
        found
    })
}

fn differentiates(stmt: &Stmt) -> bool {
    matches!(&stmt.op, Op::Derivative(derivative) if !matches!(derivative.mode, Mode::Custom(_)))
}

/// Those that differentiate, or call one that does.
fn differentiating_functions(program: &Program) -> FxHashSet<FunctionId> {
    let mut found = FxHashSet::default();
    let mut count = usize::MAX;
    while std::mem::replace(&mut count, found.len()) != found.len() {
        for (&id, function) in &program.functions {
            let calls = callees(&function.body.stmts).iter().any(|callee| found.contains(callee));
            if calls || function.body.any(&mut differentiates) {
                found.insert(id);
            }
        }
    }
    found
}

/// Replaces statements at any depth, and then looks at their replacements in turn.
fn replace(
    body: &mut Body,
    tables: &mut Tables,
    rewrite: &mut impl FnMut(&Stmt, &mut Tables) -> Option<Vec<Stmt>>,
) {
    let mut remaining = std::mem::take(&mut body.stmts);
    remaining.reverse();
    while let Some(mut stmt) = remaining.pop() {
        if let Some(mut replacement) = rewrite(&stmt, tables) {
            guard(&mut replacement, &stmt.certs);
            remaining.extend(replacement.into_iter().rev());
        } else {
            stmt.op.bodies_mut().into_iter().for_each(|inner| replace(inner, tables, rewrite));
            body.stmts.push(stmt);
        }
    }
}

/// The rules for folds know only scalar operators.
fn scalarise_folds(body: &mut Body, tables: &mut Tables) {
    replace(body, tables, &mut |stmt, tables| {
        let Op::Seg(seg) = &stmt.op else { return None };
        seg.fold.neutral().into_iter().find(|&neutral| is_array(neutral, tables))?;
        let mut builder = builder_at(stmt, tables);
        let values = expand_fold(&mut builder, seg, &stmt.results);
        define(&mut builder, &stmt.results, &values, &[]);
        Some(builder.stmts)
    });
}

fn drop_custom_rules(body: &mut Body, tables: &mut Tables) {
    replace(body, tables, &mut |stmt, tables| {
        let Op::Derivative(derivative) = &stmt.op else { return None };
        let mut builder = builder_at(stmt, tables);
        let values = builder.apply(&derivative.function, &derivative.args);
        define(&mut builder, &stmt.results, &values, &[]);
        Some(builder.stmts)
    });
}

fn expand(stmt: &Stmt, context: &mut Context, tables: &mut Tables) -> Vec<Stmt> {
    let Op::Derivative(derivative) = &stmt.op else { unreachable!("only derivatives expand") };
    let Derivative { function, args, mode } = &**derivative;
    let mut builder = builder_at(stmt, tables);
    let given = |seeds: &[Atom]| -> Vec<Option<Atom>> {
        let is_zero = |seed: Atom| seed.as_const().is_some_and(|value| value.bits() == 0);
        seeds.iter().map(|&seed| (!is_zero(seed)).then_some(seed)).collect()
    };
    let (values, derived) = match mode {
        Mode::Forward(seeds) => forward::jvp(&mut builder, context, function, args, &given(seeds)),
        Mode::Reverse(seeds) => {
            let wanted = vec![true; args.len()];
            reverse::vjp(&mut builder, context, function, args, &wanted, &given(seeds))
        }
        Mode::Custom(_) => unreachable!("a custom rule stays until the end"),
    };
    define(&mut builder, &stmt.results, &[values, derived].concat(), &[]);
    builder.stmts
}
