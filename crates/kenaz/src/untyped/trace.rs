//! The record of what a closure does, which each operation on this thread appends to.

use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering};

use kenaz_base::{Sources, Span};
use kenaz_ir::{Atom, Body, Builder, Lambda, Op, Origin, Stmt, Tables, Type, Var};

use super::tensor::Tensor;

/// One run of one closure. No two are equal, in any thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scope(u64);

/// Something that the trace keeps, for as long as its scope is open.
#[derive(Clone, Copy, Debug)]
pub struct Handle {
    scope: Scope,
    position: usize,
}

pub struct Trace {
    pub tables: Tables,
    pub sources: Sources,
    pub origin: Origin,
    origins: HashMap<&'static Location<'static>, Origin>,
    /// The open scopes, outermost first, with their statements so far.
    scopes: Vec<(Scope, Vec<Stmt>)>,
    tensors: Vec<Tensor>,
    lambdas: Vec<Lambda>,
    /// Each size of the function's arguments, and one that `opening_checks` show to be equal.
    pub argument_sizes: Vec<(Var, Var)>,
    pub opening_checks: Vec<Stmt>,
    /// The first misuse. Later operations go on with stand-ins, and the trace is thrown away.
    pub fault: Option<String>,
}

thread_local! {
    static TRACE: RefCell<Option<Trace>> = const { RefCell::new(None) };
}

fn new_scope() -> (Scope, Vec<Stmt>) {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    (Scope(COUNT.fetch_add(1, Ordering::Relaxed)), Vec::new())
}

/// The source is not at hand, so a blank file stands in for it.
fn span_of(location: &Location, sources: &mut Sources) -> Span {
    let before = |count: u32| count.saturating_sub(1) as usize;
    let text = "\n".repeat(before(location.line())) + &" ".repeat(before(location.column()));
    let end = text.len() as u32;
    Span { file: sources.add(location.file(), text), start: end, end }
}

impl Trace {
    fn new(location: &Location) -> Trace {
        let (mut tables, mut sources) = (Tables::default(), Sources::default());
        Trace {
            origin: tables.origin(span_of(location, &mut sources), None),
            tables,
            sources,
            origins: HashMap::new(),
            scopes: vec![new_scope()],
            tensors: Vec::new(),
            lambdas: Vec::new(),
            argument_sizes: Vec::new(),
            opening_checks: Vec::new(),
            fault: None,
        }
    }

    pub fn statements(&mut self) -> &mut Vec<Stmt> {
        &mut self.scopes.last_mut().expect("the outermost scope never closes").1
    }

    /// Whether what is recorded now runs in every call.
    pub fn is_outermost(&self) -> bool {
        self.scopes.len() == 1
    }
}

/// Outside any function there is a trace too, whose values no function accepts.
pub fn with<R>(work: impl FnOnce(&mut Trace) -> R) -> R {
    TRACE.with_borrow_mut(|trace| work(trace.get_or_insert_with(|| Trace::new(Location::caller()))))
}

/// Runs `work` with a trace of its own.
pub fn record<R>(location: &Location, work: impl FnOnce() -> R) -> (Trace, R) {
    struct Restore(Option<Trace>);
    impl Drop for Restore {
        fn drop(&mut self) {
            TRACE.set(self.0.take());
        }
    }
    let _outer = Restore(TRACE.replace(Some(Trace::new(location))));
    let result = work();
    (TRACE.take().expect("each recording restores the one around it"), result)
}

/// Blames the caller for the statements that follow. Each public operation starts with this.
#[track_caller]
pub fn here() {
    let location = Location::caller();
    with(|Trace { origin, origins, tables, sources, .. }| {
        let new = || tables.origin(span_of(location, sources), None);
        *origin = *origins.entry(location).or_insert_with(new);
    });
}

pub fn fault(message: &str) {
    with(|trace| {
        let span = trace.tables.position(trace.origin);
        let position = trace.sources.position(span);
        trace.fault.get_or_insert(format!("{message}\n  at {position}"));
    });
}

pub fn scope() -> Scope {
    with(|trace| trace.scopes[trace.scopes.len() - 1].0)
}

/// Whether values of that scope can be used here. If not, that is a fault.
pub fn admits(scope: Scope) -> bool {
    let is_open = with(|trace| trace.scopes.iter().any(|(open, _)| *open == scope));
    if !is_open {
        fault("An expression is used outside the closure that made it.");
    }
    is_open
}

/// Collects the statements of `work`, which gets a scope of its own.
pub fn scoped<R>(work: impl FnOnce() -> R) -> (Vec<Stmt>, R) {
    /// Also closes the scope of a closure that panics.
    struct Close(usize, Origin);
    impl Drop for Close {
        fn drop(&mut self) {
            with(|trace| {
                trace.scopes.truncate(self.0);
                trace.origin = self.1;
            });
        }
    }
    let _close = with(|trace| {
        trace.scopes.push(new_scope());
        Close(trace.scopes.len() - 1, trace.origin)
    });
    let result = work();
    (with(|trace| std::mem::take(trace.statements())), result)
}

pub fn body(work: impl FnOnce() -> Vec<Atom>) -> Body {
    let (stmts, results) = scoped(work);
    Body { stmts, results }
}

pub fn lambda(types: &[Type], work: impl FnOnce(&[Atom]) -> Vec<Atom>) -> Lambda {
    let params: Vec<Var> = types.iter().cloned().map(var).collect();
    Lambda { body: body(|| work(&atoms(&params))), params }
}

/// Appends what the builder makes. `work` must not use the trace itself.
pub fn build<R>(work: impl FnOnce(&mut Builder) -> R) -> R {
    with(|trace| {
        let mut builder = Builder::new(&mut trace.tables, trace.origin);
        let result = work(&mut builder);
        let stmts = builder.stmts;
        trace.statements().extend(stmts);
        result
    })
}

pub fn emit(stmts: Vec<Stmt>) {
    with(|trace| trace.statements().extend(stmts));
}

pub fn push(results: Vec<Var>, op: Op, certs: &[Var]) {
    build(|builder| builder.push(results, op, certs.to_vec()));
}

pub fn bind(ty: Type, op: Op, certs: &[Var]) -> Atom {
    bind_all(vec![ty], op, certs)[0]
}

pub fn bind_all(types: Vec<Type>, op: Op, certs: &[Var]) -> Vec<Atom> {
    let results: Vec<Var> = types.into_iter().map(var).collect();
    push(results.clone(), op, certs);
    atoms(&results)
}

pub fn apply(lambda: &Lambda, args: &[Atom]) -> Vec<Atom> {
    build(|builder| builder.apply(lambda, args))
}

pub fn var(ty: Type) -> Var {
    with(|trace| trace.tables.var(ty))
}

pub fn type_of(atom: Atom) -> Type {
    with(|trace| trace.tables.type_of(atom))
}

pub fn types_of(atoms: &[Atom]) -> Vec<Type> {
    atoms.iter().copied().map(type_of).collect()
}

pub fn atoms(vars: &[Var]) -> Vec<Atom> {
    vars.iter().map(|&var| var.into()).collect()
}

pub fn vars(atoms: &[Atom]) -> Vec<Var> {
    atoms.iter().map(|atom| atom.array()).collect()
}

impl Handle {
    fn keep<T>(item: T, list: fn(&mut Trace) -> &mut Vec<T>) -> Handle {
        let position = with(|trace| {
            list(trace).push(item);
            list(trace).len() - 1
        });
        Handle { scope: scope(), position }
    }

    pub fn of_tensor(tensor: Tensor) -> Handle {
        Handle::keep(tensor, |trace| &mut trace.tensors)
    }

    pub fn of_lambda(lambda: Lambda) -> Handle {
        Handle::keep(lambda, |trace| &mut trace.lambdas)
    }

    pub fn tensor(self) -> Option<Tensor> {
        admits(self.scope).then(|| with(|trace| trace.tensors[self.position].clone()))
    }

    pub fn lambda(self) -> Option<Lambda> {
        admits(self.scope).then(|| with(|trace| trace.lambdas[self.position].clone()))
    }
}
