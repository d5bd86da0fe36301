//! From a program to a running server, by the options that the commands share.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::{Args, ValueEnum};
use kenaz_driver::{Backend, Build, Error, Files, Options, Program, Warnings};
use tempfile::TempDir;

use crate::files;
use crate::server::{Executable, Protocol};
use crate::terminal::list;

#[derive(Clone, Copy, ValueEnum)]
pub enum BackendName {
    C,
    Multicore,
    Cuda,
    Hip,
    Opencl,
}

impl From<BackendName> for Backend {
    fn from(name: BackendName) -> Backend {
        match name {
            BackendName::C => Backend::C,
            BackendName::Multicore => Backend::Multicore,
            BackendName::Cuda => Backend::Cuda,
            BackendName::Hip => Backend::Hip,
            BackendName::Opencl => Backend::OpenCl,
        }
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Compiling and running")]
pub(crate) struct Toolchain {
    /// What to compile for
    #[arg(long, default_value = "c")]
    pub backend: String,
    /// Compile with another compiler, such as Futhark's own
    #[arg(long, value_name = "PROGRAM")]
    pub futhark: Option<PathBuf>,
    /// An option for the compiler, such as --safe
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    pass_compiler_option: Vec<String>,
    /// An option for the compiled program, such as --num-threads=2
    #[arg(long, short, value_name = "OPTION", allow_hyphen_values = true)]
    pass_option: Vec<OsString>,
    /// Start each compiled program as the first argument of this one
    #[arg(long, value_name = "PROGRAM")]
    runner: Option<OsString>,
    /// Keep the GPU kernels of FILE in FILE.EXTENSION
    #[arg(long, value_name = "EXTENSION")]
    cache_extension: Option<String>,
    /// The tuning parameters of FILE are in FILE.EXTENSION
    #[arg(long, value_name = "EXTENSION", default_value = "tuning")]
    pub tuning: String,
    /// Read no tuning file
    #[arg(long)]
    pub no_tuning: bool,
}

impl Toolchain {
    /// Finds a mistake in the options once, and not for each program.
    pub fn validate(&self) -> Result<(), Error> {
        if self.futhark.is_some() { Ok(()) } else { self.options().map(drop) }
    }

    pub fn options(&self) -> Result<Options, Error> {
        let backend = BackendName::from_str(&self.backend, true).map_err(|_| {
            let names =
                BackendName::value_variants().iter().filter_map(ValueEnum::to_possible_value);
            let names = list(names.map(|name| name.get_name().to_string()));
            Error::Input(format!("There is no back end `{}`. Choose among: {names}", self.backend))
        })?;
        let known = ["--safe", "--Werror", "-w"];
        if let Some(option) =
            self.pass_compiler_option.iter().find(|it| !known.contains(&it.as_str()))
        {
            let known = list(known);
            return Err(Error::Input(format!(
                "Cannot pass {option} to the compiler, only: {known}"
            )));
        }
        Ok(Options { backend: backend.into(), safe: self.passes("--safe") })
    }

    fn passes(&self, option: &str) -> bool {
        self.pass_compiler_option.iter().any(|given| given == option)
    }

    /// The tag that keeps a case from this back end.
    pub fn excluding_tag(&self) -> String {
        format!("no_{}", self.backend)
    }

    /// What computes an `auto output`.
    pub fn reference(&self) -> Toolchain {
        Toolchain {
            backend: "c".into(),
            pass_compiler_option: Vec::new(),
            pass_option: Vec::new(),
            runner: None,
            cache_extension: None,
            no_tuning: true,
            ..self.clone()
        }
    }

    /// Gives the warnings, or else the errors of a program that is rejected.
    pub fn check(&self, program: &Path) -> Result<Result<String, String>, Error> {
        if let Some(compiler) = &self.futhark {
            return run_compiler(Command::new(compiler).arg("check").arg(program));
        }
        match Program::check(program) {
            Ok(warnings) => Ok(self.accept(&(&warnings).into()).map_err(|it| it.to_string())),
            Err(error @ Error::Source(_)) => Ok(Err(error.to_string())),
            Err(error) => Err(error),
        }
    }

    pub fn accept(&self, warnings: &Warnings) -> Result<String, Error> {
        let text = warnings.render(false);
        if self.passes("--Werror") && !text.is_empty() {
            return Err(Error::Input(format!("{text}\nWith --Werror, these warnings are errors.")));
        }
        Ok(if self.passes("-w") { String::new() } else { text.into() })
    }

    pub fn compile(&self, program: &Path) -> Result<Executable, Error> {
        let Some(compiler) = &self.futhark else {
            let build = Build::server(Files::on_disk(program), self.options()?)?;
            let warnings = self.accept(build.warnings())?;
            let path = build.command()?.get_program().into();
            return Ok(Executable {
                warnings,
                _owner: Box::new(build),
                ..self.executable(program, path)
            });
        };
        let folder = TempDir::new().map_err(Error::file("write in", &std::env::temp_dir()))?;
        let (path, mut command) = (folder.path().join("server"), Command::new(compiler));
        command.arg(&self.backend).arg(program).args(["--server", "-o"]).arg(&path);
        let warnings =
            run_compiler(command.args(&self.pass_compiler_option))?.map_err(Error::Input)?;
        let executable = self.executable(program, path);
        // One that cannot start says why to each of its cases.
        let protocol = executable.probe().unwrap_or(Protocol::Present);
        Ok(Executable { warnings, protocol, _owner: Box::new(folder), ..executable })
    }

    /// With `reuse`, takes the server beside the program, if there is one.
    pub fn find_or_compile(&self, program: &Path, reuse: bool) -> Result<Executable, Error> {
        let beside = Path::new(".").join(program.with_extension(""));
        if !reuse || !beside.is_file() {
            return self.compile(program);
        }
        let executable = self.executable(program, beside);
        Ok(Executable { protocol: executable.probe()?, ..executable })
    }

    fn executable(&self, program: &Path, path: PathBuf) -> Executable {
        let tuning = Some(files::with_suffix(program, &self.tuning));
        let tuning = tuning.filter(|path| !self.no_tuning && path.exists());
        let cache = self.cache_extension.as_ref().map(|it| files::with_suffix(program, it));
        let mut words: Vec<OsString> =
            self.runner.iter().filter(|it| !it.is_empty()).cloned().collect();
        words.push(path.clone().into());
        for (option, path) in [("--tuning", &tuning), ("--cache-file", &cache)] {
            words.extend(path.iter().flat_map(|path| [option.into(), path.into()]));
        }
        words.extend_from_slice(&self.pass_option);
        let (warnings, protocol) = (String::new(), Protocol::Present);
        Executable { path, words, tuning, warnings, protocol, _owner: Box::new(()) }
    }
}

/// What it says, as an error if it refuses the program.
fn run_compiler(command: &mut Command) -> Result<Result<String, String>, Error> {
    let output = command.output().map_err(Error::file("start", command.get_program().as_ref()))?;
    let said = String::from_utf8_lossy(&output.stderr).trim_end().to_string();
    match output.status.code() {
        Some(0) => Ok(Ok(said)),
        Some(1 | 2) => Ok(Err(said)),
        _ => Err(Error::System(format!("The compiler stopped, with {}.\n{said}", output.status))),
    }
}
