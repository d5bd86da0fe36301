//! `kenaz dataset` and `kenaz datacmp`: make, convert and compare values.

use std::io::{self, Read};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use fastrand::Rng;
use kenaz_base::PrimType;
use kenaz_data::Value;
use kenaz_driver::Error;

use crate::blocks::Values;
use crate::random::{Bounds, Recipe};
use crate::terminal::print;

/// Each option applies to the `-g`s after it, so their order is kept.
pub struct Dataset(Vec<Step>);

#[derive(Clone)]
enum Step {
    Format(Format),
    Seed(u64),
    Bounds(Bounds),
    Generate(Recipe),
}

#[derive(Clone, Copy)]
enum Format {
    Text,
    Binary,
    Type,
}

fn options() -> Vec<Arg> {
    let option = |name: &str| Arg::new(name.to_string()).long(name.to_string());
    let format = |name, format| {
        let parser = move |_: &str| Ok::<_, String>(Step::Format(format));
        option(name).num_args(0).default_missing_value("").value_parser(parser)
    };
    let seed = clap::builder::TypedValueParser::map(value_parser!(i64), |n| Step::Seed(n as u64));
    let mut options = vec![
        option("generate")
            .short('g')
            .value_name("TYPE")
            .value_parser(|text: &str| Recipe::parse(text).map(Step::Generate))
            .help("Generate a value of a type such as [10]f32; a literal stands for itself"),
        format("binary", Format::Binary).short('b').help("Print in the binary format"),
        format("text", Format::Text).help("Print as text, which is the default"),
        format("type", Format::Type).short('t').help("Print the types instead of the values"),
        option("seed").short('s').value_name("N").value_parser(seed).help("The seed [default: 1]"),
    ];
    options.extend(PrimType::NAMED.into_iter().filter(|ty| ty.is_numeric()).map(|ty| {
        let usual = if ty.is_float() { "0:1" } else { "all" };
        option(&format!("{ty}-bounds"))
            .value_name("MIN:MAX")
            .value_parser(move |text: &str| Bounds::parse(text, ty).map(Step::Bounds))
            .help(format!("The range of {ty} values, with both ends [default: {usual}]"))
    }));
    let takes_value = |option: &Arg| option.get_value_names().is_some();
    let repeatable = options.into_iter().map(|option| option.action(ArgAction::Append));
    repeatable.map(|option| option.clone().allow_hyphen_values(takes_value(&option))).collect()
}

impl Args for Dataset {
    fn augment_args(command: Command) -> Command {
        command.args(options()).after_help(
            "An option applies to each -g after it. Without -g, the values come from standard input.",
        )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Dataset::augment_args(command)
    }
}

impl FromArgMatches for Dataset {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Dataset, clap::Error> {
        let mut steps = Vec::new();
        for name in matches.ids().map(clap::Id::as_str) {
            let positions = matches.indices_of(name).into_iter().flatten();
            steps.extend(positions.zip(matches.get_many::<Step>(name).into_iter().flatten()));
        }
        steps.sort_by_key(|&(position, _)| position);
        Ok(Dataset(steps.into_iter().map(|(_, step)| step.clone()).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Dataset::from_arg_matches(matches).map(|dataset| *self = dataset)
    }
}

impl Dataset {
    pub fn run(&self) -> Result<ExitCode, Error> {
        let (mut format, mut random, mut bounds) = (Format::Text, Rng::with_seed(1), Vec::new());
        for step in &self.0 {
            match step {
                Step::Format(chosen) => format = *chosen,
                Step::Seed(seed) => random.seed(*seed),
                Step::Bounds(given) => bounds.push(*given),
                Step::Generate(recipe) => format.print(&recipe.generate(&bounds, &mut random)?)?,
            }
        }
        if !self.0.iter().any(|step| matches!(step, Step::Generate(_))) {
            read_standard_input()?.iter().try_for_each(|value| format.print(value))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Format {
    fn print(self, value: &Value) -> Result<(), Error> {
        match self {
            Format::Text => print(format!("{value}\n")),
            Format::Binary => print(value.to_binary()),
            Format::Type => print(format!("{}\n", value.sized_type())),
        }
    }
}

fn read_standard_input() -> Result<Vec<Value>, Error> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input).map_err(Error::file("read", "standard input".as_ref()))?;
    kenaz_data::read_all(&input)
        .map_err(|fault| Error::Input(format!("Cannot read the input, at {fault}.")))
}

#[derive(Args)]
pub struct DataCompare {
    /// The values to judge
    #[arg(value_name = "FILE_A")]
    actual: PathBuf,
    /// The values that they should be
    #[arg(value_name = "FILE_B")]
    expected: PathBuf,
}

impl DataCompare {
    /// A difference gives exit status 2, as in Futhark.
    pub fn run(&self) -> Result<ExitCode, Error> {
        let actual = Values::File(self.actual.clone()).read()?;
        let expected = Values::File(self.expected.clone()).read()?;
        let mut status = ExitCode::SUCCESS;
        for difference in kenaz_data::test_differences(&actual, &expected) {
            print(format!("{difference}\n"))?;
            status = ExitCode::from(2);
        }
        Ok(status)
    }
}
