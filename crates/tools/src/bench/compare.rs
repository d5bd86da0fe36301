//! `kenaz benchcmp`: the speedups between two sets of benchmark results.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::styling::{AnsiColor, Style};
use clap::{Args, ValueEnum};
use kenaz_driver::Error;

use super::results::{self, Measurement, Outcome, Results};
use super::statistics::Statistics;
use crate::terminal::{has_colour, print};

#[derive(Args)]
pub struct BenchCompare {
    /// The baseline, from `kenaz bench --json`
    #[arg(value_name = "FILE_A")]
    old: PathBuf,
    /// The new results
    #[arg(value_name = "FILE_B")]
    new: PathBuf,
    /// Sort the programs by this, and not by name
    #[arg(long, value_name = "METRIC")]
    sort_by: Option<Metric>,
    /// Which end of that comes first
    #[arg(long, default_value = "worst-first")]
    order: Order,
}

#[derive(Clone, Copy, ValueEnum)]
enum Metric {
    /// The number of significant regressions
    Significant,
    /// The geometric mean of the significant speedups
    GeomeanSignificant,
    /// The geometric mean of all speedups
    GeomeanAll,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Order {
    WorstFirst,
    BestFirst,
}

struct Change {
    speedup: f64,
    is_significant: bool,
    memory: String,
}

/// The datasets of one entry point, each with its change or the reason why it has none.
type Rows<'a> = Vec<(&'a str, Result<Change, String>)>;

impl BenchCompare {
    pub fn run(&self) -> Result<ExitCode, Error> {
        let (old, new): (Results, Results) = (results::read(&self.old)?, results::read(&self.new)?);
        let mut groups: Vec<(&str, Rows)> = Vec::new();
        for program in union(old.keys(), new.keys()) {
            let [old, new] = [&old, &new].map(|all| all.get(program).map(|it| &it.datasets));
            let keys = |datasets| Option::into_iter(datasets).flat_map(BTreeMap::keys);
            let rows = union(keys(old), keys(new)).map(|name| {
                let old = measured(old.and_then(|datasets| datasets.get(name)), &self.old);
                let new = measured(new.and_then(|datasets| datasets.get(name)), &self.new);
                (name, old.and_then(|old| Ok(Change::between(old, new?))))
            });
            groups.push((program, rows.collect()));
        }
        if let Some(metric) = self.sort_by {
            let sign = if self.order == Order::WorstFirst { 1.0 } else { -1.0 };
            groups.sort_by(|a, b| {
                (sign * metric.score(&a.1)).total_cmp(&(sign * metric.score(&b.1)))
            });
        }
        let names = groups.iter().flat_map(|(_, rows)| rows).map(|(name, _)| name.chars().count());
        let (width, colour) = (names.max().unwrap_or(0) + 1, has_colour(&io::stdout()));
        for (program, rows) in &groups {
            print(format!("\n{program}\n"))?;
            for (name, change) in rows {
                let change = change.as_ref().map_or_else(String::clone, |it| it.describe(colour));
                print(format!("  {:width$} {change}\n", format!("{name}:")))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn union<'a>(
    old: impl Iterator<Item = &'a String>,
    new: impl Iterator<Item = &'a String>,
) -> impl Iterator<Item = &'a str> {
    old.chain(new).map(String::as_str).collect::<BTreeSet<_>>().into_iter()
}

fn measured<'a>(outcome: Option<&'a Outcome>, file: &Path) -> Result<&'a Measurement, String> {
    match outcome {
        Some(Outcome::Measured(measurement)) if !measurement.runtimes.is_empty() => Ok(measurement),
        Some(_) => Err(format!("failed in {}", file.display())),
        None => Err(format!("missing from {}", file.display())),
    }
}

impl Change {
    fn between(old: &Measurement, new: &Measurement) -> Change {
        let (before, after) = (Statistics::of(&old.runtimes), Statistics::of(&new.runtimes));
        let memory = old.bytes.iter().filter_map(|(space, &before)| {
            let ratio = *new.bytes.get(space)? as f64 / before as f64;
            (before > 0 && (ratio - 1.0).abs() > 0.01)
                .then(|| format!(" (mem: {ratio:.2}x@{space})"))
        });
        Change {
            // A mean below the clock's microsecond says nothing, and may be zero.
            speedup: before.mean.max(1.0) / after.mean.max(1.0),
            is_significant: (before.mean - after.mean).abs()
                > (before.deviation + after.deviation) / 2.0,
            memory: memory.collect(),
        }
    }

    fn is_regression(&self) -> bool {
        self.is_significant && self.speedup < 0.99
    }

    fn describe(&self, colour: bool) -> String {
        let (word, shade) = match self.is_significant {
            true if self.is_regression() => (" slower", Some(AnsiColor::Red)),
            true if self.speedup > 1.01 => (" faster", Some(AnsiColor::Green)),
            _ => ("", None),
        };
        let style = Style::new().fg_color(shade.filter(|_| colour).map(Into::into));
        format!("{style}{:8.2}x{word}{style:#}{}", self.speedup, self.memory)
    }
}

impl Metric {
    /// Lower is worse.
    fn score(self, rows: &Rows) -> f64 {
        let changes = rows.iter().filter_map(|(_, change)| change.as_ref().ok());
        let counted: Vec<&Change> = match self {
            Metric::Significant => {
                return -(changes.filter(|it| it.is_regression()).count() as f64);
            }
            Metric::GeomeanSignificant => changes.filter(|it| it.is_significant).collect(),
            Metric::GeomeanAll => changes.collect(),
        };
        (counted.iter().map(|it| it.speedup.ln()).sum::<f64>() / counted.len().max(1) as f64).exp()
    }
}
