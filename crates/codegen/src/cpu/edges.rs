//! Splits the edges off the last axis, so that the interior has no clamps and no edge tests.
//!
//! A comparison whose outcome changes within a few steps of either end of the axis is decided for
//! the interior. Then a clamped or wrapped index is linear again.

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{Atom, Axis, Body, Op, SegOp, Substitution, Var};
use rustc_hash::FxHashMap;

use crate::c::Context;
use crate::plan::remove_dead_code;

const WIDEST_EDGE: i64 = 32;

/// How many definitions are looked through, outside the operation.
const DEPTH: usize = 6;

pub struct Interior {
    pub seg: SegOp,
    /// The iterations to leave out at the start and at the end.
    pub margins: [i64; 2],
    /// Whether it differs from the whole. It then holds only for sizes below `SHORT`.
    pub needs_short_axis: bool,
}

/// Below this size no form wraps, even in 32 bits.
pub const SHORT: i64 = 1 << 29;

pub fn interior(seg: &SegOp, context: &Context) -> Interior {
    let axis = seg.last_axis();
    let mut splitter = Splitter {
        context,
        axis,
        forms: [(axis.index, Form { index: 1, size: 0, constant: 0 })].into_iter().collect(),
        known: Substitution::default(),
        margins: [0, 0],
        changed: false,
    };
    splitter.learn_size(axis.size, Form { index: 0, size: 1, constant: 0 }, DEPTH);
    let mut inside = seg.clone();
    splitter.body(&mut inside.body);
    if let kenaz_ir::Fold::Scan { post, .. } = &mut inside.fold {
        splitter.body(&mut post.body);
    }
    remove_dead_code(&mut inside.body);
    Interior { seg: inside, margins: splitter.margins, needs_short_axis: splitter.changed }
}

/// `index * j + size * n + constant`, for the index `j` of an axis of size `n`. Its terms are small,
/// so it does not overflow.
#[derive(Clone, Copy, PartialEq)]
struct Form {
    index: i64,
    size: i64,
    constant: i64,
}

impl Form {
    const fn constant(constant: i64) -> Form {
        Form { index: 0, size: 0, constant }
    }

    fn plus(self, sign: i64, other: Form) -> Option<Form> {
        let sum = Form {
            index: self.index + sign * other.index,
            size: self.size + sign * other.size,
            constant: self.constant.checked_add(other.constant.checked_mul(sign)?)?,
        };
        (sum.index.abs() <= 1 && sum.size.abs() <= 2 && sum.constant.unsigned_abs() < 1 << 20)
            .then_some(sum)
    }
}

struct Splitter<'a> {
    context: &'a Context<'a>,
    axis: Axis,
    forms: FxHashMap<Var, Form>,
    known: Substitution,
    margins: [i64; 2],
    changed: bool,
}

fn holds_index(ty: PrimType) -> bool {
    matches!(ty, PrimType::I64 | PrimType::I32)
}

impl Splitter<'_> {
    /// Notes what the size was computed from, as `n` is when the size is `n + 2`.
    fn learn_size(&mut self, size: Atom, form: Form, depth: usize) {
        let Some(var) = size.as_var().filter(|_| depth > 0) else { return };
        self.forms.insert(var, form);
        let source = match self.context.primitives.get(&var) {
            Some(&(PrimOp::Convert(PrimType::I64), PrimType::I32, &[from])) => Some((from, form)),
            Some(&(op @ (PrimOp::Add | PrimOp::Sub), _, &[from, step @ Atom::Const(_)])) => {
                let sign = if op == PrimOp::Add { -1 } else { 1 };
                self.form(step, 0).and_then(|step| form.plus(sign, step)).map(|form| (from, form))
            }
            _ => None,
        };
        if let Some((from, form)) = source {
            self.learn_size(from, form, depth - 1);
        }
    }

    /// A comparison of the size with a small constant, as it is for all but the shortest axes. The
    /// margins grow until those have no interior.
    fn compare_size(&mut self, condition: Atom, depth: usize) -> Option<bool> {
        let &(op, ty, &[left, right]) = self.context.primitives.get(&condition.as_var()?)? else {
            return None;
        };
        let depth = depth.checked_sub(1).filter(|_| holds_index(ty))?;
        let gap = self.form(right, depth)?.plus(-1, self.form(left, depth)?)?;
        let answer = match op {
            _ if gap.index != 0 || gap.size == 0 || gap.constant.abs() > WIDEST_EDGE => {
                return None;
            }
            PrimOp::Lt | PrimOp::Le => gap.size > 0,
            PrimOp::Eq | PrimOp::Ne => op == PrimOp::Ne,
            _ => return None,
        };
        self.margins[0] = self.margins[0].max(gap.constant.abs());
        self.changed = true;
        Some(answer)
    }

    fn form(&mut self, atom: Atom, depth: usize) -> Option<Form> {
        match atom {
            Atom::Const(value) => Form::constant(0).plus(1, Form::constant(value.as_i64())),
            Atom::Var(var) => self.forms.get(&var).copied().or_else(|| {
                let &(op, ty, args) = self.context.primitives.get(&var)?;
                self.form_of(op, ty, args, depth.checked_sub(1)?)
            }),
        }
    }

    fn form_of(&mut self, op: PrimOp, ty: PrimType, args: &[Atom], depth: usize) -> Option<Form> {
        match op {
            _ if !holds_index(ty) => None,
            PrimOp::Convert(to) if holds_index(to) => self.form(args[0], depth),
            PrimOp::Add => self.form(args[0], depth)?.plus(1, self.form(args[1], depth)?),
            PrimOp::Sub => self.form(args[0], depth)?.plus(-1, self.form(args[1], depth)?),
            PrimOp::Select => {
                let choices = [self.form(args[2], depth)?, self.form(args[1], depth)?];
                Some(choices[usize::from(self.compare_size(args[0], depth)?)])
            }
            _ => None,
        }
    }

    /// Whether `a < b` in the interior, which shrinks to make that one answer.
    fn less(&mut self, a: Form, b: Form) -> Option<bool> {
        let gap = b.plus(-1, a)?;
        // The answer is `gap.index > 0` from index `size * n + border` on, and the opposite before.
        let (size, border) = match gap.index {
            1 => (-gap.size, 1 - gap.constant),
            -1 => (gap.size, gap.constant),
            _ => return None,
        };
        let from_end = match self.axis.size.as_i64() {
            Some(n) if size == 0 && border > n / 2 => Some(n - border),
            _ if size == 1 => Some(-border),
            _ if size == 0 => None,
            _ => return None,
        };
        let margin = Some(from_end.unwrap_or(border)).filter(|&margin| margin <= WIDEST_EDGE)?;
        self.changed = true;
        let side = &mut self.margins[usize::from(from_end.is_some())];
        *side = margin.max(*side);
        Some((gap.index > 0) == from_end.is_none())
    }

    fn decide(&mut self, op: PrimOp, [left, right]: [Atom; 2]) -> Option<Atom> {
        let (a, b) = (self.form(left, DEPTH)?, self.form(right, DEPTH)?);
        match op {
            PrimOp::Lt => self.less(a, b).map(Atom::from),
            PrimOp::Le => self.less(b, a).map(|greater| (!greater).into()),
            PrimOp::Eq | PrimOp::Ne => {
                let differ = self.less(a, b)? | self.less(b, a)?;
                Some((differ == (op == PrimOp::Ne)).into())
            }
            PrimOp::Min | PrimOp::Max => {
                Some(if self.less(a, b)? == (op == PrimOp::Min) { left } else { right })
            }
            PrimOp::Mod | PrimOp::Rem if (b.index, b.size) == (0, 1) => {
                (!self.less(a, Form::constant(0))? && self.less(a, b)?).then_some(left)
            }
            _ => None,
        }
    }

    /// What follows from a condition that has been decided.
    fn fold(op: PrimOp, ty: PrimType, args: &[Atom]) -> Option<Atom> {
        let truth = |position: usize| args[position].as_const().map(|value| value.as_bool());
        match op {
            PrimOp::Select => Some(args[if truth(0)? { 1 } else { 2 }]),
            PrimOp::Not if ty == PrimType::Bool => Some((!truth(0)?).into()),
            PrimOp::And | PrimOp::Or if ty == PrimType::Bool => {
                let (position, value) =
                    (0..2).find_map(|position| Some((position, truth(position)?)))?;
                Some(args[if value == (op == PrimOp::Or) { position } else { 1 - position }])
            }
            _ => None,
        }
    }

    /// The value in the interior, if that is an existing atom. An index that is widened again becomes
    /// a sum of `i64`s, which is linear in the lane.
    fn primitive(
        &mut self,
        op: &mut PrimOp,
        ty: &mut PrimType,
        args: &mut Vec<Atom>,
        result: Var,
    ) -> Option<Atom> {
        if let Some(form) = self.form_of(*op, *ty, args, DEPTH) {
            self.forms.insert(result, form);
            if *op == PrimOp::Convert(PrimType::I64) && (form.index, form.size) == (1, 0) {
                (*op, *ty) = (PrimOp::Add, PrimType::I64);
                *args = vec![self.axis.index.into(), form.constant.into()];
                self.changed = true;
            }
            return None;
        }
        match args[..] {
            [left, right] if holds_index(*ty) => self.decide(*op, [left, right]),
            _ => Self::fold(*op, *ty, args),
        }
    }

    fn body(&mut self, body: &mut Body) {
        for mut stmt in std::mem::take(&mut body.stmts) {
            stmt.op.map_operands(|atom| self.known.atom(atom));
            let values = match &mut stmt.op {
                Op::Prim(op, ty, args) => {
                    self.primitive(op, ty, args, stmt.results[0]).map(|value| vec![value])
                }
                Op::Assert(assert) if assert.condition == true.into() => Some(Vec::new()),
                Op::If(Atom::Const(condition), yes, no) => {
                    let taken = if condition.as_bool() { yes } else { no };
                    self.body(taken);
                    body.stmts.append(&mut taken.stmts);
                    Some(taken.results.clone())
                }
                op => {
                    op.bodies_mut().into_iter().for_each(|inner| self.body(inner));
                    None
                }
            };
            match values {
                Some(values) => stmt
                    .results
                    .iter()
                    .zip(values)
                    .for_each(|(&var, value)| self.known.insert(var, value)),
                None => body.stmts.push(stmt),
            }
        }
        body.results.iter_mut().for_each(|result| *result = self.known.atom(*result));
    }
}
