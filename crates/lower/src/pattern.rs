//! The variables of a call, and the patterns that test values and bind them.

use kenaz_ir::{Atom, Origin};
use kenaz_sema::typed::{Pattern, ShapeStep, VarId};
use rustc_hash::FxHashMap;

use crate::value::{Tree, Value};
use crate::{Lowered, Lowerer};

#[derive(Default)]
pub struct Frame {
    values: FxHashMap<VarId, Value>,
    /// Each binding made, with the value that it replaced.
    history: Vec<(VarId, Option<Value>)>,
    /// The call, if the function is evaluated in place.
    pub caller: Option<Origin>,
}

impl Frame {
    pub fn called_from(caller: Option<Origin>) -> Frame {
        Frame { caller, ..Frame::default() }
    }

    pub fn bind(&mut self, var: VarId, value: Value) {
        self.history.push((var, self.values.insert(var, value)));
    }

    pub fn mark(&self) -> usize {
        self.history.len()
    }

    pub fn roll_back(&mut self, mark: usize) {
        for (var, old) in self.history.drain(mark..).rev() {
            match old {
                Some(value) => self.values.insert(var, value),
                None => self.values.remove(&var),
            };
        }
    }
}

impl Lowerer<'_> {
    pub fn lookup(&self, var: VarId) -> Lowered<Value> {
        self.frame.values.get(&var).cloned().ok_or_else(|| {
            let name = &self.program.var_names[var];
            self.error(&format!("internal error: `{name}` has no value here"))
        })
    }

    /// Binds the variables of a pattern that is known to match.
    pub fn bind(&mut self, pattern: &Pattern, value: &Value) {
        match pattern {
            Pattern::Wildcard | Pattern::Literal(_) => {}
            Pattern::Var(var) => self.frame.bind(*var, value.clone()),
            Pattern::Record(fields) => self.bind_all(fields, value.fields()),
            Pattern::Constructor(constructor, parts) => {
                self.bind_all(parts, &value.payload(*constructor));
            }
            Pattern::Sized(sizes, inner) => {
                for size in sizes {
                    let length = self.length_at(value, &size.path, 0);
                    self.frame.bind(size.var, Tree::Leaf(length));
                }
                self.bind(inner, value);
            }
        }
    }

    fn bind_all(&mut self, patterns: &[Pattern], values: &[Value]) {
        patterns.iter().zip(values).for_each(|(pattern, value)| self.bind(pattern, value));
    }

    fn length_at(&self, value: &Value, path: &[ShapeStep], depth: usize) -> Atom {
        let Some((step, rest)) = path.split_first() else { return self.size(value, depth) };
        match *step {
            ShapeStep::Row => self.length_at(value, rest, depth + 1),
            ShapeStep::Field(field) => self.length_at(&value.fields()[field], rest, depth),
            ShapeStep::Payload(constructor, part) => {
                self.length_at(&value.payload(constructor)[part], rest, depth)
            }
        }
    }

    pub fn matches(&mut self, pattern: &Pattern, value: &Value) -> Atom {
        match pattern {
            Pattern::Wildcard | Pattern::Var(_) => true.into(),
            Pattern::Literal(literal) => self.b.eq(value.atom(), *literal),
            Pattern::Record(fields) => self.all_match(true.into(), fields, value.fields()),
            Pattern::Constructor(constructor, parts) => {
                let tagged = self.has_constructor(value, *constructor);
                self.all_match(tagged, parts, &value.payload(*constructor))
            }
            Pattern::Sized(_, inner) => self.matches(inner, value),
        }
    }

    fn all_match(&mut self, so_far: Atom, patterns: &[Pattern], values: &[Value]) -> Atom {
        patterns.iter().zip(values).fold(so_far, |all, (pattern, value)| {
            let matches = self.matches(pattern, value);
            self.b.and(all, matches)
        })
    }
}
