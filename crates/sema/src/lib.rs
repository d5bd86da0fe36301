//! Checks modules, types, sizes and consumption, and gives the typed program.
//!
//! Definitions are checked one at a time, in order, and each goes through three steps: `infer`
//! finds its types and sizes, `consume` checks its updates, and `emit` writes it as a
//! [`typed::Def`]. `modules` runs the body of a parametric module again at each application.

mod attributes;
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
mod spelling;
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
    check_with_entries(path, &[], sources, read)
}

/// Like [`check`], and the definitions of these names are entry points too.
pub fn check_with_entries(
    path: &Path,
    entries: &[String],
    sources: &mut Sources,
    read: &mut dyn FnMut(&Path) -> io::Result<String>,
) -> io::Result<(Option<typed::Program>, Vec<Diagnostic>)> {
    let checker = run(path, entries, sources, read, false)?;
    let is_sound = !checker.has_errors();
    let Checker { tables, defs, entries, watched, diagnostics, .. } = checker;
    let program = is_sound.then(|| {
        let var_names = tables.vars.values().map(|var| var.name.to_string()).collect();
        prune::keep_reachable(typed::Program { defs, var_names, entries, watched })
    });
    Ok((program, diagnostics))
}

/// Gives the diagnostics of [`check`], and saves the work of making the program.
pub fn diagnose(
    path: &Path,
    sources: &mut Sources,
    read: &mut dyn FnMut(&Path) -> io::Result<String>,
) -> io::Result<Vec<Diagnostic>> {
    Ok(run(path, &[], sources, read, true)?.diagnostics)
}

fn run<'a>(
    path: &Path,
    entries: &[String],
    sources: &mut Sources,
    read: &'a mut dyn FnMut(&Path) -> io::Result<String>,
    types_only: bool,
) -> io::Result<Checker<'a>> {
    let text = read(path)?;
    let mut checker = Checker::new(std::mem::take(sources), Box::new(read));
    checker.types_only = types_only;
    checker.entry_names.extend_from_slice(entries);
    if let Err(failure) = checker.check_file(path, &text, modules::Place::Program) {
        checker.report(failure);
    }
    *sources = std::mem::take(&mut checker.loader.sources);
    Ok(checker)
}
