//! Traversals: the operands, binders and nested bodies of each operation, and what follows from them.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::{
    Atom, Body, Fold, Fragment, FunctionId, LoopForm, Memory, Mode, Op, Stmt, Tables, Var,
};

/// A set that iterates in the order of insertion, so that output is reproducible.
pub type VarSet = IndexSet<Var, FxBuildHasher>;

/// Each traversal is written once, and expanded for shared and for mutable access.
macro_rules! traversals {
    ($parts:ident, $bodies:ident, $binders:ident, $operators:ident $(, $mut:tt)?) => {
        /// Calls `atom` on each operand, or `var` where only a variable can stand.
        fn $parts<State>(
            &$($mut)? self,
            state: &mut State,
            atom: impl Fn(&mut State, &$($mut)? Atom),
            var: impl Fn(&mut State, &$($mut)? Var),
        ) {
            macro_rules! atoms {
                ($each:expr) => { for operand in $each { atom(state, operand) } };
            }
            macro_rules! view {
                ($view:expr) => {{
                    atoms!(&$($mut)? $view.start);
                    for step in &$($mut)? $view.steps {
                        atom(state, &$($mut)? step.stride);
                    }
                }};
            }
            match self {
                Op::Atom(value) | Op::Opaque(value) | Op::Unpark(value) => atom(state, value),
                Op::Trace(_, value) | Op::If(value, ..) => atom(state, value),
                Op::Prim(_, _, values) | Op::Literal(values) | Op::Call(_, values) => atoms!(values),
                Op::Assert(assert) => {
                    atom(state, &$($mut)? assert.condition);
                    for fragment in &$($mut)? assert.message {
                        if let Fragment::Value(value) = fragment {
                            atom(state, value);
                        }
                    }
                }
                Op::Index(array, indices) => {
                    var(state, array);
                    atoms!(indices);
                }
                Op::View(array, view) => {
                    var(state, array);
                    view!(view);
                }
                Op::Reshape(array) | Op::Copy(array) | Op::Park(array) => var(state, array),
                Op::Update { array, view, value } => {
                    var(state, array);
                    view!(view);
                    atom(state, value);
                }
                Op::Table(_) | Op::Scratch | Op::Tuning(..) => {}
                Op::Threshold(threshold) => {
                    let crate::Threshold { outer, inner, row, .. } = threshold;
                    atoms!([outer, inner, row]);
                }
                Op::Loop(repeat) => {
                    atoms!(&$($mut)? repeat.init);
                    if let LoopForm::For { bound, .. } = &$($mut)? repeat.form {
                        atom(state, bound);
                    }
                }
                Op::Seg(seg) => {
                    for axis in &$($mut)? seg.space {
                        atom(state, &$($mut)? axis.size);
                    }
                    for target in &$($mut)? seg.targets {
                        for array in &$($mut)? target.arrays {
                            var(state, array);
                        }
                        if let Some(window) = &$($mut)? target.window {
                            atoms!(&$($mut)? window.starts);
                            atom(state, &$($mut)? window.length);
                        }
                    }
                    for operator in Self::$operators(&$($mut)? seg.fold, &$($mut)? seg.targets).0 {
                        atoms!(&$($mut)? operator.neutral);
                    }
                }
                Op::Write { handle, indices, values } => {
                    var(state, handle);
                    atoms!(indices);
                    atoms!(values);
                }
                Op::Derivative(derivative) => {
                    atoms!(&$($mut)? derivative.args);
                    if let Mode::Forward(seeds) | Mode::Reverse(seeds) = &$($mut)? derivative.mode {
                        atoms!(seeds);
                    }
                }
                Op::Memory(Memory::Alloc(sizes)) => atoms!(sizes),
                Op::Memory(Memory::Load(buffer, index)) => {
                    var(state, buffer);
                    atom(state, index);
                }
                Op::Memory(Memory::Store(buffer, index, value)) => {
                    var(state, buffer);
                    atoms!([index, value]);
                }
                Op::Memory(Memory::Move { to, to_start, from, from_start, count }) => {
                    var(state, to);
                    var(state, from);
                    atoms!([to_start, from_start, count]);
                }
                Op::Memory(Memory::Trace { buffer, shape, .. }) => {
                    var(state, buffer);
                    atoms!(shape);
                }
                Op::Memory(Memory::Retain(buffer) | Memory::Release(buffer)) => var(state, buffer),
            }
        }

        /// The operators of a fold and of targets, and the lambda that follows the fold.
        fn $operators<'a>(
            fold: &'a $($mut)? Fold,
            targets: &'a $($mut)? [crate::Target],
        ) -> (Vec<&'a $($mut)? crate::Operator>, Option<&'a $($mut)? crate::Lambda>) {
            let (mut all, mut last) = (Vec::new(), None);
            if let Fold::Reduce { operators, finish: after } | Fold::Scan { operators, post: after } =
                fold
            {
                all.extend(operators);
                last = Some(after);
            }
            for target in targets {
                all.extend(&$($mut)? target.operator);
            }
            (all, last)
        }

        /// The bodies directly inside, those of operators included.
        pub fn $bodies(&$($mut)? self) -> Vec<&$($mut)? Body> {
            match self {
                Op::If(_, yes, no) => vec![yes, no],
                Op::Loop(repeat) => vec![&$($mut)? repeat.body],
                Op::Seg(seg) => {
                    let seg = &$($mut)? **seg;
                    let (operators, after) = Self::$operators(&$($mut)? seg.fold, &$($mut)? seg.targets);
                    let lambdas = operators.into_iter().map(|op| &$($mut)? op.lambda).chain(after);
                    let bodies = lambdas.map(|lambda| &$($mut)? lambda.body);
                    std::iter::once(&$($mut)? seg.body).chain(bodies).collect()
                }
                Op::Derivative(derivative) => {
                    let derivative = &$($mut)? **derivative;
                    let mut bodies = vec![&$($mut)? derivative.function.body];
                    if let Mode::Custom(adjoint) = &$($mut)? derivative.mode {
                        bodies.push(&$($mut)? adjoint.body);
                    }
                    bodies
                }
                _ => Vec::new(),
            }
        }

        /// The variables that it binds for its own bodies.
        pub fn $binders(&$($mut)? self) -> Vec<&$($mut)? Var> {
            let mut binders = Vec::new();
            match self {
                Op::Loop(repeat) => {
                    let repeat = &$($mut)? **repeat;
                    binders.extend(&$($mut)? repeat.params);
                    if let LoopForm::For { counter, .. } = &$($mut)? repeat.form {
                        binders.push(counter);
                    }
                }
                Op::Seg(seg) => {
                    let seg = &$($mut)? **seg;
                    for axis in &$($mut)? seg.space {
                        binders.push(&$($mut)? axis.index);
                    }
                    for target in &$($mut)? seg.targets {
                        binders.push(&$($mut)? target.handle);
                        if let Some(operator) = &$($mut)? target.operator {
                            binders.extend(&$($mut)? operator.lambda.params);
                        }
                    }
                    if let Fold::Reduce { operators, finish: after }
                    | Fold::Scan { operators, post: after } = &$($mut)? seg.fold
                    {
                        for operator in operators {
                            binders.extend(&$($mut)? operator.lambda.params);
                        }
                        binders.extend(&$($mut)? after.params);
                    }
                }
                Op::Derivative(derivative) => {
                    let derivative = &$($mut)? **derivative;
                    binders.extend(&$($mut)? derivative.function.params);
                    if let Mode::Custom(adjoint) = &$($mut)? derivative.mode {
                        binders.extend(&$($mut)? adjoint.params);
                    }
                }
                _ => {}
            }
            binders
        }
    };
}

impl Op {
    traversals!(parts, bodies, binders, operators);
    traversals!(parts_mut, bodies_mut, binders_mut, operators_mut, mut);

    /// Visits its own operands, but not those inside its bodies.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Atom)) {
        self.parts(&mut visit, |visit, atom| visit(*atom), |visit, var| visit(Atom::Var(*var)));
    }

    /// Replaces its own operands, but not those inside its bodies.
    pub fn map_operands(&mut self, mut replace: impl FnMut(Atom) -> Atom) {
        self.parts_mut(
            &mut replace,
            |replace, atom| *atom = replace(*atom),
            |replace, var| *var = replace(Atom::Var(*var)).array(),
        );
    }
}

impl Stmt {
    /// Visits this statement and all inside it, outer ones first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        visit(self);
        self.op.bodies().into_iter().for_each(|body| body.walk(visit));
    }

    /// Whether this statement or one inside it passes the test.
    pub fn any(&self, test: &mut impl FnMut(&Stmt) -> bool) -> bool {
        test(self) || self.op.bodies().into_iter().any(|body| body.any(test))
    }

    /// What it uses and does not bind: operands, certificates, and the sizes of what it binds.
    pub fn free_vars(&self, tables: &Tables) -> VarSet {
        free_vars(std::slice::from_ref(self), &[], tables)
    }
}

impl Body {
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        self.stmts.iter().for_each(|stmt| stmt.walk(visit));
    }

    /// Visits every statement, each before those inside it.
    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Stmt)) {
        for stmt in &mut self.stmts {
            visit(stmt);
            stmt.op.bodies_mut().into_iter().for_each(|body| body.walk_mut(visit));
        }
    }

    pub fn any(&self, test: &mut impl FnMut(&Stmt) -> bool) -> bool {
        self.stmts.iter().any(|stmt| stmt.any(test))
    }

    pub fn free_vars(&self, tables: &Tables) -> VarSet {
        free_vars(&self.stmts, &self.results, tables)
    }
}

/// No variable is bound twice, so scopes need no tracking.
fn free_vars(stmts: &[Stmt], results: &[Atom], tables: &Tables) -> VarSet {
    let (mut used, mut bound) = (VarSet::default(), FxHashSet::default());
    let mut visit = |stmt: &Stmt| {
        used.extend(stmt.certs.iter().copied());
        stmt.op.for_each_operand(|atom| used.extend(atom.as_var()));
        for &var in stmt.results.iter().chain(stmt.op.binders()) {
            bound.insert(var);
            used.extend(tables.shape(var).iter().filter_map(|size| size.as_var()));
        }
        for body in stmt.op.bodies() {
            used.extend(body.results.iter().filter_map(|atom| atom.as_var()));
        }
    };
    stmts.iter().for_each(|stmt| stmt.walk(&mut visit));
    used.extend(results.iter().filter_map(|atom| atom.as_var()));
    used.retain(|var| !bound.contains(var));
    used
}

/// The functions that these statements call, once for each call.
pub fn callees(stmts: &[Stmt]) -> Vec<FunctionId> {
    let mut callees = Vec::new();
    for stmt in stmts {
        stmt.walk(&mut |stmt| {
            if let Op::Call(callee, _) = stmt.op {
                callees.push(callee);
            }
        });
    }
    callees
}
