//! Tests one program.

use std::collections::BTreeSet;
use std::path::Path;

use kenaz_driver::{Error, Program};

use super::Test;
use crate::blocks::{Blocks, Case, Excluded, Input, Pattern};
use crate::cases::Call;
use crate::judge::Reference;
use crate::server::{Executable, Server};
use crate::terminal::indent;
use crate::{parallel, property};

#[derive(Default)]
pub(super) struct Verdict {
    pub failures: Vec<String>,
    pub notes: BTreeSet<String>,
    pub is_skipped: bool,
}

pub(super) fn test(path: &Path, request: &Test) -> Verdict {
    let mut tester = Tester { path, request, verdict: Verdict::default() };
    if let Err(error) = parallel::guarded(|| tester.run()) {
        tester.verdict.failures.push(error.to_string());
    }
    tester.verdict
}

struct Tester<'a> {
    path: &'a Path,
    request: &'a Test,
    verdict: Verdict,
}

impl Tester<'_> {
    fn run(&mut self) -> Result<(), Error> {
        let Test { toolchain, typecheck, interpreted, internalise, compile, .. } = self.request;
        let Some(blocks) = self.chosen_blocks()? else {
            self.verdict.is_skipped = true;
            return Ok(());
        };
        if let Some(pattern) = &blocks.rejection {
            return self.expect_rejection(pattern);
        }
        let warnings = if *typecheck {
            toolchain.check(self.path)?.map_err(Error::Input)?
        } else if *interpreted || *internalise {
            let program = Program::load(self.path)?;
            match internalise {
                true => drop(program.show_ir(toolchain.options()?, "lower")?),
                false => self.interpret(&program, &blocks),
            }
            toolchain.accept(&program.warnings().into())?
        } else {
            let executable = toolchain.compile(self.path)?;
            match compile {
                true => self.install(&executable)?,
                false => self.run_compiled(&executable, &blocks),
            }
            executable.warnings
        };
        blocks.warnings.iter().try_for_each(|pattern| self.expect_warning(pattern, &warnings))
    }

    /// Without what the options and the tags leave out.
    fn chosen_blocks(&mut self) -> Result<Option<Blocks>, Error> {
        let Test { toolchain, interpreted, structure, exclude, entry_point, .. } = self.request;
        let mut blocks = Blocks::of_program(self.path)?;
        let unfit = if *interpreted { "compiled".into() } else { toolchain.excluding_tag() };
        let excluded = Excluded([&["notest".into(), unfit], exclude.as_slice()].concat());
        if blocks.has_structure {
            self.note("`structure` describes Futhark's own compiler, and is skipped");
        }
        if let Some(tag) = excluded.among(&blocks.tags) {
            self.note(&format!("skipped for the tag `{tag}`"));
            return Ok(None);
        }
        let is_chosen = |name: &String| entry_point.as_ref().is_none_or(|chosen| chosen == name);
        blocks.cases.retain(|case| is_chosen(&case.entry) && excluded.among(&case.tags).is_none());
        blocks.properties.retain(is_chosen);
        let lacks_entry =
            entry_point.is_some() && blocks.cases.is_empty() && blocks.properties.is_empty();
        Ok((!structure && !lacks_entry).then_some(blocks))
    }

    fn note(&mut self, note: &str) {
        self.verdict.notes.insert(note.into());
    }

    fn record(&mut self, subject: String, outcome: Result<(), Error>) {
        if let Err(error) = outcome {
            self.verdict.failures.push(format!("{subject}:\n{}", indent(&error.to_string())));
        }
    }

    fn expect_rejection(&mut self, pattern: &Pattern) -> Result<(), Error> {
        match self.request.toolchain.check(self.path)? {
            Ok(_) => {
                Err(Error::Input(format!("Expected a compile error like {pattern}, but got none.")))
            }
            Err(message) => self.compare_wording("an error", pattern, &message),
        }
    }

    /// A pattern such as `^$` forbids warnings.
    fn expect_warning(&mut self, pattern: &Pattern, warnings: &str) -> Result<(), Error> {
        match (pattern.is_found_in(warnings), warnings.is_empty() || pattern.is_found_in("")) {
            (false, true) => {
                let found = if warnings.is_empty() { " none." } else { ":\n" };
                Err(Error::Input(format!(
                    "Expected warnings like {pattern}, but got{found}{warnings}"
                )))
            }
            _ => self.compare_wording("a warning", pattern, warnings),
        }
    }

    /// Patterns are mostly written for Futhark's wording, which ours does not follow.
    fn compare_wording(&mut self, what: &str, pattern: &Pattern, said: &str) -> Result<(), Error> {
        if pattern.is_found_in(said) {
            return Ok(());
        }
        if self.request.match_wording {
            return Err(Error::Input(format!("Expected {what} like {pattern}, but got:\n{said}")));
        }
        self.note(&format!("{what} comes as expected, but in other words; see --match-wording"));
        Ok(())
    }

    fn install(&self, executable: &Executable) -> Result<(), Error> {
        let beside = self.path.with_extension("");
        if beside == self.path {
            return Err(Error::Input("To be compiled, a program needs an extension.".into()));
        }
        std::fs::copy(&executable.path, &beside).map(drop).map_err(Error::file("write", &beside))
    }

    fn interpret(&mut self, program: &Program, blocks: &Blocks) {
        let reference = Reference::new(self.path, &self.request.toolchain);
        if !blocks.properties.is_empty() {
            self.note("properties are not interpreted");
        }
        for case in &blocks.cases {
            if matches!(case.input, Input::Script(..) | Input::ScriptFile(..)) {
                self.note("`script input` is not interpreted");
                continue;
            }
            let outcome = case.input.bytes().and_then(|input| {
                let entry = program.entry_point(&case.entry)?;
                entry.interpret(&entry.read_arguments(&input)?)
            });
            self.record(title(case), case.expectation.judge(outcome, || reference.results(case)));
        }
    }

    fn run_compiled(&mut self, executable: &Executable, blocks: &Blocks) {
        let reference = Reference::new(self.path, &self.request.toolchain);
        let mut running = None;
        for case in &blocks.cases {
            let outcome = self.server(&mut running, executable).and_then(|server| {
                Call::prepare(server, case)?.run(server, case.expectation.needs_results())
            });
            self.record(title(case), case.expectation.judge(outcome, || reference.results(case)));
        }
        let seed = self.request.seed.unwrap_or_else(|| fastrand::u32(..).into());
        for name in &blocks.properties {
            let server = self.server(&mut running, executable);
            let outcome = server.and_then(|server| property::check(server, name, seed));
            self.record(format!("property `{name}`"), outcome);
        }
    }

    /// One server runs all the cases, unless one of them ends it.
    fn server<'s>(
        &mut self,
        running: &'s mut Option<Server>,
        executable: &Executable,
    ) -> Result<&'s mut Server, Error> {
        let server = match running.take().filter(|server| !server.has_stopped()) {
            Some(server) => server,
            None => {
                let mut server = executable.start(&[])?;
                self.verdict.notes.extend(server.take_warnings());
                server
            }
        };
        Ok(running.insert(server))
    }
}

fn title(case: &Case) -> String {
    format!("`{}` on {}", case.entry, case.name)
}
