//! The derivatives of the functions that are not inlined, each made once for each choice of
//! active parameters.

use cranelift_entity::EntityRef;
use indexmap::IndexMap;
use kenaz_base::{Diagnostic, Direction};
use kenaz_ir::{
    Atom, Body, Builder, Function, FunctionId, Lambda, Origin, Program, Substitution, Tables, Var,
};
use rustc_hash::FxHashSet;

use super::build::{self, like};
use super::{forward, recursion, reverse};
use crate::Target;
use crate::edit::{atoms, retain_flagged};

/// A function that is made from another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Variant {
    /// In the flagged parameters. Forward, it also takes their tangents, and also returns every
    /// result's. In reverse, it also takes the results and their adjoints, and returns theirs.
    Derivative(Direction, Vec<bool>),
    Record,
    Lookup,
}

/// What the derivatives of one depth share.
pub(super) struct Context {
    /// Whether no other derivative will be taken of this code.
    pub is_last: bool,
    pub target: Target,
    /// The recursive functions whose reverse has a tape.
    pub taped: FxHashSet<FunctionId>,
    first_free: usize,
    derived: IndexMap<(FunctionId, Variant), FunctionId>,
    error: Option<Diagnostic>,
}

impl Context {
    pub fn new(program: &Program, target: Target, is_last: bool) -> Context {
        let first_free = program.functions.keys().map(|id| id.index() + 1).max().unwrap_or(0);
        // A GPU would write the tape a word at a time, and a further derivative would copy it.
        let has_tapes = is_last && target == Target::Cpu;
        let taped =
            if has_tapes { recursion::taped_functions(program) } else { FxHashSet::default() };
        Context { is_last, target, taped, first_free, derived: IndexMap::new(), error: None }
    }

    pub fn reject(&mut self, tables: &Tables, origin: Origin, message: &str) {
        self.error.get_or_insert_with(|| build::error(tables, origin, message));
    }

    pub fn derived(&mut self, id: FunctionId, variant: Variant) -> FunctionId {
        let next = FunctionId::new(self.first_free + self.derived.len());
        *self.derived.entry((id, variant)).or_insert(next)
    }

    /// The function whose lookup this is.
    fn looked_up(&self, id: FunctionId) -> Option<FunctionId> {
        let ((original, variant), _) =
            self.derived.get_index(id.index().checked_sub(self.first_free)?)?;
        (*variant == Variant::Lookup).then_some(*original)
    }

    /// Makes the functions that have been asked for, and those that they ask for.
    pub fn finish(mut self, program: &mut Program) -> Result<(), Diagnostic> {
        let mut made = 0;
        while let Some((key, &new)) = self.derived.get_index(made) {
            let ((id, variant), tables) = (key.clone(), &mut program.tables);
            let original = match self.looked_up(id) {
                Some(id) => &recursion::replay(&program.functions[&id], &mut self, tables),
                None => &program.functions[&id],
            };
            let function = match variant {
                Variant::Derivative(direction, active) => {
                    self.derive(original, direction, &active, tables)
                }
                Variant::Record => recursion::recording(original, &mut self, tables),
                Variant::Lookup => recursion::lookup(original, tables),
            };
            program.functions.insert(new, function);
            made += 1;
        }
        self.error.map_or(Ok(()), Err)
    }

    fn derive(
        &mut self,
        function: &Function,
        direction: Direction,
        active: &[bool],
        tables: &mut Tables,
    ) -> Function {
        let lambda = Lambda { params: function.params.clone(), body: function.body.clone() };
        let mut renaming = Substitution::default();
        let mut rename = |vars: &[Var]| -> Vec<Var> {
            vars.iter().map(|&var| renaming.rebind(var, tables)).collect()
        };
        let (mut params, mut results) = (rename(&function.params), rename(&function.results));
        let (args, mut derived) = (atoms(&params), Vec::new());
        for (&param, &is_active) in params.iter().zip(active) {
            derived.push(is_active.then(|| like(tables, param)));
        }
        let of_results: Vec<Var> = results.iter().map(|&result| like(tables, result)).collect();
        let mut builder = Builder::new(tables, function.origin);
        let returned = match direction {
            Direction::Forward => {
                let seeds: Vec<_> = derived.iter().map(|var| var.map(Atom::from)).collect();
                let (values, tangents) = forward::jvp(&mut builder, self, &lambda, &args, &seeds);
                params.extend(derived.into_iter().flatten());
                results.extend(of_results);
                [values, tangents].concat()
            }
            Direction::Reverse => {
                let seeds: Vec<_> = of_results.iter().map(|&var| Some(var.into())).collect();
                let (_, mut adjoints) =
                    reverse::vjp(&mut builder, self, &lambda, &args, active, &seeds);
                params.extend(results.into_iter().chain(of_results));
                results = derived.into_iter().flatten().collect();
                retain_flagged(&mut adjoints, active);
                adjoints
            }
        };
        Function {
            name: format!("{}_{direction:?}", function.name).to_lowercase(),
            consumed: vec![false; params.len()],
            fresh: vec![false; results.len()],
            params,
            results,
            body: Body { stmts: builder.stmts, results: returned },
            ..*function
        }
    }
}
