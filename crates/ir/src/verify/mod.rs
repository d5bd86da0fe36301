//! Checks the invariants of the IR, so that a faulty pass is caught where it runs.
//!
//! - Every variable is bound exactly once in the whole program.
//! - Operands, certificates and the sizes in types are in scope. An operator sees no index of its
//!   own space.
//! - Sizes and indices are `i64`, conditions `bool`, and certificates `Unit`.
//! - Each operation, body and call has the right number of operands and results, with the right
//!   element types and ranks.
//! - Sizes that must be equal are not two different constants, in a statement that surely runs.
//!   Code after an assertion or under a branch may be dead, and then has any sizes.
//! - An accumulator is never a result.
//! - An entry point's function has the convention of [`Entry`](crate::Entry), and is never called.
//! - The program has only the types, operations and levels of its [`Stage`].

mod ops;
mod seg;

use cranelift_entity::SecondaryMap;
use kenaz_base::PrimType;
use rustc_hash::FxHashMap;

use crate::{Atom, Body, Entry, Function, Op, Program, Stmt, Type, Var};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Segmented operations have one axis, and none is parallel yet.
    Combinators,
    /// Every segmented operation has its level, and none is a `Fold::Concat`.
    Parallel,
    /// As `Parallel`, with buffers in the place of arrays.
    Planned,
}

type Verdict<T = ()> = Result<T, String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}
use ensure;

/// Describes the first broken invariant, and says where it is.
pub fn verify(program: &Program, stage: Stage) -> Result<(), String> {
    let mut verifier = Verifier {
        program,
        stage,
        states: SecondaryMap::new(),
        scope: Vec::new(),
        targets: FxHashMap::default(),
        surely_runs: true,
    };
    for stmt in &program.constants {
        verifier.stmt(stmt).map_err(|fault| format!("{fault}\n  in the constants"))?;
    }
    let initialises = verifier.surely_runs;
    for (&id, function) in &program.functions {
        verifier.surely_runs =
            initialises && program.entries.iter().any(|entry| entry.function == id);
        let verdict = verifier.scoped(|verifier| verifier.function(function));
        verdict.map_err(|fault| format!("{fault}\n  in function {id} {}", function.name))?;
    }
    program.entries.iter().try_for_each(|entry| {
        verifier
            .entry(entry)
            .map_err(|fault| format!("{fault}\n  in entry point {}", entry.signature.name))
    })
}

fn may_fail(stmt: &Stmt) -> bool {
    stmt.attributes.unchecked || stmt.any(&mut |s| matches!(s.op, Op::Assert(_) | Op::Call(..)))
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Unbound,
    InScope,
    OutOfScope,
}

struct Verifier<'a> {
    program: &'a Program,
    stage: Stage,
    states: SecondaryMap<Var, State>,
    scope: Vec<Var>,
    /// The arrays behind each handle.
    targets: FxHashMap<Var, Vec<Var>>,
    /// Whether nothing can keep the current statement from running.
    surely_runs: bool,
}

impl Verifier<'_> {
    fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> Verdict<T>) -> Verdict<T> {
        let mark = self.scope.len();
        let verdict = check(self);
        self.scope.drain(mark..).for_each(|var| self.states[var] = State::OutOfScope);
        verdict
    }

    fn bind(&mut self, vars: &[Var]) -> Verdict {
        for &var in vars {
            ensure!(self.states[var] == State::Unbound, "{var} is bound twice");
            let ty = &self.program.tables.types[var];
            self.sizes(ty.shape()).map_err(|fault| format!("{fault}, in the type of {var}"))?;
            let allowed = match ty {
                Type::Array(_, shape) => self.stage != Stage::Planned && !shape.is_empty(),
                Type::Buffer(_) => self.stage == Stage::Planned,
                Type::Scalar(_) | Type::Accumulator => true,
            };
            ensure!(allowed, "{var} cannot have the type {ty} at this stage");
            self.states[var] = State::InScope;
            self.scope.push(var);
        }
        Ok(())
    }

    fn operand(&self, atom: impl Into<Atom>) -> Verdict<Type> {
        let atom = atom.into();
        let in_scope = atom.as_var().is_none_or(|var| self.states[var] == State::InScope);
        ensure!(in_scope, "{atom} is not in scope");
        Ok(self.program.tables.type_of(atom))
    }

    fn operands(&self, atoms: &[impl Into<Atom> + Copy]) -> Verdict<Vec<Type>> {
        atoms.iter().map(|&atom| self.operand(atom)).collect()
    }

    fn declared(&self, vars: &[Var]) -> Vec<Type> {
        vars.iter().map(|&var| self.program.tables.type_of(var)).collect()
    }

    fn scalar(&self, atom: impl Into<Atom>, wanted: PrimType) -> Verdict {
        let atom = atom.into();
        let ty = self.operand(atom)?;
        ensure!(ty == Type::Scalar(wanted), "{atom} has type {ty}, not {wanted}");
        Ok(())
    }

    fn sizes(&self, atoms: &[Atom]) -> Verdict {
        atoms.iter().try_for_each(|&atom| self.scalar(atom, PrimType::I64))
    }

    fn agree(&self, found: &[Type], wanted: &[Type], what: &str) -> Verdict {
        ensure!(found.len() == wanted.len(), "{what}: {} for {}", found.len(), wanted.len());
        for (found, wanted) in found.iter().zip(wanted) {
            let conflict =
                |(a, b): (&Atom, &Atom)| a.as_const().zip(b.as_const()).is_some() && a != b;
            let agree = std::mem::discriminant(found) == std::mem::discriminant(wanted)
                && (found.element(), found.rank()) == (wanted.element(), wanted.rank())
                && !(self.surely_runs && found.shape().iter().zip(wanted.shape()).any(conflict));
            ensure!(agree, "{what}: {found} does not agree with {wanted}");
        }
        Ok(())
    }

    /// Gives the types of the results.
    fn body(&mut self, params: &[Var], body: &Body) -> Verdict<Vec<Type>> {
        self.scoped(|this| {
            this.bind(params)?;
            body.stmts.iter().try_for_each(|stmt| this.stmt(stmt))?;
            let types = this.operands(&body.results)?;
            ensure!(!types.contains(&Type::Accumulator), "a body returns an accumulator");
            Ok(types)
        })
    }

    fn stmt(&mut self, stmt: &Stmt) -> Verdict {
        let surely_runs = self.surely_runs && !may_fail(stmt);
        self.surely_runs = surely_runs && stmt.op.bodies().is_empty();
        let results = self.declared(&stmt.results);
        let mut check = || {
            stmt.certs.iter().try_for_each(|&cert| self.scalar(cert, PrimType::Unit))?;
            ensure!(!results.contains(&Type::Accumulator), "an accumulator is a result");
            let produced = self.op(&stmt.op, &results)?;
            self.agree(&produced, &results, "results")?;
            self.bind(&stmt.results)
        };
        let verdict = check();
        self.surely_runs = surely_runs;
        verdict.map_err(|fault| {
            let text = stmt.to_text(&self.program.tables);
            format!("{fault}\n  in {}", text.lines().next().unwrap_or_default())
        })
    }

    fn function(&mut self, function: &Function) -> Verdict {
        ensure!(
            function.consumed.len() == function.params.len(),
            "`consumed` has the wrong length"
        );
        ensure!(function.fresh.len() == function.results.len(), "`fresh` has the wrong length");
        self.bind(&function.params)?;
        let returned = self.body(&[], &function.body)?;
        self.bind(&function.results)?;
        self.agree(&returned, &self.declared(&function.results), "the function's results")
    }

    fn entry(&self, entry: &Entry) -> Verdict {
        let function = self.program.functions.get(&entry.function).ok_or("it has no function")?;
        self.convention(&function.params, &entry.signature.param_leaves(), "parameters")?;
        self.convention(&function.results, &entry.signature.result.leaves(), "results")
    }

    fn convention(&self, vars: &[Var], values: &[kenaz_base::Leaf], what: &str) -> Verdict {
        let sizes = vec![Type::SIZE; values.iter().map(|value| value.rank).sum()];
        let values = values.iter().map(|value| match value.rank {
            1.. if self.stage == Stage::Planned => Type::Buffer(value.element),
            0 if self.stage == Stage::Planned && value.element == PrimType::Unit => {
                Type::Scalar(PrimType::Bool)
            }
            // Any variable will do for a size that is not known.
            rank => Type::new(value.element, vec![Var::from_u32(0).into(); rank]),
        });
        self.agree(&self.declared(vars), &sizes.into_iter().chain(values).collect::<Vec<_>>(), what)
    }
}
