//! Patterns, with slots in place of their variables.

use kenaz_base::Scalar;
use kenaz_sema::typed::Pattern;

use super::Compiler;
use super::shapes::SizePlace;
use crate::machine::Machine;
use crate::value::Value;

pub(super) enum Matcher {
    Anything,
    Slot(usize),
    Fields(Vec<Matcher>),
    Literal(Scalar),
    Constructor(usize, Box<Matcher>),
    Sized(Vec<(usize, SizePlace)>, Box<Matcher>),
}

impl Compiler<'_> {
    pub(super) fn pattern(&mut self, pattern: &Pattern) -> Matcher {
        match pattern {
            Pattern::Wildcard => Matcher::Anything,
            Pattern::Var(var) => Matcher::Slot(self.slot(*var)),
            Pattern::Record(fields) => self.fields(fields),
            Pattern::Literal(scalar) => Matcher::Literal(*scalar),
            Pattern::Constructor(tag, payload) => {
                Matcher::Constructor(*tag, self.fields(payload).into())
            }
            Pattern::Sized(sizes, inner) => {
                let sizes =
                    sizes.iter().map(|size| (self.slot(size.var), SizePlace::new(&size.path)));
                Matcher::Sized(sizes.collect(), self.pattern(inner).into())
            }
        }
    }

    fn fields(&mut self, fields: &[Pattern]) -> Matcher {
        if fields.is_empty() {
            return Matcher::Anything;
        }
        Matcher::Fields(fields.iter().map(|field| self.pattern(field)).collect())
    }
}

impl Matcher {
    /// For a pattern that cannot fail.
    #[inline]
    pub fn bind(&self, machine: &mut Machine, value: Value) {
        match self {
            Matcher::Slot(slot) => machine.store(*slot, value),
            _ => drop(self.matches(machine, &value)),
        }
    }

    /// Binds variables as far as the value matches.
    pub fn matches(&self, machine: &mut Machine, value: &Value) -> bool {
        match self {
            Matcher::Anything => true,
            Matcher::Slot(slot) => {
                machine.store(*slot, value.clone());
                true
            }
            Matcher::Fields(fields) => fields
                .iter()
                .zip(value.fields())
                .all(|(field, value)| field.matches(machine, value)),
            Matcher::Literal(scalar) => Value::from(*scalar).equals(value),
            Matcher::Constructor(tag, payload) => {
                let fields = value.fields();
                fields[0].scalar().bits() == *tag as u64
                    && payload.matches(machine, &fields[1 + tag])
            }
            Matcher::Sized(sizes, inner) => {
                sizes
                    .iter()
                    .for_each(|(slot, place)| machine.store(*slot, place.read(value).into()));
                inner.matches(machine, value)
            }
        }
    }
}
