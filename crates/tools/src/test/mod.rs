//! `kenaz test`: runs the test blocks of programs, on every core.

mod program;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;

use clap::Args;
use kenaz_driver::Error;

use crate::terminal::{Progress, indent, join, print};
use crate::toolchain::Toolchain;
use crate::{files, parallel};
use program::Verdict;

#[derive(Args)]
pub struct Test {
    /// Programs, and folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run compiled code, which is the default
    #[arg(short, long, group = "mode")]
    compiled: bool,
    /// Run the interpreter
    #[arg(short, long, group = "mode", conflicts_with = "futhark")]
    interpreted: bool,
    /// Only compile, to a server beside each program
    #[arg(short = 'C', long, group = "mode")]
    compile: bool,
    /// Only check the programs
    #[arg(short, long, group = "mode")]
    typecheck: bool,
    /// Only check the programs, and lower them to the intermediate representation
    #[arg(short = 'I', long, group = "mode", conflicts_with = "futhark")]
    internalise: bool,
    /// Run only `structure` tests, which describe Futhark's own compiler and so are skipped
    #[arg(short, long, group = "mode")]
    structure: bool,
    /// Run only this entry point
    #[arg(short, long, value_name = "NAME")]
    entry_point: Option<String>,
    /// Skip the programs and cases that have this tag
    #[arg(long, value_name = "TAG")]
    exclude: Vec<String>,
    /// Fail a compile error or warning that is worded otherwise than its pattern
    #[arg(long)]
    match_wording: bool,
    /// The seed of property tests [default: a random one]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<i64>,
    /// How many programs to test at a time [default: one for each core]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZeroUsize>,
    /// Print plain lines, even on a terminal
    #[arg(long, alias = "notty")]
    no_terminal: bool,
    #[command(flatten)]
    toolchain: Toolchain,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
    skipped: usize,
    /// For how many programs each note holds.
    notes: BTreeMap<String, usize>,
}

impl Test {
    pub fn run(&self) -> Result<ExitCode, Error> {
        self.toolchain.validate()?;
        let programs = files::find_programs(&self.paths)?;
        let progress = Progress::new(programs.len(), self.no_terminal);
        let tally = Mutex::new(Tally::default());
        parallel::map(&programs, self.concurrency, |path| {
            let verdict = program::test(path, self);
            if !verdict.failures.is_empty() {
                let failures = indent(&join(&verdict.failures, "\n"));
                progress.say(&format!("FAILED {}\n{failures}", path.display()));
            }
            let mut tally = tally.lock().expect("no holder panics");
            tally.add(verdict);
            progress.set_status(tally.counts());
            progress.step();
        });
        drop(progress);
        let tally = tally.into_inner().expect("no holder panics");
        for (note, count) in &tally.notes {
            print(format!("{count} program{}: {note}\n", if *count == 1 { "" } else { "s" }))?;
        }
        print(tally.counts() + "\n")?;
        Ok(if tally.failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

impl Tally {
    fn add(&mut self, Verdict { failures, notes, is_skipped }: Verdict) {
        match (failures.is_empty(), is_skipped) {
            (false, _) => self.failed += 1,
            (true, true) => self.skipped += 1,
            (true, false) => self.passed += 1,
        }
        for note in notes {
            *self.notes.entry(note).or_default() += 1;
        }
    }

    fn counts(&self) -> String {
        format!("{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)
    }
}
