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
mod session;
mod term;
pub mod typed;
mod types;

use std::io;
use std::path::Path;

use kenaz_base::{Diagnostic, Sources};

use crate::checker::Checker;
pub use crate::session::{Evaluation, Session};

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
    let mut checker = Checker::new(std::mem::take(sources), Box::new(read));
    if let Err(failure) = checker.check_file(path, &text, modules::Place::Program) {
        checker.report(failure);
    }
    let is_sound = !checker.has_errors();
    let Checker { tables, loader, defs, entries, diagnostics, .. } = checker;
    *sources = loader.sources;
    let program = is_sound.then(|| {
        let var_names = tables.vars.values().map(|var| var.name.to_string()).collect();
        prune::keep_reachable(typed::Program { defs, var_names, entries })
    });
    Ok((program, diagnostics))
}
