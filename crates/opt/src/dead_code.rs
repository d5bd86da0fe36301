//! Removes the statements, results, loop parameters, operands and targets that nothing needs.
//!
//! It searches one graph of the whole program, so a value that only feeds itself around a loop is
//! found in the same linear time as any other.

use cranelift_entity::EntityRef;
use kenaz_ir::{
    Atom, Fold, Loop, LoopForm, Op, Program, SegOp, Stmt, Substitution, Tables, Target, Var,
};
use rustc_hash::FxHashMap;

use crate::edit::retain_flagged;
use crate::inspect::{Effects, is_handle};

pub fn remove_dead_code(program: &mut Program) {
    sweep(program);
}

/// Says whether anything went.
pub(crate) fn sweep(program: &mut Program) -> bool {
    let root = program.tables.types.len();
    let effects = Effects::of(program);
    let (heads, edges, scattered) = (vec![END; root + 1], Vec::new(), Scattered::default());
    let mut graph = Graph { tables: &program.tables, effects, root, heads, edges, scattered };
    graph.stmts(&program.constants, root);
    for function in program.functions.values() {
        for &var in function.params.iter().chain(&function.results) {
            graph.bind(var, root);
            graph.needs(root, var);
        }
        function.body.results.iter().for_each(|&result| graph.needs(root, result));
        graph.stmts(&function.body.stmts, root);
    }
    let (live, scattered) = (graph.reachable(), graph.scattered);
    let mut sweeper =
        Sweeper { tables: &mut program.tables, live, scattered, next: root + 1, changed: false };
    sweeper.stmts(&mut program.constants);
    program.functions.values_mut().for_each(|function| sweeper.stmts(&mut function.body.stmts));
    sweeper.changed
}

/// The variables, then the root, then the statements in the order of a walk.
type Node = usize;

const END: u32 = u32::MAX;

/// For the handle of a target with no operator, its results. Each of those lives or dies alone.
type Scattered = FxHashMap<Var, Vec<Var>>;

struct Graph<'a> {
    tables: &'a Tables,
    effects: Effects,
    root: Node,
    /// For each node, the start of a list of what it needs, linked through `edges`.
    heads: Vec<u32>,
    edges: Vec<(u32, u32)>,
    scattered: Scattered,
}

impl Graph<'_> {
    fn edge(&mut self, from: Node, to: Node) {
        self.edges.push((to as u32, self.heads[from]));
        self.heads[from] = self.edges.len() as u32 - 1;
    }

    fn needs(&mut self, from: Node, atom: impl Into<Atom>) {
        if let Atom::Var(var) = atom.into() {
            self.edge(from, var.index());
        }
    }

    /// Makes these variables live together, and gives the node for all of them.
    fn tie(&mut self, vars: &[Var]) -> Node {
        for &var in &vars[1..] {
            self.needs(vars[0].index(), var);
            self.needs(var.index(), vars[0]);
        }
        vars[0].index()
    }

    fn bind(&mut self, var: Var, stmt: Node) {
        self.edge(var.index(), stmt);
        self.tables.shape(var).iter().for_each(|&size| self.needs(var.index(), size));
    }

    fn stmts(&mut self, stmts: &[Stmt], parent: Node) {
        for stmt in stmts {
            let node = self.heads.len();
            self.heads.push(END);
            self.edge(node, parent);
            if self.effects.at(stmt) {
                self.edge(self.root, node);
            }
            stmt.certs.iter().for_each(|&cert| self.needs(node, cert));
            stmt.results.iter().chain(stmt.op.binders()).for_each(|&var| self.bind(var, node));
            self.op(&stmt.op, &stmt.results, node);
            stmt.op.bodies().into_iter().for_each(|body| self.stmts(&body.stmts, node));
        }
    }

    fn op(&mut self, op: &Op, results: &[Var], node: Node) {
        match op {
            Op::If(condition, yes, no) => {
                self.needs(node, *condition);
                for (position, result) in results.iter().enumerate() {
                    self.needs(result.index(), yes.results[position]);
                    self.needs(result.index(), no.results[position]);
                }
            }
            Op::Loop(repeat) => self.repeat(repeat, results, node),
            Op::Seg(seg) => self.seg(seg, results, node),
            Op::Write { handle, indices, values } if self.scattered.contains_key(handle) => {
                self.edge(handle.index(), node);
                indices.iter().for_each(|&index| self.needs(node, index));
                for (array, &value) in self.scattered[handle].clone().into_iter().zip(values) {
                    self.needs(array.index(), value);
                }
            }
            _ => {
                results.iter().for_each(|&result| self.needs(node, result));
                let returned = op.bodies().into_iter().flat_map(|body| &body.results);
                returned.for_each(|&result| self.needs(node, result));
                op.binders().into_iter().for_each(|&param| self.needs(node, param));
                op.for_each_operand(|atom| {
                    self.needs(node, atom);
                    // A write, or a call that may write, lives as long as its target.
                    if let Some(handle) = atom.as_var().filter(|&var| is_handle(var, self.tables)) {
                        self.edge(handle.index(), node);
                        let arrays = self.scattered.get(&handle).cloned().unwrap_or_default();
                        arrays.into_iter().for_each(|array| self.needs(node, array));
                    }
                });
            }
        }
    }

    fn repeat(&mut self, repeat: &Loop, results: &[Var], node: Node) {
        match repeat.form {
            LoopForm::For { bound, .. } => self.needs(node, bound),
            LoopForm::While(flag) => self.needs(node, flag),
        }
        for (position, &param) in repeat.params.iter().enumerate() {
            let carried = self.tie(&[param, results[position]]);
            self.needs(carried, repeat.init[position]);
            self.needs(carried, repeat.body.results[position]);
        }
    }

    fn seg(&mut self, seg: &SegOp, results: &[Var], node: Node) {
        seg.space.iter().for_each(|axis| self.needs(node, axis.size));
        let (totals, rest) = results.split_at(seg.total_count());
        let (mapped, mut written) = rest.split_at(seg.mapped().len());
        mapped.iter().zip(seg.mapped()).for_each(|(array, &row)| self.needs(array.index(), row));
        self.fold(seg, totals, node);
        for target in &seg.targets {
            self.target(target, written.split_off(..target.arrays.len()).unwrap_or_default());
        }
    }

    fn target(&mut self, target: &Target, results: &[Var]) {
        for (result, &array) in results.iter().zip(&target.arrays) {
            self.needs(result.index(), array);
            self.needs(result.index(), target.handle);
        }
        let Some(operator) = &target.operator else {
            self.scattered.insert(target.handle, results.to_vec());
            return;
        };
        let all = self.tie(&[&[target.handle], results, &operator.lambda.params].concat());
        let used = operator.neutral.iter().chain(&operator.lambda.body.results);
        used.for_each(|&atom| self.needs(all, atom));
    }

    fn fold(&mut self, seg: &SegOp, totals: &[Var], node: Node) {
        let mut scanned: &[Var] = &[];
        match &seg.fold {
            Fold::Scan { post, .. } => scanned = &post.params,
            Fold::Concat(_) => {
                totals.iter().for_each(|&total| self.needs(node, total));
                seg.body.results[..totals.len()].iter().for_each(|&piece| self.needs(node, piece));
            }
            Fold::None | Fold::Reduce { .. } => {}
        }
        for (param, &value) in scanned.iter().zip(&seg.body.results) {
            self.needs(param.index(), value);
        }
        let mut position = 0;
        for operator in seg.fold.operators() {
            let (left, right) = operator.lambda.params.split_at(operator.neutral.len());
            for (component, &neutral) in operator.neutral.iter().enumerate() {
                let mut group = vec![left[component], right[component]];
                group.extend(totals.get(position).into_iter().chain(scanned.get(position)));
                let group = self.tie(&group);
                self.needs(group, neutral);
                self.needs(group, operator.lambda.body.results[component]);
                self.needs(group, seg.body.results[position]);
                position += 1;
            }
        }
    }

    fn reachable(&self) -> Vec<bool> {
        let mut live = vec![false; self.heads.len()];
        let mut found = vec![self.root];
        while let Some(node) = found.pop() {
            if std::mem::replace(&mut live[node], true) {
                continue;
            }
            let mut edge = self.heads[node];
            while let Some(&(needed, next)) = self.edges.get(edge as usize) {
                found.push(needed as Node);
                edge = next;
            }
        }
        live
    }
}

struct Sweeper<'a> {
    tables: &'a mut Tables,
    live: Vec<bool>,
    scattered: Scattered,
    next: Node,
    changed: bool,
}

impl Sweeper<'_> {
    fn flags(&mut self, vars: &[Var]) -> Vec<bool> {
        let flags: Vec<bool> = vars.iter().map(|var| self.live[var.index()]).collect();
        self.changed |= flags.contains(&false);
        flags
    }

    fn stmts(&mut self, stmts: &mut Vec<Stmt>) {
        stmts.retain_mut(|stmt| {
            let live = self.live[self.next];
            self.next += 1;
            stmt.op.bodies_mut().into_iter().for_each(|body| self.stmts(&mut body.stmts));
            if live {
                self.prune(stmt);
            }
            self.changed |= !live;
            live
        });
    }

    fn prune(&mut self, stmt: &mut Stmt) {
        let kept = self.flags(&stmt.results);
        retain_flagged(&mut stmt.results, &kept);
        match &mut stmt.op {
            Op::If(_, yes, no) => {
                retain_flagged(&mut yes.results, &kept);
                retain_flagged(&mut no.results, &kept);
            }
            Op::Loop(repeat) => {
                retain_flagged(&mut repeat.params, &kept);
                retain_flagged(&mut repeat.init, &kept);
                retain_flagged(&mut repeat.body.results, &kept);
            }
            Op::Seg(seg) => {
                let mapped = &kept[seg.total_count()..][..seg.mapped().len()];
                seg.targets.retain(|target| self.live[target.handle.index()]);
                for target in &mut seg.targets {
                    self.prune_scattered(target.handle, &mut target.arrays);
                }
                self.prune_fold(seg, mapped);
            }
            Op::Write { handle, values, .. } => self.prune_scattered(*handle, values),
            _ => {}
        }
    }

    /// Keeps the items that belong to the live arrays of a target.
    fn prune_scattered<T>(&self, handle: Var, items: &mut Vec<T>) {
        if let Some(results) = self.scattered.get(&handle) {
            let live: Vec<bool> = results.iter().map(|result| self.live[result.index()]).collect();
            retain_flagged(items, &live);
        }
    }

    fn prune_fold(&mut self, seg: &mut SegOp, mapped: &[bool]) {
        let mut kept = Vec::new();
        if let Fold::Reduce { operators, .. } | Fold::Scan { operators, .. } = &mut seg.fold {
            operators.retain_mut(|operator| {
                let flags = self.flags(&operator.lambda.params);
                retain_flagged(&mut operator.lambda.params, &flags);
                retain_flagged(&mut operator.lambda.body.results, &flags);
                kept.extend(&flags[..operator.neutral.len()]);
                retain_flagged(&mut operator.neutral, &flags);
                !operator.neutral.is_empty()
            });
        }
        match &mut seg.fold {
            Fold::Scan { post, .. } => {
                kept = self.flags(&post.params);
                retain_flagged(&mut post.params, &kept);
                retain_flagged(&mut post.body.results, mapped);
            }
            Fold::Concat(arrays) => kept = [&vec![true; 1 + *arrays], mapped].concat(),
            Fold::None | Fold::Reduce { .. } => kept.extend(mapped),
        }
        retain_flagged(&mut seg.body.results, &kept);
        if seg.fold.operand_count() == 0
            && let Fold::Scan { mut post, .. } = std::mem::replace(&mut seg.fold, Fold::None)
        {
            Substitution::of(&post.params, &seg.body.results).apply(&mut post.body, self.tables);
            seg.body.stmts.append(&mut post.body.stmts);
            seg.body.results = post.body.results;
        }
    }
}
