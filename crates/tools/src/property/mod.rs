//! Looks for a value on which a `#[prop]` entry point is false, and then for a smaller one.

mod generate;
mod shrink;

use fastrand::Rng;
use kenaz_base::{PrimType, Scalar};
use kenaz_driver::Error;

use crate::cursor::Cursor;
use crate::server::{Entry, Server, Term, Type};
use crate::terminal::join;

const TRIALS: usize = 100;
const USUAL_SIZE: usize = 50;
/// How many smaller values are tried in all.
const SHRINK_ATTEMPTS: usize = 5000;
/// How often in a row a program's own shrinker may find nothing.
const SHRINKER_PATIENCE: usize = 100;

struct Property {
    entry: Entry,
    ty: Type,
    generator: Option<Entry>,
    shrinker: Option<Entry>,
    size: usize,
}

struct Counterexample {
    value: Term,
    /// The message, if the property failed to give an answer at all.
    failure: Option<String>,
}

pub(crate) fn check(server: &mut Server, name: &str, seed: i64) -> Result<(), Error> {
    let property = Property::find(server, name)?;
    let mut random = Rng::with_seed(seed as u64);
    for trial in 1..=TRIALS {
        let candidate = property.candidate(server, trial, &mut random)?;
        let Some(mut found) = property.refute(server, candidate)? else { continue };
        let mut lines = vec![format!("Refuted by value {trial}, with --seed={seed}.")];
        let shrunk = property
            .shrinker
            .as_ref()
            .map(|shrinker| property.shrink_with(server, shrinker, &mut found, &mut random));
        if !matches!(shrunk, Some(Ok(()))) {
            lines.extend(
                shrunk.and_then(Result::err).map(|it| format!("The shrinker failed: {it}")),
            );
            property.shrink(server, &mut found);
        }
        lines.push(format!("Counterexample: {}", found.value));
        lines.extend(found.failure);
        return Err(Error::Failure(join(lines, "\n")));
    }
    Ok(())
}

impl Property {
    fn find(server: &mut Server, name: &str) -> Result<Property, Error> {
        let entry = server.entry(name)?;
        let ([ty], true) = (entry.inputs.as_slice(), entry.outputs == ["bool"]) else {
            return Err(wrong_type(&entry, "t -> bool"));
        };
        let attributes = server.ask(&["attributes", name])?;
        let settings = attributes.iter().find_map(|attribute| settings(attribute));
        let settings = settings.ok_or_else(|| Error::Input(format!("`{name}` lacks #[prop].")))?;
        let setting = |wanted| settings.iter().find(|(name, _)| *name == wanted).map(|it| it.1);
        let mut helper = |role, inputs: [&str; 2]| {
            let Some(name) = setting(role) else { return Ok(None) };
            match server.entry(name)? {
                entry if entry.inputs == inputs && entry.outputs == [ty.as_str()] => {
                    Ok(Some(entry))
                }
                entry => Err(wrong_type(&entry, &format!("{} -> {ty}", inputs.join(" -> ")))),
            }
        };
        let (generator, shrinker) =
            (helper("gen", ["i64", "u64"])?, helper("shrink", [ty, "u64"])?);
        let size = setting("size").map_or(Ok(USUAL_SIZE), str::parse);
        let size =
            size.map_err(|_| Error::Input("The `size` of #[prop] must be a count.".into()))?;
        Ok(Property { ty: server.describe(ty)?, entry, generator, shrinker, size })
    }

    fn candidate(
        &self,
        server: &mut Server,
        trial: usize,
        random: &mut Rng,
    ) -> Result<Term, Error> {
        let Some(generator) = &self.generator else {
            return generate::value(&self.ty, (self.size * trial).div_ceil(TRIALS), random);
        };
        let size = Term::Data(Scalar::from_int(PrimType::I64, self.size as i128).into());
        let seed = random_word(random);
        self.produce(server, generator, [&size, &seed]).map_err(|error| {
            Error::Failure(format!("`{} {size} {seed}` failed: {error}", generator.name))
        })
    }

    fn produce(
        &self,
        server: &mut Server,
        helper: &Entry,
        arguments: [&Term; 2],
    ) -> Result<Term, Error> {
        server.scope(|server| {
            let types = server.describe_all(&helper.inputs)?;
            let arguments = server.upload_all(&arguments, &types)?;
            let (results, _) = server.call(helper, &arguments)?;
            server.dissect(&results[0], &self.ty)
        })
    }

    fn refute(&self, server: &mut Server, value: Term) -> Result<Option<Counterexample>, Error> {
        let answer = server.scope(|server| {
            let argument = server.upload(&value, &self.ty)?;
            let (results, _) = server.call(&self.entry, &[argument])?;
            server.download_all(&results)
        });
        match answer {
            Ok(answer) if answer == [Term::Data(Scalar::from(true).into())] => Ok(None),
            Ok(_) => Ok(Some(Counterexample { value, failure: None })),
            Err(Error::Failure(message)) => {
                Ok(Some(Counterexample { value, failure: Some(message) }))
            }
            Err(error) => Err(error),
        }
    }

    /// A smaller value counts if it has the type, and refutes the property in the same way.
    fn refute_alike(
        &self,
        server: &mut Server,
        value: Term,
        known: &Counterexample,
    ) -> Option<Counterexample> {
        let found = self.refute(server, value).ok()??;
        (found.failure.is_some() == known.failure.is_some()).then_some(found)
    }

    fn shrink(&self, server: &mut Server, found: &mut Counterexample) {
        let mut attempts = 0..SHRINK_ATTEMPTS;
        loop {
            let mut smaller = shrink::smaller(&found.value).zip(&mut attempts);
            let better = smaller.find_map(|(value, _)| self.refute_alike(server, value, found));
            drop(smaller);
            let Some(better) = better else { return };
            *found = better;
        }
    }

    fn shrink_with(
        &self,
        server: &mut Server,
        shrinker: &Entry,
        found: &mut Counterexample,
        random: &mut Rng,
    ) -> Result<(), Error> {
        let mut last_success = 0;
        for attempt in 0..SHRINK_ATTEMPTS {
            let value = self.produce(server, shrinker, [&found.value, &random_word(random)])?;
            let changed = Some(value).filter(|value| *value != found.value);
            match changed.and_then(|value| self.refute_alike(server, value, found)) {
                Some(better) => (*found, last_success) = (better, attempt),
                None if attempt - last_success >= SHRINKER_PATIENCE => break,
                None => {}
            }
        }
        Ok(())
    }
}

fn random_word(random: &mut Rng) -> Term {
    Term::Data(Scalar::from_bits(PrimType::U64, random.u64(..)).into())
}

fn wrong_type(entry: &Entry, wanted: &str) -> Error {
    let ty = join(entry.inputs.iter().chain(&entry.outputs), " -> ");
    Error::Input(format!("`{}` has type {ty}, but needs {wanted}.", entry.name))
}

/// `prop(gen(f), size(3))` gives `gen` with `f`, and `size` with `3`. Other attributes give none.
fn settings(attribute: &str) -> Option<Vec<(&str, &str)>> {
    let (mut cursor, mut settings) = (Cursor::new(attribute), Vec::new());
    let is_in_word = |letter: char| !"(), ".contains(letter);
    if cursor.take_while(is_in_word) != "prop" {
        return None;
    }
    while cursor.eat("(") || cursor.eat(",") {
        let name = cursor.take_while(is_in_word);
        if cursor.eat("(") {
            settings.push((name, cursor.take_while(is_in_word)));
            cursor.eat(")");
        }
    }
    Some(settings)
}
