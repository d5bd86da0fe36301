//! Fusion: joins combinators of one size, so that arrays between them need not exist.
//!
//! An earlier operation moves down into a later one, and the statements between them that must follow
//! it move after both. All its results stay results; the unused ones then die as any value does. So
//! work is never repeated. A read never moves past a statement that overwrites its array, which would
//! cost a copy. Each round fuses one more level of a nest.

mod loops;
mod merge;
mod node;

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{Atom, Body, Op, Program, Stmt, Tables, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::aliases::Aliases;
use crate::edit::for_each_body;
use crate::inspect::Effects;
pub(crate) use merge::merge;
use node::Node;

const MAX_ROUNDS: usize = 10;
/// How many statements back a partner is sought. It keeps the time linear.
const WINDOW: usize = 400;
/// Each merge walks both operations, so a long chain is joined as a tree that is about balanced.
const MAX_IMBALANCE: usize = 12;

pub fn fuse(program: &mut Program) {
    for _ in 0..MAX_ROUNDS {
        if !round(program, |fuser, body| fuser.body(body)) {
            break;
        }
    }
    round(program, |fuser, body| fuser.fuse_loops(body, false));
}

/// Says whether anything fused, and if so tidies up.
fn round(program: &mut Program, fuse: fn(&mut Fuser, &mut Body) -> bool) -> bool {
    let (aliases, effects) = (Aliases::of(program), Effects::of(program));
    let mut changed = false;
    for_each_body(program, |body, tables| {
        let sizes = EqualSizes::default();
        changed |= fuse(&mut Fuser { tables, aliases: &aliases, effects: &effects, sizes }, body);
    });
    if changed {
        crate::simplify(program);
    }
    changed
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    /// A producer into its consumer.
    Vertical,
    /// Independent operations that read the same array.
    Horizontal,
}

/// The sizes that the checks so far, such as those of coercions, have shown to be equal.
#[derive(Default)]
struct EqualSizes {
    /// For a condition, the pairs that are equal if it holds.
    conditions: FxHashMap<Var, Vec<(Atom, Atom)>>,
    /// A union-find forest, whose newest links can be taken back.
    links: indexmap::IndexMap<Atom, Atom, rustc_hash::FxBuildHasher>,
}

impl EqualSizes {
    fn root(&self, size: Atom) -> Atom {
        self.links.get(&size).map_or(size, |&parent| self.root(parent))
    }

    fn pairs(&self, condition: Atom) -> Vec<(Atom, Atom)> {
        condition.as_var().and_then(|var| self.conditions.get(&var)).cloned().unwrap_or_default()
    }

    fn learn(&mut self, stmt: &Stmt) {
        let pairs = match &stmt.op {
            Op::Prim(PrimOp::Eq, PrimType::I64, args) => vec![(args[0], args[1])],
            Op::Prim(PrimOp::And, PrimType::Bool, args) => {
                args.iter().flat_map(|&arg| self.pairs(arg)).take(8).collect()
            }
            Op::Assert(assert) if assert.required => {
                for (a, b) in self.pairs(assert.condition) {
                    let (a, b) = (self.root(a), self.root(b));
                    self.links.extend((a != b).then_some((a.max(b), a.min(b))));
                }
                return;
            }
            _ => return,
        };
        self.conditions.insert(stmt.results[0], pairs);
    }
}

struct Fuser<'a> {
    tables: &'a mut Tables,
    aliases: &'a Aliases,
    effects: &'a Effects,
    sizes: EqualSizes,
}

impl Fuser<'_> {
    /// Says whether anything fused.
    fn body(&mut self, body: &mut Body) -> bool {
        let known = self.sizes.links.len();
        let mut changed = false;
        for stmt in &mut body.stmts {
            self.sizes.learn(stmt);
            stmt.op.bodies_mut().into_iter().for_each(|inner| changed |= self.body(inner));
        }
        if body.stmts.iter().filter(|stmt| matches!(stmt.op, Op::Seg(_))).count() > 1 {
            // A horizontal merge can prevent a vertical one, which saves more.
            changed |= [Direction::Vertical, Direction::Horizontal].into_iter().any(|direction| {
                self.sizes.links.truncate(known);
                self.sweep(&mut body.stmts, direction)
            });
        }
        self.sizes.links.truncate(known);
        changed
    }

    fn node(&self, stmt: Stmt) -> Node {
        Node::new(stmt, self.tables, self.aliases, self.effects)
    }

    fn sweep(&mut self, stmts: &mut Vec<Stmt>, direction: Direction) -> bool {
        let mut remaining: Vec<Node> = stmts.drain(..).rev().map(|stmt| self.node(stmt)).collect();
        let (mut done, mut changed) = (Vec::new(), false);
        while let Some(later) = remaining.pop() {
            self.sizes.learn(&later.stmt);
            let Some(plan) = self.plan(&done, &later, direction) else {
                done.push(later);
                continue;
            };
            let merges = done[plan.partner].merges + later.merges + 1;
            let mut between = done.split_off(plan.partner).into_iter();
            let mut earlier = between.next().expect("the partner is among them").stmt;
            if plan.separates_totals {
                let reduction = merge::separate_totals(&mut earlier, self.tables);
                done.push(self.node(reduction));
            }
            let mut followers = Vec::new();
            for (node, follows) in between.zip(plan.followers) {
                if follows { followers.push(node) } else { done.push(node) }
            }
            remaining.extend(followers.into_iter().rev());
            let merged = match direction {
                // A map is better off after a scan than before it.
                Direction::Horizontal if later.is_scan() => {
                    merge::merge(later.stmt, earlier, self.tables)
                }
                _ => merge::merge(earlier, later.stmt, self.tables),
            };
            let mut merged = self.node(merged);
            merged.merges = merges;
            remaining.push(merged);
            changed = true;
        }
        stmts.extend(done.into_iter().map(|node| node.stmt));
        changed
    }

    fn plan(&self, done: &[Node], later: &Node, direction: Direction) -> Option<Plan> {
        let size = self.sizes.root(later.size()?);
        let mut needs = IndirectNeeds { vars: FxHashSet::default(), from: done.len() };
        (done.len().saturating_sub(WINDOW)..done.len()).rev().find_map(|partner| {
            let (earlier, between) = (&done[partner], &done[partner + 1..]);
            let suits = self.sizes.root(earlier.size()?) == size
                && earlier.merges.abs_diff(later.merges)
                    <= MAX_IMBALANCE.max(earlier.merges.min(later.merges))
                && match direction {
                    Direction::Vertical => earlier.feeds(later) && earlier.can_precede(later),
                    Direction::Horizontal => earlier.can_run_beside(later, self.tables),
                };
            if !suits {
                return None;
            }
            needs.reach(done, partner + 1, later);
            let plan = |results: &[Var], separates_totals| {
                if results.iter().any(|var| needs.vars.contains(var)) {
                    return None;
                }
                let followers = followers(earlier, results, between, later)?;
                Some(Plan { partner, followers, separates_totals })
            };
            plan(&earlier.stmt.results, false).or_else(|| {
                let worthwhile = direction == Direction::Vertical && later.writes;
                plan(earlier.results_if_recounted(self.tables).filter(|_| worthwhile)?, true)
            })
        })
    }
}

/// What an operation needs by way of the statements from `from` on. One backward walk thus rules out
/// the partners that each would take a walk of `followers` to refuse.
struct IndirectNeeds {
    vars: FxHashSet<Var>,
    from: usize,
}

impl IndirectNeeds {
    fn reach(&mut self, done: &[Node], from: usize, later: &Node) {
        for node in done[from..self.from].iter().rev() {
            let is_needed = |var| self.vars.contains(var) || later.free.contains(var);
            if node.stmt.results.iter().any(is_needed) {
                self.vars.extend(&node.free);
            }
        }
        self.from = from;
    }
}

struct Plan {
    partner: usize,
    /// For each statement between the two, whether it must move after them.
    followers: Vec<bool>,
    /// Whether a reduction of its own gives the partner's totals.
    separates_totals: bool,
}

/// Flags what must follow `earlier`, which gives `results`. `None` if `later` is among that.
fn followers(earlier: &Node, results: &[Var], between: &[Node], later: &Node) -> Option<Vec<bool>> {
    if results.iter().any(|var| later.free.contains(var) && !earlier.mapped().contains(var)) {
        return None;
    }
    let mut moved: FxHashSet<Var> = results.iter().copied().collect();
    let mut read: FxHashSet<_> = earlier.reads.iter().copied().collect();
    let mut flags = Vec::new();
    for node in between {
        let follows = node.free.iter().any(|var| moved.contains(var))
            || node.overwrites.iter().any(|class| read.contains(class));
        if follows {
            if node.is_fixed || node.stmt.results.iter().any(|var| later.free.contains(var)) {
                return None;
            }
            moved.extend(&node.stmt.results);
            read.extend(&node.reads);
        }
        flags.push(follows);
    }
    later.overwrites.iter().all(|class| !read.contains(class)).then_some(flags)
}
