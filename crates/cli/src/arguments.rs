//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Parser};
use clap_complete::Shell;
pub use kenaz_tools::BackendName;
use kenaz_tools::{Autotune, Bench, BenchCompare, DataCompare, Dataset, Eval, Profile, Repl, Test};

use crate::compile::Compile;
use crate::run::Run;

/// A compiler for the data-parallel array language Futhark
#[derive(Parser)]
#[command(name = "kenaz", version, propagate_version = true, infer_long_args = true)]
#[command(args_override_self = true)]
pub enum Command {
    /// Compile a program, or find it in the cache, and run it
    Run(Run),
    /// Check a program without running it
    Check(Source),
    /// Show what becomes of each parallel operation on a CPU
    Explain(Source),
    /// Make an executable that uses vector instructions on one thread
    C(Compile),
    /// Make an executable that uses vector instructions on every core
    Multicore(Compile),
    /// Make an executable for an NVIDIA GPU
    Cuda(Compile),
    /// Make an executable for an AMD GPU
    Hip(Compile),
    /// Make an executable for an OpenCL device
    Opencl(Compile),
    /// Fetch packages into lib/, and keep futhark.pkg
    Pkg(kenaz_pkg::Pkg),
    /// Run the test blocks of programs
    Test(Test),
    /// Time the datasets in the test blocks of programs
    Bench(Bench),
    /// Show the speedups between two results of `bench --json`
    Benchcmp(BenchCompare),
    /// Find the best thresholds of a GPU program, and write its tuning file
    Autotune(Autotune),
    /// Turn the results of `bench --profile` into reports to read
    Profile(Profile),
    /// Generate random values, or convert values between text and binary
    Dataset(Dataset),
    /// List the differences between two files of values
    Datacmp(DataCompare),
    /// Evaluate expressions with the interpreter
    Eval(Eval),
    /// Enter expressions and declarations, and see their values and types
    Repl(Repl),
    /// Print the script that completes these commands in a shell
    Completions {
        /// The shell that will read it
        shell: Shell,
    },
    /// Print a program's C, or its intermediate representation
    #[command(hide = true)]
    Dev(Dev),
}

impl Command {
    pub fn from_words(mut words: Vec<OsString>) -> Result<Command, clap::Error> {
        if words.get(1).is_some_and(|command| command == "run" || command == "eval") {
            words = words.into_iter().map(shield_negative_literal).collect();
        }
        Command::try_parse_from(words)
    }
}

/// A space before `-1i32` or `-f32.inf` keeps it from being taken for options.
fn shield_negative_literal(word: OsString) -> OsString {
    match word.as_encoded_bytes() {
        [b'-', b'0'..=b'9', ..] | [b'-', b'f', b'0'..=b'9', ..] => {
            [" ".into(), word].into_iter().collect()
        }
        _ => word,
    }
}

#[derive(Args)]
pub struct Source {
    /// The program
    pub file: PathBuf,
    /// Do not show warnings
    #[arg(short = 'w', short_alias = 'W')]
    pub no_warnings: bool,
    /// Treat warnings as errors
    #[arg(long = "Werror")]
    pub warnings_are_errors: bool,
}

#[derive(Args)]
pub struct Dev {
    #[command(flatten)]
    pub source: Source,
    /// What to compile for
    #[arg(long, default_value = "multicore")]
    pub backend: BackendName,
    /// Print the intermediate representation after this pass
    #[arg(long, value_name = "PASS")]
    pub after: Option<String>,
    /// Instead of printing that, run this entry point in it, on standard input
    #[arg(long, short, value_name = "ENTRY", requires = "after")]
    pub evaluate: Option<String>,
    /// Print a GPU back end's kernels instead of its C
    #[arg(long, conflicts_with = "after")]
    pub kernels: bool,
}
