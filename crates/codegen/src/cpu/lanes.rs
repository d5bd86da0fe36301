//! How each value differs between the lanes, when they hold neighbouring iterations of one axis.

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{Atom, Body, Fold, Lambda, Level, LoopForm, Memory, Op, SegOp, Stmt, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Cpu;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// The same in every lane. Such a buffer is shared.
    Uniform,
    /// An `i64` that grows by a stride from lane to lane, if that is a constant this one.
    Linear(Option<i64>),
    Varying,
    /// A buffer that each lane allocates. Their elements are interleaved.
    Private,
}

use Spread::*;

type Obstacle = &'static str;
const HALVES: Obstacle = "f16 has no vector form";
const CHOOSES_ARRAYS: Obstacle = "its iterations may end up with different arrays";

pub struct Lanes {
    spreads: FxHashMap<Var, Spread>,
    /// Varying values that depend on memory, and so follow no pattern.
    loaded: FxHashSet<Var>,
    used: FxHashSet<Var>,
    /// The handles of the targets that each lane has to itself.
    own_targets: FxHashSet<Var>,
}

impl Lanes {
    /// Fails with what keeps the last axis from running on lanes.
    pub fn of(seg: &SegOp, cpu: &Cpu) -> Result<Lanes, Obstacle> {
        if seg.level == Level::Ordered {
            return Err("its operator takes arrays, so its writes must come in order");
        }
        let spreads = [(seg.last_axis().index, Linear(Some(1)))].into_iter().collect();
        let lanes = Lanes {
            spreads,
            loaded: <_>::default(),
            used: <_>::default(),
            own_targets: <_>::default(),
        };
        let mut analysis = Analysis { lanes, cpu, changed: true };
        while std::mem::take(&mut analysis.changed) {
            analysis.bodies_of(seg)?;
        }
        Ok(analysis.lanes)
    }

    pub fn spread(&self, atom: impl Into<Atom>) -> Spread {
        atom.into().as_var().and_then(|var| self.spreads.get(&var)).copied().unwrap_or(Uniform)
    }

    pub fn is_uniform(&self, atom: impl Into<Atom>) -> bool {
        self.spread(atom) == Uniform
    }

    pub fn is_loaded(&self, atom: Atom) -> bool {
        atom.as_var().is_some_and(|var| self.loaded.contains(&var))
    }

    pub fn is_used(&self, var: Var) -> bool {
        self.used.contains(&var)
    }

    pub fn owns_target(&self, handle: Var) -> bool {
        self.own_targets.contains(&handle)
    }

    /// Whether the lanes may leave a loop after different numbers of trips.
    pub fn diverges(&self, form: LoopForm) -> bool {
        match form {
            LoopForm::For { bound, .. } => !self.is_uniform(bound),
            LoopForm::While(flag) => !self.is_uniform(flag),
        }
    }
}

/// A spread only ever changes to `Varying`, so repeating the walk comes to an end.
struct Analysis<'a> {
    lanes: Lanes,
    cpu: &'a Cpu<'a>,
    changed: bool,
}

impl Analysis<'_> {
    /// Notes one of the values that a variable can take.
    fn join(&mut self, var: Var, spread: Spread) -> Result<(), Obstacle> {
        let old = self.lanes.spreads.get(&var).copied();
        let new = match old {
            Some(old) if old != spread && self.cpu.tables.types[var].is_buffer() => {
                return Err(CHOOSES_ARRAYS);
            }
            Some(old) if old != spread => Varying,
            _ => spread,
        };
        self.changed |= old.is_some_and(|old| old != new);
        self.lanes.spreads.insert(var, new);
        let has_vectors = self.cpu.tables.element(var) != PrimType::F16 || new == Uniform;
        if has_vectors { Ok(()) } else { Err(HALVES) }
    }

    /// Where control flow meets. A stride that is not a constant has no variable to travel in.
    fn flow(&mut self, vars: &[Var], values: &[Atom], divergent: bool) -> Result<(), Obstacle> {
        for (&var, &value) in vars.iter().zip(values) {
            let spread = match self.lanes.spread(value) {
                _ if divergent && self.cpu.tables.types[var].is_buffer() => {
                    return Err(CHOOSES_ARRAYS);
                }
                Linear(None) => Varying,
                _ if divergent => Varying,
                spread => spread,
            };
            self.join(var, spread)?;
            self.lanes.loaded.insert(var);
        }
        Ok(())
    }

    fn vary(&mut self, vars: &[Var]) -> Result<(), Obstacle> {
        self.lanes.loaded.extend(vars);
        vars.iter().try_for_each(|&var| self.join(var, Varying))
    }

    fn lambda(&mut self, lambda: &Lambda) -> Result<(), Obstacle> {
        self.vary(&lambda.params)?;
        self.body(&lambda.body)
    }

    fn bodies_of(&mut self, seg: &SegOp) -> Result<(), Obstacle> {
        self.body(&seg.body)?;
        seg.fold.operators().iter().try_for_each(|op| self.lambda(&op.lambda))?;
        match &seg.fold {
            Fold::Scan { post: after, .. } | Fold::Reduce { finish: after, .. } => {
                self.lambda(after)
            }
            _ => Ok(()),
        }
    }

    fn body(&mut self, body: &Body) -> Result<(), Obstacle> {
        self.lanes.used.extend(body.results.iter().filter_map(|result| result.as_var()));
        body.stmts.iter().try_for_each(|stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> Result<(), Obstacle> {
        let (mut uniform, mut loaded, mut private, mut halves) = (true, false, false, false);
        stmt.op.for_each_operand(|atom| {
            self.lanes.used.extend(atom.as_var());
            uniform &= self.lanes.is_uniform(atom);
            loaded |= self.lanes.is_loaded(atom) && !self.lanes.is_uniform(atom);
            private |= self.lanes.spread(atom) == Private;
            halves |= self.cpu.tables.element(atom) == PrimType::F16;
        });
        let results = &stmt.results[..];
        match &stmt.op {
            Op::Prim(..) | Op::Memory(Memory::Load(..)) if uniform => {
                self.join(results[0], Uniform)
            }
            _ if halves => Err(HALVES),
            Op::Atom(value) => self.flow(results, &[*value], false),
            Op::Prim(op, ty, args) => {
                self.lanes.loaded.extend(loaded.then_some(results[0]));
                self.join(results[0], self.linear(*op, *ty, args).unwrap_or(Varying))
            }
            Op::Memory(Memory::Load(..)) => self.vary(results),
            Op::Memory(Memory::Alloc(_)) if uniform => self.join(results[0], Private),
            Op::Memory(Memory::Store(..) | Memory::Retain(_) | Memory::Release(_))
            | Op::Assert(_) => Ok(()),
            Op::Write { handle, .. } => {
                let operator = &self.cpu.context.targets[handle].operator;
                operator.iter().try_for_each(|operator| self.lambda(&operator.lambda))
            }
            Op::Call(..)
                if private || results.iter().any(|&r| self.cpu.tables.types[r].is_buffer()) =>
            {
                Err("it passes arrays to or from a recursive function")
            }
            Op::Call(..) => self.vary(results),
            Op::If(_, yes, no) => [yes, no].into_iter().try_for_each(|branch| {
                self.body(branch)?;
                self.flow(results, &branch.results, !uniform)
            }),
            Op::Loop(repeat) => {
                self.flow(&repeat.params, &repeat.init, false)?;
                self.body(&repeat.body)?;
                self.flow(&repeat.params, &repeat.body.results, self.lanes.diverges(repeat.form))?;
                let params: Vec<Atom> = repeat.params.iter().map(|&param| param.into()).collect();
                self.flow(results, &params, false)
            }
            Op::Seg(seg) => {
                self.lanes.own_targets.extend(seg.targets.iter().map(|target| target.handle));
                self.bodies_of(seg)?;
                self.vary(results)
            }
            Op::Memory(Memory::Alloc(_)) => Err("its iterations make arrays of different sizes"),
            Op::Park(_) | Op::Unpark(_) => Err("it joins the results of calls"),
            _ => Err("it prints a trace"),
        }
    }

    fn linear(&self, op: PrimOp, ty: PrimType, args: &[Atom]) -> Option<Spread> {
        let stride = |atom: Atom| match self.lanes.spread(atom) {
            Uniform => Some(Some(0)),
            Linear(stride) => Some(stride),
            _ => None,
        };
        let (first, last) = (args[0], args[args.len() - 1]);
        let (left, right) = (stride(first)?, stride(last)?);
        let stride = match op {
            _ if ty != PrimType::I64 => return None,
            PrimOp::Add => left.zip(right).map(|(a, b)| a.wrapping_add(b)),
            PrimOp::Sub => left.zip(right).map(|(a, b)| a.wrapping_sub(b)),
            PrimOp::Neg => left.map(i64::wrapping_neg),
            PrimOp::Mul if right == Some(0) => {
                left.zip(last.as_i64()).map(|(a, b)| a.wrapping_mul(b))
            }
            PrimOp::Mul if left == Some(0) => {
                right.zip(first.as_i64()).map(|(a, b)| a.wrapping_mul(b))
            }
            _ => return None,
        };
        Some(Linear(stride))
    }
}
