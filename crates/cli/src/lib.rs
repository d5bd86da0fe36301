//! The `kenaz` command, as a function, so that the Python package can install it too.

mod arguments;
mod compile;
mod files;
mod run;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use kenaz_driver::{Backend, Error, Options, Program, Report, Warnings};

use arguments::{Command, Dev, Source};
use compile::compile;

/// Runs a command line, whose first word is the name of the program.
pub fn main(words: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let command = match Command::from_words(words.into_iter().map(Into::into).collect()) {
        Ok(command) => command,
        Err(help_or_complaint) => {
            let _ = help_or_complaint.print();
            return ExitCode::from(help_or_complaint.exit_code() as u8);
        }
    };
    let outcome = match command {
        Command::Run(request) => run::run(&request),
        Command::Check(source) => check(&source),
        Command::Explain(source) => explain(&source),
        Command::C(request) => compile(&request, Backend::C),
        Command::Multicore(request) => compile(&request, Backend::Multicore),
        Command::Cuda(request) => compile(&request, Backend::Cuda),
        Command::Hip(request) => compile(&request, Backend::Hip),
        Command::Opencl(request) => compile(&request, Backend::OpenCl),
        Command::Pkg(request) => pkg(&request),
        Command::Dev(request) => dev(&request),
    };
    outcome.unwrap_or_else(|error| {
        match error {
            Error::Source(report) => show(&report),
            _ => eprintln!("Error: {error}"),
        }
        ExitCode::FAILURE
    })
}

fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("NO_COLOR").is_none()
}

fn show(report: &Report) {
    eprintln!("{}", report.render(has_colour(&io::stderr())));
}

fn warn(source: &Source, warnings: impl Into<Warnings>) -> Result<(), Error> {
    let warnings: Warnings = warnings.into();
    if warnings.is_empty() || (source.no_warnings && !source.warnings_are_errors) {
        return Ok(());
    }
    eprintln!("{}", warnings.render(has_colour(&io::stderr())));
    if source.warnings_are_errors {
        return Err(Error::Input("With --Werror, the warnings above are errors.".into()));
    }
    Ok(())
}

fn load(source: &Source) -> Result<Program, Error> {
    let program = Program::load(&source.file)?;
    warn(source, program.warnings())?;
    Ok(program)
}

fn print(bytes: &[u8]) -> Result<(), Error> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::System(format!("Cannot write to standard output: {error}.")))
        }
        _ => Ok(()),
    }
}

fn check(source: &Source) -> Result<ExitCode, Error> {
    warn(source, &Program::check(&source.file)?)?;
    Ok(ExitCode::SUCCESS)
}

fn explain(source: &Source) -> Result<ExitCode, Error> {
    let notes = load(source)?.explain()?;
    let text = match notes.is_empty() {
        true => "No parallel operation is left in this program.".to_string(),
        false => notes.render(has_colour(&io::stdout())),
    };
    print(format!("{text}\n").as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn pkg(request: &kenaz_pkg::Pkg) -> Result<ExitCode, Error> {
    for line in request.run().map_err(Error::Input)? {
        print(format!("{line}\n").as_bytes())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn dev(request: &Dev) -> Result<ExitCode, Error> {
    let program = load(&request.source)?;
    let options = Options { backend: request.backend.into(), safe: false };
    match (&request.after, &request.evaluate) {
        (Some(pass), Some(name)) => {
            let entry = program.entry_point(name)?;
            let results = entry.evaluate_ir(options, pass, &run::read_input(&entry)?)?;
            run::print_results(&entry, &results, false)?;
        }
        (Some(pass), None) => print(program.show_ir(options, pass)?.as_bytes())?,
        (None, _) => {
            let compiled = program.compile(options)?;
            let kernels = compiled.kernels().filter(|_| request.kernels);
            print(kernels.map_or_else(|| compiled.c_source(), String::from).as_bytes())?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
