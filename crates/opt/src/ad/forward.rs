//! Forward mode: each active variable gets a tangent, which is computed beside it.
//!
//! The code keeps its structure. A loop, a fold or a target just has more components.

use kenaz_base::{Application, Direction, PrimOp};
use kenaz_ir::{Atom, Body, Builder, Fold, Lambda, Op, Operator, SegOp, Stmt, Var};
use rustc_hash::FxHashMap;

use super::activity::{Active, analyse, is_active, target_results};
use super::build::{Code, add_to, enter, like, zeros_like};
use super::functions::{Context, Variant};
use crate::edit::guard;

/// The function's results, and their tangents. A missing tangent is zero.
pub(super) fn jvp(
    b: &mut Builder,
    context: &mut Context,
    function: &Lambda,
    args: &[Atom],
    seeds: &[Option<Atom>],
) -> (Vec<Atom>, Vec<Atom>) {
    let mut function = enter(b, function, args);
    super::drop_custom_rules(&mut function.body, b.tables);
    let seeded: Vec<bool> = seeds.iter().map(Option::is_some).collect();
    let active = analyse(&function, &seeded, &vec![true; function.body.results.len()], b.tables);
    let tangents = function.params.iter().zip(seeds);
    let tangents = tangents.filter_map(|(&param, &seed)| Some((param, seed?))).collect();
    let mut forward = Forward { b, context, active, tangents, targets: FxHashMap::default() };
    function.body.stmts.into_iter().for_each(|stmt| forward.stmt(stmt));
    let tangents = function.body.results.iter().map(|&result| forward.tangent(result)).collect();
    (function.body.results, tangents)
}

/// Which values of a list are active, in groups. The tangents of a group come right after it.
type Groups = Vec<Vec<bool>>;

struct Forward<'a, 'b> {
    b: &'a mut Builder<'b>,
    context: &'a mut Context,
    active: Active,
    tangents: FxHashMap<Var, Atom>,
    /// The active arrays behind each handle.
    targets: FxHashMap<Var, Groups>,
}

impl Forward<'_, '_> {
    fn known(&self, atom: impl Into<Atom>) -> Option<Atom> {
        self.tangents.get(&atom.into().as_var()?).copied()
    }

    fn tangent(&mut self, atom: impl Into<Atom> + Copy) -> Atom {
        self.known(atom).unwrap_or_else(|| zeros_like(self.b, atom))
    }

    fn flags(&self, values: &[impl Into<Atom> + Copy]) -> Vec<bool> {
        values.iter().map(|&value| is_active(&self.active, value)).collect()
    }

    fn extend<T: Copy>(
        &mut self,
        values: &mut Vec<T>,
        groups: &[Vec<bool>],
        mut tangent: impl FnMut(&mut Self, T) -> T,
    ) {
        let old = std::mem::take(values);
        let mut rest = &old[..];
        for flags in groups {
            let group = rest.split_off(..flags.len()).expect("the groups cover the values");
            values.extend(group);
            let chosen = group.iter().zip(flags).filter(|(_, flag)| **flag);
            values.extend(chosen.map(|(&value, _)| tangent(self, value)));
        }
    }

    fn pass(&mut self, values: &mut Vec<Atom>, groups: &[Vec<bool>]) {
        self.extend(values, groups, |this, value| this.tangent(value));
    }

    fn bind(&mut self, vars: &mut Vec<Var>, groups: &[Vec<bool>]) {
        self.extend(vars, groups, |this, var| {
            let tangent = like(this.b.tables, var);
            this.tangents.insert(var, tangent.into());
            tangent
        });
    }

    fn body(&mut self, body: &mut Body, groups: &[Vec<bool>]) {
        let outer = std::mem::take(&mut self.b.stmts);
        std::mem::take(&mut body.stmts).into_iter().for_each(|stmt| self.stmt(stmt));
        self.pass(&mut body.results, groups);
        body.stmts = std::mem::replace(&mut self.b.stmts, outer);
    }

    fn stmt(&mut self, mut stmt: Stmt) {
        let place = (self.b.origin, self.b.attributes);
        (self.b.origin, self.b.attributes) = (stmt.origin, stmt.attributes);
        let (first, certs) = (self.b.stmts.len(), stmt.certs.clone());
        let is_simple = self.compound(&mut stmt);
        let simple = (is_simple && self.flags(&stmt.results) == [true]).then(|| stmt.clone());
        self.b.stmts.push(stmt);
        if let Some(Stmt { results, op, .. }) = simple {
            let tangent = self.simple(results[0], op);
            self.tangents.extend(tangent.map(|tangent| (results[0], tangent)));
        }
        guard(&mut self.b.stmts[first..], &certs);
        (self.b.origin, self.b.attributes) = place;
    }

    /// Extends a statement that computes its tangents itself. Says whether it is of another kind.
    fn compound(&mut self, stmt: &mut Stmt) -> bool {
        let mut groups = vec![self.flags(&stmt.results)];
        match &mut stmt.op {
            Op::If(_, yes, no) => [yes, no].into_iter().for_each(|body| self.body(body, &groups)),
            Op::Loop(repeat) => {
                groups = vec![self.flags(&repeat.params)];
                self.pass(&mut repeat.init, &groups);
                self.bind(&mut repeat.params, &groups);
                self.body(&mut repeat.body, &groups);
            }
            Op::Seg(seg) => groups = self.seg(seg, &stmt.results),
            Op::Write { handle, values, .. } => {
                let written = self.targets.get(handle).cloned();
                written.into_iter().for_each(|written| self.pass(values, &written));
            }
            Op::Call(callee, args) => {
                let active = self.flags(args);
                if !groups[0].contains(&true) {
                    return false;
                }
                *callee = self
                    .context
                    .derived(*callee, Variant::Derivative(Direction::Forward, active.clone()));
                self.pass(args, &[active]);
                groups[0].fill(true);
            }
            _ => return true,
        }
        self.bind(&mut stmt.results, &groups);
        false
    }

    fn simple(&mut self, result: Var, op: Op) -> Option<Atom> {
        let op = match op {
            Op::Prim(op, ty, args) => {
                let application = Application { op, ty, args: &args, result: result.into() };
                return (0..args.len()).fold(None, |sum, at| {
                    let Some(seed) = self.known(args[at]).filter(|_| op.varies_with(ty, at)) else {
                        return sum;
                    };
                    let part = application.chain(&mut Code(self.b), at, seed, Direction::Forward);
                    Some(add_to(self.b, sum, part))
                });
            }
            Op::Atom(value) => Op::Atom(self.tangent(value)),
            Op::Opaque(value) => Op::Opaque(self.tangent(value)),
            Op::Index(array, indices) => Op::Index(self.tangent(array).array(), indices),
            Op::View(array, view) => Op::View(self.tangent(array).array(), view),
            Op::Reshape(array) => Op::Reshape(self.tangent(array).array()),
            Op::Copy(array) => Op::Copy(self.tangent(array).array()),
            Op::Update { array, view, value } => {
                Op::Update { array: self.tangent(array).array(), view, value: self.tangent(value) }
            }
            Op::Literal(rows) => Op::Literal(rows.iter().map(|&row| self.tangent(row)).collect()),
            _ => return None,
        };
        Some(self.b.bind(self.b.tables.type_of(result), op).into())
    }

    fn operator(&mut self, operator: &mut Operator, active: &[bool]) {
        let once = [active.to_vec()];
        self.pass(&mut operator.neutral, &once);
        self.bind(&mut operator.lambda.params, &[active.to_vec(), active.to_vec()]);
        self.body(&mut operator.lambda.body, &once);
    }

    /// Gives the groups of its results.
    fn seg(&mut self, seg: &mut SegOp, results: &[Var]) -> Groups {
        let (totals, rest) = results.split_at(seg.total_count());
        let mapped = self.flags(&rest[..seg.mapped().len()]);
        let written: Groups = target_results(seg, results).iter().map(|r| self.flags(r)).collect();
        for (target, active) in seg.targets.iter_mut().zip(&written) {
            let groups = vec![active.clone()];
            self.extend(&mut target.arrays, &groups, |this, array| this.tangent(array).array());
            target.operator.iter_mut().for_each(|operator| self.operator(operator, active));
            self.targets.insert(target.handle, groups);
        }
        let mut folded = Groups::new();
        match &mut seg.fold {
            Fold::Reduce { operators, .. } | Fold::Scan { operators, .. } => {
                for operator in operators {
                    let active = self.flags(&operator.lambda.params[..operator.neutral.len()]);
                    operator.commutative &= !(active.contains(&true) && can_tie(operator));
                    self.operator(operator, &active);
                    folded.push(active);
                }
            }
            Fold::Concat(arrays) => {
                folded.push(self.flags(totals));
                *arrays += folded[0].iter().filter(|active| **active).count();
            }
            Fold::None => {}
        }
        let mut returned = folded.clone();
        if let Fold::Scan { post, .. } = &mut seg.fold {
            returned.push(self.flags(&post.params[totals.len()..]));
            self.bind(&mut post.params, &returned);
            self.body(&mut post.body, std::slice::from_ref(&mapped));
        } else {
            returned.push(mapped.clone());
        }
        self.body(&mut seg.body, &returned);
        [folded, vec![mapped], written].concat()
    }
}

/// Whether it chooses between operands, which can be equal and yet have different tangents.
fn can_tie(operator: &Operator) -> bool {
    use PrimOp::{Max, Min, Select};
    let mut chooses =
        |stmt: &Stmt| matches!(stmt.op, Op::Prim(Min | Max | Select, ..) | Op::If(..));
    operator.lambda.body.any(&mut chooses)
}
