//! What the modules of [`build`](crate::build) run on.

use kenaz_base::{PrimType, Scalar};
use kenaz_driver::{Argument as Input, Callable, Leaf, Portable};

use crate::argument::{Arguments, Results};
use crate::element::{Words, words_of};
use crate::{Argument, Backend, Element, Error, ErrorKind, Result};

/// Includes the module that [`build::Futhark`](crate::build::Futhark) has made of the file with this
/// stem. It is best put in a `mod` of its own.
#[macro_export]
macro_rules! include_futhark {
    ($stem:literal) => {
        include!(concat!(env!("OUT_DIR"), "/kenaz/", $stem, "/module.rs"));
    };
}

/// A back end, and the shared objects of its runtime and of the program.
pub type Code = (Backend, &'static [u8], &'static [u8]);

/// The entry points of a loaded program.
#[derive(Clone)]
pub struct Module(Vec<Callable>);

#[doc(hidden)]
impl Module {
    pub fn load(backend: Backend, codes: &[Code], signatures: &str) -> Result<Module> {
        let code = codes.iter().find(|code| code.0 == backend).zip(backend.compiled());
        let Some((&(_, runtime, program), compiled)) = code else {
            let names: Vec<String> = codes.iter().map(|code| code.0.to_string()).collect();
            let built = names.join(", ");
            let message = format!("This module was not built for {backend}, but for: {built}.");
            return Err(Error::new(ErrorKind::Unavailable, message));
        };
        let library =
            Portable { runtime, program }.load(compiled, signatures).map_err(Error::of)?;
        let entries = library.signatures().iter().map(|signature| library.entry(signature.name()));
        Ok(Module(entries.collect::<std::result::Result<_, _>>().map_err(Error::of)?))
    }

    pub fn call(&self, entry: usize, arguments: Arguments) -> Result<Results> {
        arguments.give(|arguments| self.0[entry].call(arguments))
    }
}

/// For a Futhark entry point that takes `()`.
impl Argument<()> for () {
    fn pass<'a>(&'a self, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.scalar(Scalar::UNIT);
        Ok(())
    }
}

/// A value that only Futhark looks into.
pub struct Opaque(Vec<Leaf>);

#[doc(hidden)]
impl Opaque {
    pub fn take(results: &mut Results, leaves: usize) -> Opaque {
        Opaque(results.0.by_ref().take(leaves).collect())
    }

    pub fn pass<'a>(&'a self, arguments: &mut Arguments<'a>) -> Result<()> {
        arguments.inputs.extend(self.0.iter().map(Input::from));
        Ok(())
    }
}

/// The scalars of a sum as Futhark lays them out: a tag, and slots that constructors share.
pub struct Slots(Words);

#[doc(hidden)]
impl Slots {
    pub fn new(count: usize, tag: usize) -> Slots {
        let mut words = Words::from_elem(0, count);
        words[0] = tag as u64;
        Slots(words)
    }

    pub fn with<T: Element>(mut self, value: T, places: &[usize]) -> Slots {
        places.iter().zip(words_of(value)).for_each(|(&place, word)| self.0[place] = word);
        self
    }

    pub fn pass(self, types: &[PrimType], arguments: &mut Arguments) -> Result<()> {
        let scalars = types.iter().zip(self.0).map(|(&ty, bits)| Scalar::from_bits(ty, bits));
        scalars.for_each(|scalar| arguments.scalar(scalar));
        Ok(())
    }

    pub fn take(results: &mut Results, count: usize) -> Slots {
        let unsigned = |scalar: Scalar| Scalar::from_bits(scalar.ty().unsigned(), scalar.bits());
        Slots((0..count).map(|_| unsigned(results.scalar()).bits()).collect())
    }

    pub fn tag(&self) -> usize {
        self.0[0] as usize
    }

    pub fn get<T: Element>(&self, places: &[usize]) -> T {
        T::load(&places.iter().map(|&place| self.0[place]).collect::<Words>())
    }
}
