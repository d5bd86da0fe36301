//! Runs cases in the interpreter and as an executable, and compares the outcomes.

use std::fmt;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use kenaz_base::{Severity, Sources};
use kenaz_data::{Value, mismatch, read_all};
use kenaz_interp::Failure;
use kenaz_sema::typed::Program;
use wait_timeout::ChildExt;

use crate::Case;

const TIME_LIMIT: Duration = Duration::from_secs(300);

/// The checker recurses on the nesting of expressions.
const CHECKER_STACK: usize = 256 << 20;

pub struct Judge {
    /// The `kenaz` executable.
    pub compiler: PathBuf,
    /// The subcommand that makes an executable.
    pub backend: String,
    /// Tuning parameters for the executable, as `NAME=N`.
    pub params: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Rejected,
    NotCompiled,
    Crashed,
    WrongValue,
    WronglyFailed,
    WronglySucceeded,
}

/// It prints as a test program, with the interpreter's outcome as the expected one.
pub struct Disagreement {
    /// With only the run that went wrong.
    pub case: Case,
    pub(crate) kind: Kind,
    detail: String,
    expected: Option<Result<Vec<Value>, Failure>>,
}

struct Finished {
    /// `None` if it ran out of time.
    status: Option<ExitStatus>,
    output: Vec<u8>,
    errors: String,
}

impl Judge {
    /// The cases, compiled as one program, on which the back end is wrong.
    pub fn judge(&self, cases: &[Case]) -> io::Result<Vec<Disagreement>> {
        Ok(self
            .disagreements(cases, &|_| true, usize::MAX)?
            .into_iter()
            .map(|(_, found)| found)
            .collect())
    }

    /// The first `limit` disagreements that are `wanted`, each with the position of its case.
    pub(crate) fn disagreements(
        &self,
        cases: &[Case],
        wanted: &dyn Fn(&Disagreement) -> bool,
        limit: usize,
    ) -> io::Result<Vec<(usize, Disagreement)>> {
        let folder = tempfile::tempdir()?;
        let mut found = Vec::new();
        match self.build(cases, folder.path())? {
            Ok((program, sources)) => {
                for (position, case) in cases.iter().enumerate() {
                    if found.len() < limit {
                        let wrong = try_case(
                            case,
                            position,
                            (&program, &sources),
                            &self.params,
                            folder.path(),
                        )?;
                        found.extend(wrong.filter(wanted).map(|wrong| (position, wrong)));
                    }
                }
            }
            Err((kind, detail)) if cases.len() == 1 => {
                let case = Case { runs: Vec::new(), ..cases[0].clone() };
                found.extend(
                    Some(Disagreement { case, kind, detail, expected: None })
                        .filter(wanted)
                        .map(|wrong| (0, wrong)),
                );
            }
            Err(_) => {
                let (first, second) = cases.split_at(cases.len() / 2);
                found = self.disagreements(first, wanted, limit)?;
                if found.len() < limit {
                    let later = self.disagreements(second, wanted, limit - found.len())?;
                    found.extend(
                        later.into_iter().map(|(position, wrong)| (first.len() + position, wrong)),
                    );
                }
            }
        }
        Ok(found)
    }

    /// Checks the cases for the interpreter, and compiles them to `program` in `folder`.
    fn build(
        &self,
        cases: &[Case],
        folder: &Path,
    ) -> io::Result<Result<(Program, Sources), (Kind, String)>> {
        let path = folder.join("program.fut");
        fs::write(
            &path,
            cases.iter().enumerate().map(|(number, case)| case.source(number)).collect::<String>(),
        )?;
        let checked = match check(&path)? {
            Ok(checked) => checked,
            Err(errors) => return Ok(Err((Kind::Rejected, errors))),
        };
        let mut command = Command::new(&self.compiler);
        command.arg(&self.backend).arg(&path).arg("-o").arg(folder.join("program"));
        let finished = execute(&mut command, &[], folder)?;
        let built = finished.status.is_some_and(|status| status.success());
        Ok(if built { Ok(checked) } else { Err((Kind::NotCompiled, finished.describe())) })
    }
}

fn check(path: &Path) -> io::Result<Result<(Program, Sources), String>> {
    let work = || {
        let mut sources = Sources::default();
        let (program, diagnostics) =
            kenaz_sema::check(path, &mut sources, &mut |path| fs::read_to_string(path))?;
        let errors = diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        let errors = errors.map(|error| error.render(&sources, false)).collect();
        Ok(program.map(|program| (program, sources)).ok_or(errors))
    };
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(CHECKER_STACK).spawn_scoped(scope, work)?;
        thread.join().unwrap_or_else(|_| Ok(Err("the checker panicked".to_string())))
    })
}

fn try_case(
    case: &Case,
    number: usize,
    (program, sources): (&Program, &Sources),
    params: &[String],
    folder: &Path,
) -> io::Result<Option<Disagreement>> {
    let name = format!("case{number}");
    let entry = program
        .entries
        .iter()
        .find(|entry| entry.signature.name == name)
        .expect("each case has an entry point");
    for &sizes in &case.runs {
        let arguments = case.arguments(sizes);
        let expected = kenaz_interp::run(program, sources, entry, &arguments, &mut |_| {});
        let input: Vec<u8> = arguments.iter().flat_map(Value::to_binary).collect();
        let finished = execute(
            Command::new(folder.join("program"))
                .args(["-b", "-e", &name])
                .args(params.iter().map(|param| format!("--param={param}"))),
            &input,
            folder,
        )?;
        if let Some((kind, detail)) = compare(&finished, &expected) {
            let case = Case { runs: vec![sizes], ..case.clone() };
            return Ok(Some(Disagreement { case, kind, detail, expected: Some(expected) }));
        }
    }
    Ok(None)
}

/// Of several checks that fail, a parallel program may report any, so messages are not compared.
fn compare(finished: &Finished, expected: &Result<Vec<Value>, Failure>) -> Option<(Kind, String)> {
    match (finished.status.and_then(|status| status.code()), expected) {
        (Some(0), Ok(expected)) => {
            let difference = match read_all(&finished.output) {
                Ok(got) => mismatch(&got, expected, 0.0),
                Err(error) => Some(error.to_string()),
            };
            difference.map(|difference| (Kind::WrongValue, difference))
        }
        (Some(0), Err(failure)) => Some((Kind::WronglySucceeded, failure.message.clone())),
        (Some(1), Ok(_)) => Some((Kind::WronglyFailed, finished.describe())),
        (Some(1), Err(_)) => None,
        _ => Some((Kind::Crashed, finished.describe())),
    }
}

/// The streams go through files, so that no pipe can fill up while we wait.
fn execute(command: &mut Command, input: &[u8], folder: &Path) -> io::Result<Finished> {
    let [stdin, stdout, stderr] = ["stdin", "stdout", "stderr"].map(|name| folder.join(name));
    fs::write(&stdin, input)?;
    command
        .stdin(File::open(&stdin)?)
        .stdout(File::create(&stdout)?)
        .stderr(File::create(&stderr)?);
    let mut child = command.spawn().map_err(|error| {
        io::Error::new(
            error.kind(),
            format!("cannot run {}: {error}", command.get_program().display()),
        )
    })?;
    let status = child.wait_timeout(TIME_LIMIT)?;
    if status.is_none() {
        child.kill()?;
        child.wait()?;
    }
    let errors = String::from_utf8_lossy(&fs::read(stderr)?).into_owned();
    Ok(Finished { status, output: fs::read(stdout)?, errors })
}

impl Finished {
    fn describe(&self) -> String {
        let status = self.status.map_or("out of time".to_string(), |status| status.to_string());
        // Warnings come first, and are of no interest.
        let starts_error =
            |line: &&str| ["error", "Error", "panicked"].iter().any(|word| line.contains(word));
        let lines = self.errors.lines().skip_while(|line| !starts_error(line)).take(12);
        lines.fold(status, |text, line| format!("{text}\n{line}"))
    }
}

impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let join =
            |values: &[Value]| values.iter().map(Value::to_string).collect::<Vec<_>>().join(" ");
        writeln!(f, "-- Seed {}: {:?}", self.case.seed, self.kind)?;
        self.detail.lines().try_for_each(|line| writeln!(f, "-- {line}"))?;
        if let Some(expected) = &self.expected {
            let input = join(&self.case.arguments(self.case.runs[0]));
            writeln!(f, "-- ==\n-- entry: case0\n-- input {{ {input} }}")?;
            match expected {
                Ok(values) => writeln!(f, "-- output {{ {} }}", join(values))?,
                Err(_) => writeln!(f, "-- error: .")?,
            }
        }
        write!(f, "\n{}", self.case.source(0))
    }
}
