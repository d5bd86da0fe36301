//! `kenaz autotune`: finds the thresholds that choose the fastest version of each GPU nest.

mod search;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Args;
use kenaz_driver::Error;

use crate::bench::Datasets;
use crate::bench::measure::{self, Method};
use crate::blocks::Case;
use crate::cases::Call;
use crate::files;
use crate::server::{Executable, Server};
use crate::terminal::{Progress, join, list};
use search::{NEVER, Settings, Sizes};

#[derive(Args)]
#[command(mut_arg("backend", |option| option.default_value("opencl")))]
#[command(mut_arg("no_tuning", |option| option.hide(true).default_value("true")))]
pub struct Autotune {
    /// The program, whose test blocks give the datasets
    file: PathBuf,
    /// The time limit of each dataset before tuning; later ones follow from what it took
    #[arg(long, value_name = "SECONDS", default_value_t = 60, allow_negative_numbers = true)]
    timeout: i64,
    #[command(flatten)]
    datasets: Datasets,
}

struct Tuner<'a> {
    request: &'a Autotune,
    executable: Executable,
    progress: Progress,
    /// For the entry points that are done.
    settings: Settings,
}

struct Dataset<'a> {
    name: &'a str,
    call: Call,
    limit: Option<Duration>,
}

impl Autotune {
    pub fn run(&self) -> Result<ExitCode, Error> {
        let Datasets { toolchain, skip_compilation, .. } = &self.datasets;
        let (cases, file) = (self.datasets.of(&self.file)?, self.file.display());
        if cases.is_empty() {
            return Err(Error::Input(format!(
                "{file} has no test block with a dataset to tune on."
            )));
        }
        let output = files::with_suffix(&self.file, &toolchain.tuning);
        files::check_writable(&output)?;
        let executable = toolchain.find_or_compile(&self.file, *skip_compilation)?;
        let entries: Vec<&[Case]> = cases.chunk_by(|a, b| a.entry == b.entry).collect();
        let progress = Progress::new(0, false);
        let mut tuner = Tuner { request: self, executable, progress, settings: Settings::new() };
        entries.into_iter().try_for_each(|cases| tuner.tune(cases))?;
        let lines: String = assignments(&tuner.settings).map(|line| line + "\n").collect();
        files::write(&output, &lines)?;
        tuner.progress.say(format!("Wrote {}\n{lines}", output.display()).trim_end());
        Ok(ExitCode::SUCCESS)
    }
}

fn assignments(settings: &Settings) -> impl Iterator<Item = String> {
    settings.iter().map(|(name, value)| format!("{name}={value}"))
}

impl Tuner<'_> {
    /// The cases are those of one entry point.
    fn tune(&mut self, cases: &[Case]) -> Result<(), Error> {
        let (entry, mut server) = (&cases[0].entry, self.executable.start(&[])?);
        let limit = measure::time_limit(self.request.timeout);
        let mut datasets = Vec::new();
        for case in cases {
            datasets.push(Dataset {
                name: &case.name,
                call: Call::prepare(&mut server, case)?,
                limit,
            });
        }
        let mut thresholds = thresholds(&mut server, entry)?;
        thresholds.retain(|name| !self.settings.contains_key(name));
        drop(server);
        if thresholds.is_empty() {
            self.progress.say(&format!("`{entry}` has no threshold to tune."));
            return Ok(());
        }
        let untuned =
            datasets.iter_mut().map(|it| self.time_untuned(it)).collect::<Result<Vec<_>, _>>()?;
        let flat = thresholds.iter().map(|name| (name.clone(), NEVER)).collect();
        let sizes =
            datasets.iter().map(|it| self.sizes(it, &flat)).collect::<Result<Vec<_>, _>>()?;
        self.progress.add_steps(search::count_timings(&sizes) + datasets.len());
        let mut time = |number: usize, settings: &Settings| {
            self.progress.step();
            // A version that fails or is cut off, as for lack of memory, is only a very slow one.
            self.time(&datasets[number], settings).unwrap_or(1000.0 * untuned[number])
        };
        let chosen = search::choose(&thresholds, &sizes, &mut time);
        let tuned: Vec<f64> = (0..datasets.len()).map(|number| time(number, &chosen)).collect();
        if !search::is_gain(&untuned, &tuned) {
            self.progress.say(&format!("`{entry}` is fastest without tuning."));
            return Ok(());
        }
        let describe = |((dataset, before), after): ((&Dataset, _), _)| {
            format!("  {}: from {before:.0}μs to {after:.0}μs", dataset.name)
        };
        let lines = join(datasets.iter().zip(untuned).zip(tuned).map(describe), "\n");
        self.progress.say(&format!("`{entry}`\n{lines}"));
        self.settings.extend(chosen);
        Ok(())
    }

    fn start(&self, settings: &Settings, more_options: &[&str]) -> Result<Server, Error> {
        let assignments = assignments(&self.settings).chain(assignments(settings));
        let options = assignments.map(|assignment| format!("--param={assignment}"));
        self.executable
            .start(&options.chain(more_options.iter().map(|&it| it.into())).collect::<Vec<_>>())
    }

    fn time_untuned(&self, dataset: &mut Dataset) -> Result<f64, Error> {
        let start = Instant::now();
        let time = self.time(dataset, &Settings::new());
        dataset.limit = dataset.limit.map(|_| 3 * start.elapsed() + Duration::from_secs(5));
        time.map_err(|error| Error::Failure(format!("Cannot tune on {}: {error}", dataset.name)))
    }

    /// The median, in microseconds, and at least one.
    fn time(&self, dataset: &Dataset, settings: &Settings) -> Result<f64, Error> {
        let Datasets { runs, verbose, .. } = self.request.datasets;
        self.progress.set_status(format!("`{}` on {}", dataset.call.entry.name, dataset.name));
        let method =
            Method { least_runs: runs.get(), least_time: Duration::ZERO, convergence_time: None };
        let mut times = self.start(settings, &[])?.within(dataset.limit, |server| {
            dataset.call.run(server, false)?;
            measure::measure(server, &dataset.call, method)
        })?;
        times.sort();
        let median = times[times.len() / 2].max(1);
        if verbose > 0 {
            let settings =
                list(assignments(settings).filter(|it| !it.ends_with(&NEVER.to_string())));
            self.progress.say(&format!("{}: {median}μs with [{settings}]", dataset.name));
        }
        Ok(median as f64)
    }

    /// From lines such as `Compared main.threads_0 <= 1024: false.`
    ///
    /// The `flat` settings reach every comparison, but may be too slow or need too much memory.
    fn sizes(&self, dataset: &Dataset, flat: &Settings) -> Result<Sizes, Error> {
        let log = |settings: &Settings| {
            let mut server = self.start(settings, &["-L"])?;
            server.within(dataset.limit, |server| measure::run_logged(server, &dataset.call))
        };
        let (log, mut sizes) = (log(flat).or_else(|_| log(&Settings::new()))?, Sizes::new());
        let comparisons = log.lines().filter_map(|line| {
            let (name, rest) = line.strip_prefix("Compared ")?.split_once(" <= ")?;
            Some((name, rest.split_once(':')?.0.parse().ok()?))
        });
        for (name, size) in comparisons.filter(|(name, _)| flat.contains_key(*name)) {
            sizes.entry(name.into()).or_default().insert(size);
        }
        Ok(sizes)
    }
}

/// The innermost come first. A class such as `threshold(264, !a !b)` lists the enclosing ones.
fn thresholds(server: &mut Server, entry: &str) -> Result<Vec<String>, Error> {
    let mut thresholds = Vec::new();
    for line in server.ask(&["tuning_params", entry])? {
        let name = line.split(' ').next().unwrap_or_default();
        let class = server.ask(&["tuning_param_class", name])?.concat();
        if let Some((_, path)) = class.strip_prefix("threshold").and_then(|it| it.split_once(',')) {
            thresholds
                .push((path.trim_end_matches(')').split_whitespace().count(), name.to_string()));
        }
    }
    thresholds.sort();
    Ok(thresholds.into_iter().rev().map(|(_, name)| name).collect())
}
