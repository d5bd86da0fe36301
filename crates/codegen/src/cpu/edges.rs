//! Splits the edges off the last axis, so that the interior has no clamps and no edge tests.
//!
//! A comparison whose outcome changes within a few steps of either end of the axis is decided for
//! the interior. Then a clamped or wrapped index is linear again.

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{Atom, Axis, Body, Op, SegOp, Substitution, Var};
use rustc_hash::FxHashMap;

use crate::plan::remove_dead_code;

const WIDEST_EDGE: i64 = 32;

/// The operation as it is in the interior, and the iterations to leave out at the start and the end.
pub fn interior(seg: &SegOp) -> (SegOp, [i64; 2]) {
    let axis = seg.last_axis();
    let mut splitter = Splitter {
        axis,
        forms: FxHashMap::default(),
        known: Substitution::default(),
        margins: [0, 0],
    };
    let mut inside = seg.clone();
    splitter.body(&mut inside.body);
    if let kenaz_ir::Fold::Scan { post, .. } = &mut inside.fold {
        splitter.body(&mut post.body);
    }
    remove_dead_code(&mut inside.body);
    (inside, splitter.margins)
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
            constant: self.constant + sign * other.constant,
        };
        (sum.index.abs() <= 1 && sum.size.abs() <= 2 && sum.constant.abs() < 1 << 40).then_some(sum)
    }
}

struct Splitter {
    axis: Axis,
    forms: FxHashMap<Var, Form>,
    known: Substitution,
    margins: [i64; 2],
}

impl Splitter {
    fn form(&self, atom: Atom) -> Option<Form> {
        match atom {
            Atom::Const(value) => {
                Some(value.as_i64()).filter(|c| c.unsigned_abs() < 1 << 40).map(Form::constant)
            }
            _ if atom == self.axis.index.into() => Some(Form { index: 1, size: 0, constant: 0 }),
            _ if atom == self.axis.size => Some(Form { index: 0, size: 1, constant: 0 }),
            Atom::Var(var) => self.forms.get(&var).copied(),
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
        let side = &mut self.margins[usize::from(from_end.is_some())];
        *side = margin.max(*side);
        Some((gap.index > 0) == from_end.is_none())
    }

    fn decide(&mut self, op: PrimOp, [left, right]: [Atom; 2], result: Var) -> Option<Atom> {
        let (a, b) = (self.form(left)?, self.form(right)?);
        match op {
            PrimOp::Add | PrimOp::Sub => {
                self.forms.insert(result, a.plus(if op == PrimOp::Add { 1 } else { -1 }, b)?);
                None
            }
            PrimOp::Lt => self.less(a, b).map(Atom::from),
            PrimOp::Le => self.less(b, a).map(|greater| (!greater).into()),
            PrimOp::Eq | PrimOp::Ne => {
                let differ = self.less(a, b)? | self.less(b, a)?;
                Some((differ == (op == PrimOp::Ne)).into())
            }
            PrimOp::Min | PrimOp::Max => {
                Some(if self.less(a, b)? == (op == PrimOp::Min) { left } else { right })
            }
            PrimOp::Mod | PrimOp::Rem if right == self.axis.size => {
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

    fn body(&mut self, body: &mut Body) {
        for mut stmt in std::mem::take(&mut body.stmts) {
            stmt.op.map_operands(|atom| self.known.atom(atom));
            let values = match &mut stmt.op {
                Op::Prim(op, ty, args) => match (*ty, &args[..]) {
                    (PrimType::I64, &[left, right]) => {
                        self.decide(*op, [left, right], stmt.results[0])
                    }
                    _ => Self::fold(*op, *ty, args),
                }
                .map(|value| vec![value]),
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
