//! `kenaz profile`: turns recorded profiles into files that a person can read.

mod page;

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use kenaz_driver::Error;

use crate::bench::results::{self, Outcome, Report, Results};
use crate::files;
use crate::terminal::print;

/// File systems allow 255 bytes.
const LONGEST_NAME: usize = 200;

#[derive(Args)]
pub struct Profile {
    /// From `kenaz bench --profile --json`, or from `futhark_context_report`
    #[arg(required = true, value_name = "FILE.json")]
    files: Vec<PathBuf>,
}

/// The events of one name and position.
struct Centre<'a> {
    name: &'a str,
    provenance: &'a str,
    count: u64,
    microseconds: f64,
}

impl Profile {
    pub fn run(&self) -> Result<ExitCode, Error> {
        for file in &self.files {
            let folder = Path::new(file.file_name().unwrap_or_default()).with_extension("prof");
            match results::read::<Report>(file) {
                Ok(report) => write_dataset(&folder, "report", &report, None)?,
                Err(_) => write_results(&folder, &results::read(file)?, file)?,
            }
            print(format!("Wrote {}/\n", folder.display()))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn write_results(top: &Path, results: &Results, file: &Path) -> Result<(), Error> {
    let folders: Vec<PathBuf> = results.keys().map(|name| folder_of(name)).collect();
    let is_shared = |prefix: &&Path| folders.iter().all(|folder| folder.starts_with(prefix));
    let shared = folders.first().and_then(|first| first.ancestors().find(is_shared));
    let mut is_empty = true;
    for (folder, (program, benchmark)) in folders.iter().zip(results) {
        let folder = top.join(shared.and_then(|it| folder.strip_prefix(it).ok()).unwrap_or(folder));
        for (name, outcome) in &benchmark.datasets {
            match outcome {
                Outcome::Measured(it) if let Some(report) = &it.profiling => {
                    write_dataset(&folder, name, report, it.stderr.as_deref())?;
                    is_empty = false;
                }
                Outcome::Measured(_) => {}
                Outcome::Failed(_) => print(format!("{program} failed on {name}.\n"))?,
            }
        }
    }
    match is_empty {
        true => {
            Err(Error::Input(format!("{} has no profile. Give `bench` --profile.", file.display())))
        }
        false => Ok(()),
    }
}

/// `../a/p.fut:f` gives `a/p.fut/f`.
fn folder_of(benchmark: &str) -> PathBuf {
    let path = PathBuf::from(benchmark.replace(':', "/"));
    path.components().filter(|part| matches!(part, Component::Normal(_))).collect()
}

fn write_dataset(
    folder: &Path,
    name: &str,
    report: &Report,
    log: Option<&str>,
) -> Result<(), Error> {
    std::fs::create_dir_all(folder).map_err(Error::file("make", folder))?;
    let stem = name[..name.floor_char_boundary(LONGEST_NAME)].replace('/', "-");
    let write = |suffix, text: &str| files::write(&folder.join(format!("{stem}{suffix}")), text);
    let centres = centres(report);
    let summary = summary(report, &centres);
    write(".summary", &summary)?;
    write(".timeline", &timeline(report))?;
    write("-index.html", &page::render(name, &summary, &centres))?;
    log.map_or(Ok(()), |log| write(".log", log))
}

/// The costliest come first.
fn centres(report: &Report) -> Vec<Centre<'_>> {
    let mut centres = BTreeMap::new();
    for event in &report.events {
        let (name, provenance) = (event.name.as_str(), event.provenance.as_str());
        let centre = Centre { name, provenance, count: 0, microseconds: 0.0 };
        let centre = centres.entry((name, provenance)).or_insert(centre);
        centre.count += event.details["runs"].as_u64().unwrap_or(1);
        centre.microseconds += event.duration;
    }
    let mut centres: Vec<Centre> = centres.into_values().collect();
    centres.sort_by(|a, b| b.microseconds.total_cmp(&a.microseconds));
    centres
}

fn total(centres: &[Centre]) -> f64 {
    centres.iter().map(|centre| centre.microseconds).sum::<f64>().max(f64::MIN_POSITIVE)
}

fn summary(report: &Report, centres: &[Centre]) -> String {
    let mut text = String::from("Peak memory\n");
    text.extend(report.memory.iter().map(|(space, bytes)| format!("  {space}: {bytes} bytes\n")));
    text += &format!(
        "\n{:>6} {:>12} {:>8} {:>12}  cost centre\n",
        "share", "total μs", "count", "mean μs"
    );
    let total = total(centres);
    for &Centre { name, provenance, count, microseconds } in centres {
        let (share, mean) = (100.0 * microseconds / total, microseconds / count.max(1) as f64);
        let place =
            if name.contains(provenance) { String::new() } else { format!(" at {provenance}") };
        text += &format!("{share:5.1}% {microseconds:12.1} {count:8} {mean:12.1}  {name}{place}\n");
    }
    text
}

fn timeline(report: &Report) -> String {
    let mut text = String::new();
    for event in &report.events {
        text +=
            &format!("{}\nDuration: {} μs\nAt: {}\n", event.name, event.duration, event.provenance);
        let details = event.details.as_object().into_iter().flatten();
        text.extend(details.map(|(name, value)| format!("{name}: {value}\n")));
        text.push('\n');
    }
    text
}
