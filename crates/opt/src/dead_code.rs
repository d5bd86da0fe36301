//! Removes the statements, results, loop parameters, operands and targets that nothing needs.
//!
//! It searches one graph of the whole program, so a value that only feeds itself around a loop is
//! found in the same linear time as any other.

use cranelift_entity::EntityRef;
use kenaz_ir::{Atom, Fold, Loop, LoopForm, Op, Program, SegOp, Stmt, Substitution, Tables, Var};

use crate::edit::retain_flagged;
use crate::inspect::{Effects, is_handle};

pub fn remove_dead_code(program: &mut Program) {
    sweep(program);
}

/// Says whether anything went.
pub(crate) fn sweep(program: &mut Program) -> bool {
    let root = program.tables.types.len();
    let effects = Effects::of(program);
    let mut graph =
        Graph { tables: &program.tables, effects, root, heads: vec![END; root + 1], edges: vec![] };
    graph.stmts(&program.constants, root);
    for function in program.functions.values() {
        for &var in function.params.iter().chain(&function.results) {
            graph.bind(var, root);
            graph.needs(root, var);
        }
        function.body.results.iter().for_each(|&result| graph.needs(root, result));
        graph.stmts(&function.body.stmts, root);
    }
    let live = graph.reachable();
    let mut sweeper = Sweeper { tables: &mut program.tables, live, next: root + 1, changed: false };
    sweeper.stmts(&mut program.constants);
    program.functions.values_mut().for_each(|function| sweeper.stmts(&mut function.body.stmts));
    sweeper.changed
}

/// The variables, then the root, then the statements in the order of a walk.
type Node = usize;

const END: u32 = u32::MAX;

struct Graph<'a> {
    tables: &'a Tables,
    effects: Effects,
    root: Node,
    /// For each node, the start of a list of what it needs, linked through `edges`.
    heads: Vec<u32>,
    edges: Vec<(u32, u32)>,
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
            _ => {
                results.iter().for_each(|&result| self.needs(node, result));
                op.for_each_operand(|atom| {
                    self.needs(node, atom);
                    // A write, or a call that may write, lives as long as its target.
                    if let Some(handle) = atom.as_var().filter(|&var| is_handle(var, self.tables)) {
                        self.edge(handle.index(), node);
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
            let mut group = vec![target.handle];
            group.extend(written.split_off(..target.arrays.len()).unwrap_or_default());
            let handle = target.handle.index();
            target.arrays.iter().for_each(|&array| self.needs(handle, array));
            if let Some(operator) = &target.operator {
                group.extend(&operator.lambda.params);
                let used = operator.neutral.iter().chain(&operator.lambda.body.results);
                used.for_each(|&atom| self.needs(handle, atom));
            }
            self.tie(&group);
        }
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
                self.prune_fold(seg, mapped);
            }
            _ => {}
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
