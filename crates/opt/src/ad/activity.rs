//! Finds the active variables: those that vary with a chosen argument, and that a chosen result
//! varies with. Only they need a tangent or an adjoint.

use kenaz_base::PrimType;
use kenaz_ir::{Atom, Fold, Lambda, Op, SegOp, Stmt, Tables, Var};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) type Active = FxHashSet<Var>;

/// A component of a fold is active if its operator's left parameter is, and an array of a target if
/// its result is.
pub(super) fn analyse(
    function: &Lambda,
    params: &[bool],
    results: &[bool],
    tables: &Tables,
) -> Active {
    let mut graph = Graph { tables, edges: Vec::new(), targets: FxHashMap::default() };
    function.body.walk(&mut |stmt| graph.stmt(stmt));
    let inputs = function.params.iter().zip(params).filter(|(_, chosen)| **chosen);
    let inputs = inputs.map(|(&param, _)| param).filter(|&param| carries(param, tables));
    let outputs = function.body.results.iter().zip(results).filter(|(_, chosen)| **chosen);
    let mut varied = reach(inputs.collect(), graph.edges.iter().copied());
    let useful = reach(
        outputs.filter_map(|(result, _)| result.as_var()).collect(),
        graph.edges.iter().map(|&(from, to)| (to, from)),
    );
    varied.retain(|var| useful.contains(var));
    varied
}

pub(super) fn is_active(active: &Active, atom: impl Into<Atom>) -> bool {
    atom.into().as_var().is_some_and(|var| active.contains(&var))
}

/// Whether its type has derivatives.
pub(super) fn carries(var: Var, tables: &Tables) -> bool {
    tables.element(var) != PrimType::Unit
}

/// The results for each target of an operation.
pub(super) fn target_results<'a>(seg: &SegOp, results: &'a [Var]) -> Vec<&'a [Var]> {
    let mut rest = &results[seg.total_count() + seg.mapped().len()..];
    let lengths = seg.targets.iter().map(|target| target.arrays.len());
    lengths.filter_map(|length| rest.split_off(..length)).collect()
}

fn reach(mut found: Vec<Var>, edges: impl Iterator<Item = (Var, Var)>) -> Active {
    let mut next: FxHashMap<Var, Vec<Var>> = FxHashMap::default();
    edges.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let mut reached = Active::default();
    while let Some(var) = found.pop() {
        reached.insert(var);
        found.extend(next.remove(&var).unwrap_or_default());
    }
    reached
}

struct Graph<'a> {
    tables: &'a Tables,
    /// From a variable to one that varies with it.
    edges: Vec<(Var, Var)>,
    /// The results behind each handle.
    targets: FxHashMap<Var, Vec<Var>>,
}

impl Graph<'_> {
    fn edge(&mut self, from: impl Into<Atom>, to: Var) {
        let from = from.into().as_var().filter(|_| carries(to, self.tables));
        self.edges.extend(from.map(|from| (from, to)));
    }

    fn pairwise(&mut self, from: &[impl Into<Atom> + Copy], to: &[Var]) {
        from.iter().zip(to).for_each(|(&from, &to)| self.edge(from, to));
    }

    fn all_to_all(&mut self, from: &[Atom], to: &[Var]) {
        for &from in from {
            to.iter().for_each(|&to| self.edge(from, to));
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        let results = &stmt.results;
        match &stmt.op {
            Op::Atom(value) | Op::Opaque(value) => self.edge(*value, results[0]),
            Op::Prim(op, ty, args) => {
                let varying = args.iter().enumerate().filter(|(at, _)| op.varies_with(*ty, *at));
                varying.for_each(|(_, &arg)| self.edge(arg, results[0]));
            }
            Op::Index(array, _) | Op::View(array, _) | Op::Reshape(array) | Op::Copy(array) => {
                self.edge(*array, results[0]);
            }
            Op::Update { array, value, .. } => self.all_to_all(&[(*array).into(), *value], results),
            Op::Literal(rows) => self.all_to_all(rows, results),
            Op::If(_, yes, no) => [yes, no].iter().for_each(|b| self.pairwise(&b.results, results)),
            Op::Loop(repeat) => {
                self.pairwise(&repeat.init, &repeat.params);
                self.pairwise(&repeat.body.results, &repeat.params);
                self.pairwise(&repeat.params, results);
            }
            Op::Call(_, args) => {
                let written = args.iter().filter_map(|arg| self.targets.get(&arg.as_var()?));
                let outputs: Vec<Var> = written.flatten().chain(results).copied().collect();
                self.all_to_all(args, &outputs);
            }
            Op::Derivative(custom) => self.all_to_all(&custom.args, results),
            Op::Seg(seg) => self.seg(seg, results),
            Op::Write { handle, values, .. } => {
                self.pairwise(values, &self.targets.get(handle).cloned().unwrap_or_default());
            }
            Op::Assert(_)
            | Op::Trace(..)
            | Op::Table(_)
            | Op::Scratch
            | Op::Tuning(..)
            | Op::Threshold(_)
            | Op::Park(_)
            | Op::Unpark(_)
            | Op::Memory(_) => {}
        }
    }

    fn seg(&mut self, seg: &SegOp, results: &[Var]) {
        let (totals, mapped) = results.split_at(seg.total_count());
        self.pairwise(seg.mapped(), mapped);
        let mut components = Vec::new();
        for operator in seg.fold.operators() {
            let (left, right) = operator.lambda.params.split_at(operator.neutral.len());
            self.pairwise(&operator.neutral, left);
            self.pairwise(&operator.lambda.body.results, left);
            self.pairwise(left, right);
            self.pairwise(right, left);
            components.extend(left);
        }
        self.pairwise(&seg.body.results, &components);
        self.pairwise(&components, totals);
        match &seg.fold {
            Fold::Scan { post, .. } => {
                self.pairwise(&components, &post.params);
                self.pairwise(&seg.body.results[totals.len()..], &post.params[totals.len()..]);
            }
            Fold::Concat(_) => self.pairwise(&seg.body.results[1..], &totals[1..]),
            Fold::None | Fold::Reduce { .. } => {}
        }
        for (target, written) in seg.targets.iter().zip(target_results(seg, results)) {
            self.targets.insert(target.handle, written.to_vec());
            self.pairwise(&target.arrays, written);
            if let Some(operator) = &target.operator {
                self.pairwise(&[written, written].concat(), &operator.lambda.params);
                self.pairwise(&operator.lambda.body.results, written);
            }
        }
    }
}
