//! Questions about statements that several passes ask.

use kenaz_base::PrimOp;
use kenaz_ir::{Atom, Body, FunctionId, Op, Program, Stmt, Tables, Type, Var, View, callees};
use rustc_hash::{FxHashMap, FxHashSet};

/// Whether it is a scalar operation that is harmless whatever its operands hold.
pub(crate) fn can_speculate(op: &Op) -> bool {
    match op {
        Op::Prim(op, ty, args) if op.divides_integers(*ty) => {
            args[1].as_i64().is_some_and(|divisor| divisor != 0)
        }
        Op::Prim(PrimOp::Pow, ty, args) if ty.is_integer() => {
            args[1].as_i64().is_some_and(|exponent| exponent >= 0)
        }
        Op::Prim(..) => true,
        _ => false,
    }
}

/// Whether it may take more than a bounded number of steps, apart from its bodies and copying.
pub(crate) fn repeats(stmt: &Stmt) -> bool {
    matches!(stmt.op, Op::Loop(_) | Op::Seg(_) | Op::Call(..))
}

/// The number of statements, at any depth.
pub(crate) fn size_of(body: &Body) -> usize {
    let mut size = 0;
    body.walk(&mut |_| size += 1);
    size
}

pub(crate) fn is_array(atom: impl Into<Atom>, tables: &Tables) -> bool {
    !tables.shape(atom).is_empty()
}

pub(crate) fn is_handle(var: Var, tables: &Tables) -> bool {
    tables.types[var] == Type::Accumulator
}

/// The view, as one of row `index` of its array, if it lies within that row.
pub(crate) fn within_row(view: &View, index: Var) -> Option<View> {
    let inside = view.start[0] == index.into() && view.steps.iter().all(|step| step.axis > 0);
    inside.then(|| {
        let mut view = View { start: view.start[1..].to_vec(), steps: view.steps.clone() };
        view.steps.iter_mut().for_each(|step| step.axis -= 1);
        view
    })
}

/// Whether the statement itself uses any of the arrays other than by reading their row `index`.
pub(crate) fn uses_beyond_row(stmt: &Stmt, arrays: &[Var], index: Var) -> bool {
    let is_listed = |atom: &Atom| atom.as_var().is_some_and(|var| arrays.contains(&var));
    match &stmt.op {
        Op::Index(_, indices) if indices[0] == index.into() => false,
        Op::View(_, view) if within_row(view, index).is_some() => false,
        op => {
            let mut used = op.bodies().iter().any(|body| body.results.iter().any(is_listed));
            op.for_each_operand(|atom| used |= is_listed(&atom));
            used
        }
    }
}

/// Knows which statements must run even if nothing uses their results. Writes are not among them:
/// they matter only if their target does.
#[derive(Default)]
pub(crate) struct Effects {
    functions: FxHashSet<FunctionId>,
}

impl Effects {
    pub fn of(program: &Program) -> Effects {
        let mut effects = Effects::default();
        let mut callers: FxHashMap<FunctionId, Vec<FunctionId>> = FxHashMap::default();
        let mut found = Vec::new();
        for (&id, function) in &program.functions {
            for callee in callees(&function.body.stmts) {
                callers.entry(callee).or_default().push(id);
            }
            if function.body.any(&mut |stmt| effects.at(stmt)) {
                found.push(id);
            }
        }
        while let Some(id) = found.pop() {
            if effects.functions.insert(id) {
                found.extend(callers.remove(&id).unwrap_or_default());
            }
        }
        effects
    }

    /// Whether the statement itself has an effect, leaving its bodies aside.
    pub fn at(&self, stmt: &Stmt) -> bool {
        match &stmt.op {
            Op::Trace(..) | Op::Memory(_) => true,
            Op::Assert(assert) => assert.required,
            Op::Call(callee, _) => self.functions.contains(callee),
            _ => false,
        }
    }

    pub fn within(&self, stmt: &Stmt) -> bool {
        stmt.any(&mut |stmt| self.at(stmt))
    }
}
