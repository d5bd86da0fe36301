//! The commands that are named for a back end.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use kenaz_driver::{Backend, Error, Options};

use crate::arguments::Source;
use crate::{load, warn};

#[derive(Args)]
pub struct Compile {
    #[command(flatten)]
    pub source: Source,
    /// Where to put the executable [default: FILE without its extension]
    #[arg(short)]
    pub output: Option<PathBuf>,
    /// Keep the checks that #[unsafe] would omit
    #[arg(long)]
    pub safe: bool,
}

pub fn compile(request: &Compile, backend: Backend) -> Result<ExitCode, Error> {
    let Compile { source, output, safe } = request;
    let program = load(source)?;
    let output = output.clone().unwrap_or_else(|| source.file.with_extension(""));
    check_output(&output, &source.file)?;
    let compiled = program.compile(Options { backend, safe: *safe })?;
    warn(source, compiled.warnings())?;
    compiled.write_executable(&output)?;
    Ok(ExitCode::SUCCESS)
}

/// Says what is wrong with a path to write to, before the work is done.
pub fn check_output(output: &Path, source: &Path) -> Result<(), Error> {
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty());
    let why = if output.canonicalize().is_ok_and(|path| source.canonicalize().ok() == Some(path)) {
        "it is the program's source"
    } else if output.is_dir() {
        "it is a folder"
    } else if folder.is_some_and(|folder| !folder.is_dir()) {
        "its folder does not exist"
    } else {
        return Ok(());
    };
    Err(Error::Input(format!("Cannot write {}: {why}. Choose a path with -o.", output.display())))
}
