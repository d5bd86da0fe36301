//! `kenaz bench`: times the cases of test blocks.

mod compare;
pub(crate) mod measure;
pub(crate) mod results;
mod statistics;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::{ArgAction, Args};
use kenaz_driver::Error;
use regex::Regex;

pub use compare::BenchCompare;

use crate::blocks::{Blocks, Case, Excluded, Expectation};
use crate::cases::Call;
use crate::judge::Reference;
use crate::server::Executable;
use crate::terminal::{Progress, indent};
use crate::toolchain::Toolchain;
use crate::{files, parallel};
use measure::Method;
use results::{Measurement, Outcome, Results};
use statistics::Statistics;

/// The options that `bench` and `autotune` share.
#[derive(Args)]
pub(crate) struct Datasets {
    /// Run each dataset at least this often
    #[arg(short, long, value_name = "N", default_value = "10")]
    pub runs: NonZeroUsize,
    /// Run only this entry point
    #[arg(short, long, value_name = "NAME")]
    entry_point: Option<String>,
    /// Skip the cases that have this tag
    #[arg(long, value_name = "TAG")]
    exclude_case: Vec<String>,
    /// Take the test blocks from this file, where they are not comments
    #[arg(long, value_name = "FILE")]
    spec_file: Option<PathBuf>,
    /// Use the server that lies beside a program, if one does
    #[arg(long)]
    pub skip_compilation: bool,
    /// Say more about what is going on
    #[arg(short, long, action = ArgAction::Count)]
    pub verbose: u8,
    #[command(flatten)]
    pub toolchain: Toolchain,
}

impl Datasets {
    /// Those of each entry point are together.
    pub fn of(&self, program: &Path) -> Result<Vec<Case>, Error> {
        let blocks = match &self.spec_file {
            Some(path) => Blocks::from_file(path, program)?,
            None => Blocks::of_program(program)?,
        };
        let tags = ["nobench".into(), self.toolchain.excluding_tag()];
        let excluded = Excluded([&tags, self.exclude_case.as_slice()].concat());
        let mut cases = blocks.cases;
        cases.retain(|case| {
            self.entry_point.as_ref().is_none_or(|chosen| *chosen == case.entry)
                && excluded.among(&case.tags).or(excluded.among(&blocks.tags)).is_none()
                && !matches!(case.expectation, Expectation::Failure(_))
        });
        let entries: Vec<String> = cases.iter().map(|case| case.entry.clone()).collect();
        cases.sort_by_key(|case| entries.iter().position(|entry| *entry == case.entry));
        Ok(cases)
    }
}

#[derive(Args)]
pub struct Bench {
    /// Programs, and folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Skip the programs whose paths match
    #[arg(long, value_name = "REGEX")]
    ignore_files: Vec<Regex>,
    /// Write every run's time to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Add the profile of one more run to the JSON, for `kenaz profile`
    #[arg(short = 'P', long, requires = "json")]
    profile: bool,
    /// Do not go on until the mean is settled
    #[arg(long)]
    no_convergence_phase: bool,
    /// Go on for at most this long
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    convergence_max_seconds: u64,
    /// Fail a dataset whose runs take longer than this in all
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    timeout: Option<i64>,
    /// How many programs to compile at a time [default: one for each core]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    #[command(flatten)]
    datasets: Datasets,
}

/// A program with datasets to time.
struct Subject {
    path: PathBuf,
    cases: Vec<Case>,
    executable: Executable,
}

impl Bench {
    pub fn run(&self) -> Result<ExitCode, Error> {
        self.datasets.toolchain.validate()?;
        self.json.as_deref().map_or(Ok(()), files::check_writable)?;
        let subjects = self.prepare()?;
        let progress = Progress::new(subjects.iter().map(|it| it.cases.len()).sum(), false);
        if subjects.is_empty() {
            progress.say("There is no dataset to run.");
        }
        let mut results = Results::new();
        for subject in &subjects {
            self.run_subject(subject, &progress, &mut results);
        }
        if let Some(path) = &self.json {
            files::write(path, serde_json::to_vec(&results).expect("its keys are strings"))?;
        }
        let mut outcomes = results.values().flat_map(|benchmark| benchmark.datasets.values());
        let has_failed = outcomes.any(|outcome| matches!(outcome, Outcome::Failed(_)));
        Ok(if has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }

    fn prepare(&self) -> Result<Vec<Subject>, Error> {
        let mut paths = files::find_programs(&self.paths)?;
        paths.retain(|path| {
            !self.ignore_files.iter().any(|it| it.is_match(&path.to_string_lossy()))
        });
        let Datasets { toolchain, skip_compilation, verbose, .. } = &self.datasets;
        let progress = Progress::new(paths.len(), false);
        let prepare = |path: &PathBuf| {
            let cases = self.datasets.of(path)?;
            if cases.is_empty() {
                return Ok(None);
            }
            progress.set_status(format!("compiling {}", path.display()));
            let executable = toolchain.find_or_compile(path, *skip_compilation)?;
            if *verbose > 0 {
                progress.say(&format!("{} is {}.", path.display(), executable.path.display()));
            }
            Ok(Some(Subject { path: path.clone(), cases, executable }))
        };
        let subjects = parallel::map(&paths, self.concurrency, |path| {
            parallel::guarded(|| prepare(path)).inspect(|_| progress.step()).transpose()
        });
        subjects.into_iter().flatten().collect()
    }

    fn run_subject(&self, subject: &Subject, progress: &Progress, results: &mut Results) {
        let Subject { path, cases, executable } = subject;
        let reference = Reference::new(path, &self.datasets.toolchain);
        let width = cases.iter().map(|case| case.name.chars().count() + 1).max().unwrap_or(0);
        let tuning = executable.tuning.as_ref().map(|path| format!("using {}", path.display()));
        for cases in cases.chunk_by(|a, b| a.entry == b.entry) {
            let title = match cases[0].entry.as_str() {
                "main" => path.display().to_string(),
                entry => format!("{}:{entry}", path.display()),
            };
            let gap = if results.is_empty() { "" } else { "\n" };
            progress
                .say(&format!("{gap}{title} ({}):", tuning.as_deref().unwrap_or("no tuning file")));
            let datasets = &mut results.entry(title).or_default().datasets;
            for case in cases {
                progress.set_status(case.name.clone());
                let outcome = match self.run_case(executable, case, &reference, progress) {
                    Ok(measurement) => Outcome::Measured(measurement),
                    Err(error) => Outcome::Failed(error.to_string()),
                };
                // Cases of different blocks can have one name.
                let names = (2..).map(|number| format!("{} ({number})", case.name));
                let name = [case.name.clone()]
                    .into_iter()
                    .chain(names)
                    .find(|it| !datasets.contains_key(it));
                let name = name.expect("the names never end");
                progress.say(&format!("{:width$} {}", format!("{name}:"), describe(&outcome)));
                datasets.insert(name, outcome);
                progress.step();
            }
        }
    }

    /// A server of its own keeps the case's time and memory apart from those of the others.
    fn run_case(
        &self,
        executable: &Executable,
        case: &Case,
        reference: &Reference,
        progress: &Progress,
    ) -> Result<Measurement, Error> {
        let mut server = executable.start(&[])?;
        server.take_warnings().iter().for_each(|warning| progress.say(warning));
        let call = Call::prepare(&mut server, case)?;
        server.ask(&["clear"])?;
        let method = Method {
            least_runs: self.datasets.runs.get(),
            least_time: Duration::from_millis(500),
            convergence_time: (!self.no_convergence_phase)
                .then(|| Duration::from_secs(self.convergence_max_seconds)),
        };
        let runtimes = server.within(self.timeout.and_then(measure::time_limit), |server| {
            let warm_up = call.run(server, case.expectation.needs_results());
            case.expectation.judge(warm_up, || reference.results(case))?;
            measure::measure(server, &call, method)
        })?;
        let bytes = measure::report(&mut server)?.memory;
        drop(server);
        let mut measurement = Measurement { runtimes, bytes, stderr: None, profiling: None };
        if self.profile {
            add_profile(executable, &call, &mut measurement)?;
        }
        Ok(measurement)
    }
}

/// From another server, so that profiling costs the timed runs nothing.
fn add_profile(
    executable: &Executable,
    call: &Call,
    measurement: &mut Measurement,
) -> Result<(), Error> {
    let mut server = executable.start(&["-P".into(), "-L".into()])?;
    server.ask(&["pause_profiling"])?;
    call.run(&mut server, false)?;
    measure::report(&mut server)?;
    server.ask(&["unpause_profiling"])?;
    measurement.stderr = Some(measure::run_logged(&mut server, call)?);
    measurement.profiling = Some(measure::report(&mut server)?);
    Ok(())
}

fn describe(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Failed(message) => format!("FAILED\n{}", indent(message)),
        Outcome::Measured(Measurement { runtimes, .. }) => {
            let statistics = Statistics::of(runtimes);
            let (mean, (low, high)) = (statistics.mean, statistics.interval());
            format!("{mean:10.0}μs (95% CI: [{low:10.1}, {high:10.1}])")
        }
    }
}
