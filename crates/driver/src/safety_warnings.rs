//! The warnings that `#[warn(safety_checks)]` asks for.

use std::collections::BTreeSet;

use kenaz_base::{Diagnostic, Span};
use kenaz_ir::{Op, Program};

/// One for each check of the optimised program that was reached through a watched expression.
pub(crate) fn safety_warnings(program: &Program, watched: &[Span]) -> Vec<Diagnostic> {
    let mut found = BTreeSet::new();
    let bodies = program.functions.values().flat_map(|function| &function.body.stmts);
    for stmt in program.constants.iter().chain(bodies).filter(|_| !watched.is_empty()) {
        stmt.walk(&mut |stmt| {
            let frames = || program.tables.frames(stmt.origin);
            let holds = |outer: &&Span| {
                frames().any(|at| {
                    at.file == outer.file && outer.start <= at.start && at.end <= outer.end
                })
            };
            if let Op::Assert(_) = stmt.op {
                found.extend(frames().next().zip(watched.iter().find(holds).copied()));
            }
        });
    }
    let warning = |(check, outer): (Span, Span)| {
        Diagnostic::warning(check, "Safety check required at run time")
            .label(Span { end: outer.start, ..outer }, "asked for here")
    };
    found.into_iter().map(warning).collect()
}
