//! Decides whether a case went as its block expects.

use std::cell::OnceCell;
use std::path::Path;

use kenaz_data::Value;
use kenaz_driver::Error;

use crate::blocks::{Case, Expectation};
use crate::cases::Call;
use crate::server::Executable;
use crate::toolchain::Toolchain;

impl Expectation {
    pub(crate) fn needs_results(&self) -> bool {
        matches!(self, Expectation::Values(_) | Expectation::Automatic)
    }

    /// `automatic` gives the values of an `auto output`.
    pub(crate) fn judge(
        &self,
        outcome: Result<Vec<Value>, Error>,
        automatic: impl FnOnce() -> Result<Vec<Value>, Error>,
    ) -> Result<(), Error> {
        let (results, expected) = match (self, outcome) {
            (Expectation::Failure(pattern), Err(Error::Failure(message))) => {
                // The interpreter leaves that word to whoever prints its message.
                let message = format!("Error: {}", message.trim_start_matches("Error: "));
                return match pattern.is_found_in(&message) {
                    true => Ok(()),
                    false => {
                        wrong(format!("Expected an error like {pattern}, but got:\n{message}"))
                    }
                };
            }
            (_, Err(error)) => return Err(error),
            (Expectation::Failure(pattern), Ok(_)) => {
                return wrong(format!("Expected an error like {pattern}, but the run succeeded."));
            }
            (Expectation::Success, Ok(_)) => return Ok(()),
            (Expectation::Values(values), Ok(results)) => (results, values.read()?),
            (Expectation::Automatic, Ok(results)) => (results, automatic()?),
        };
        let difference = kenaz_data::test_differences(&results, &expected).next();
        difference.map_or(Ok(()), |difference| wrong(format!("Wrong result: {difference}.")))
    }
}

fn wrong(message: String) -> Result<(), Error> {
    Err(Error::Failure(message))
}

/// Computes the `auto output`s of a program, which it compiles at the first need.
pub(crate) struct Reference<'a> {
    program: &'a Path,
    toolchain: Toolchain,
    executable: OnceCell<Executable>,
}

impl<'a> Reference<'a> {
    pub fn new(program: &'a Path, toolchain: &Toolchain) -> Self {
        Reference { program, toolchain: toolchain.reference(), executable: OnceCell::new() }
    }

    pub fn results(&self, case: &Case) -> Result<Vec<Value>, Error> {
        self.run(case).map_err(|error| Error::Input(format!("There is no `auto output`: {error}")))
    }

    fn run(&self, case: &Case) -> Result<Vec<Value>, Error> {
        let executable = match self.executable.get() {
            Some(executable) => executable,
            None => {
                let executable = self.toolchain.compile(self.program)?;
                self.executable.get_or_init(|| executable)
            }
        };
        let mut server = executable.start(&[])?;
        Call::prepare(&mut server, case)?.run(&mut server, true)
    }
}
