//! Checks modules, types, sizes and consumption, and gives the typed program.
//!
//! Definitions are checked one at a time, in order, and each goes through three steps: `infer`
//! finds its types and sizes, `consume` checks its updates, and `emit` writes it as a
//! [`typed::Def`]. `modules` runs the body of a parametric module again at each application.

mod builtin;
mod checker;
mod consume;
mod definition;
mod emit;
mod entry;
mod exhaustive;
mod infer;
mod loader;
mod modules;
mod prune;
mod scope;
mod term;
pub mod typed;
mod types;

use std::io;
use std::path::Path;

use kenaz_base::{Diagnostic, Severity, Sources};

use crate::checker::Checker;

/// Checks the program at `path`, with all that it imports, and adds those files to `sources`.
///
/// There is a program exactly if no diagnostic is an error. The result is an `Err` only if `path`
/// itself cannot be read. The most deeply nested programs need a stack of 256 MB.
pub fn check(
    path: &Path,
    sources: &mut Sources,
    read: &mut dyn FnMut(&Path) -> io::Result<String>,
) -> io::Result<(Option<typed::Program>, Vec<Diagnostic>)> {
    let text = read(path)?;
    let (mut tables, mut scopes) = Default::default();
    let primitives = builtin::Primitives::declare(&mut tables, &mut scopes, sources);
    let mut checker = Checker {
        tables,
        scopes,
        loader: loader::Loader::new(sources, read),
        primitives,
        defs: Default::default(),
        entries: Vec::new(),
        diagnostics: Vec::new(),
        trusted: true,
        parameter_types: Vec::new(),
        outlines: Default::default(),
        holes: Vec::new(),
    };
    let checked = checker
        .declare_intrinsics()
        .and_then(|()| checker.load_prelude())
        .and_then(|()| checker.check_file(path, &text, modules::Place::Program));
    if let Err(failure) = checked {
        checker.report(failure);
    }
    let Checker { tables, defs, entries, diagnostics, .. } = checker;
    let is_sound = diagnostics.iter().all(|diagnostic| diagnostic.severity != Severity::Error);
    let program = is_sound.then(|| {
        let var_names = tables.vars.values().map(|var| var.name.to_string()).collect();
        prune::keep_reachable(typed::Program { defs, var_names, entries })
    });
    Ok((program, diagnostics))
}
