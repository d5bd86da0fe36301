//! Fuses a map into the sequential loop that is its only reader.
//!
//! This gives up the map's parallelism, so it is done only inside another combinator, where there is
//! parallelism already and a temporary array costs most.

use kenaz_ir::{Body, LoopForm, Op, Stmt, Substitution, Var};
use rustc_hash::FxHashMap;

use super::merge::forward_rows;
use super::node::Node;
use super::{Fuser, WINDOW};
use crate::edit::add_certs;

impl Fuser<'_> {
    /// Says whether anything fused.
    pub(super) fn fuse_loops(&mut self, body: &mut Body, nested: bool) -> bool {
        let mut changed = false;
        for stmt in &mut body.stmts {
            let nested = nested || matches!(stmt.op, Op::Seg(_));
            stmt.op
                .bodies_mut()
                .into_iter()
                .for_each(|body| changed |= self.fuse_loops(body, nested));
        }
        if !nested || !body.stmts.iter().any(|stmt| matches!(stmt.op, Op::Loop(_))) {
            return changed;
        }
        let nodes: Vec<Node> = body.stmts.drain(..).map(|stmt| self.node(stmt)).collect();
        let mut users: FxHashMap<Var, usize> = FxHashMap::default();
        let returned = body.results.iter().filter_map(|result| result.as_var());
        for var in nodes.iter().flat_map(|node| node.free.iter().copied()).chain(returned) {
            *users.entry(var).or_default() += 1;
        }
        let mut done: Vec<Node> = Vec::new();
        for mut node in nodes {
            while let Some(producer) = find_producer(&done, &node, &users) {
                self.absorb(done.remove(producer).stmt, &mut node.stmt);
                node = self.node(node.stmt);
                changed = true;
            }
            done.push(node);
        }
        body.stmts.extend(done.into_iter().map(|node| node.stmt));
        changed
    }

    fn absorb(&mut self, map: Stmt, consumer: &mut Stmt) {
        let (Op::Seg(mut seg), Op::Loop(repeat)) = (map.op, &mut consumer.op) else { return };
        let LoopForm::For { counter, .. } = repeat.form else { return };
        Substitution::of(&[seg.last_axis().index], &[counter.into()])
            .apply(&mut seg.body, self.tables);
        let rows: Vec<_> = map.results.into_iter().zip(seg.body.results).collect();
        forward_rows(&mut repeat.body.stmts, counter, &rows);
        repeat.body.stmts.splice(0..0, seg.body.stmts);
        add_certs(&mut consumer.certs, &map.certs);
    }
}

fn find_producer(done: &[Node], consumer: &Node, users: &FxHashMap<Var, usize>) -> Option<usize> {
    let Op::Loop(repeat) = &consumer.stmt.op else { return None };
    let LoopForm::For { counter, bound } = repeat.form else { return None };
    (done.len().saturating_sub(WINDOW)..done.len()).rev().find(|&at| {
        let map = &done[at];
        let is_private =
            |array: &Var| users.get(array) == Some(&1) && consumer.free.contains(array);
        let later = done[at + 1..].iter().chain([consumer]);
        map.size() == Some(bound)
            && map.is_flat_map()
            && map.stmt.results.iter().all(is_private)
            && map.feeds_at(consumer, counter)
            && later.flat_map(|node| &node.overwrites).all(|class| !map.reads.contains(class))
    })
}
