//! Integers as linear forms with bounds, and a small prover of inequalities between them.
//!
//! A form equals its variable modulo the width of the type. It stands for the variable's true value
//! only where its interval shows that nothing wraps.

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{Atom, Var};
use rustc_hash::FxHashMap;

/// No array is longer, and no loop makes more trips.
pub const MAX_SIZE: i128 = 1 << 61;

/// How many bounds one proof may try.
const FUEL: u32 = 48;

#[derive(Clone, Default, PartialEq)]
pub struct Linear {
    /// Sorted by variable, with no zero coefficient.
    pub terms: Vec<(Var, i128)>,
    pub constant: i128,
}

impl Linear {
    pub fn constant(constant: i128) -> Linear {
        Linear { terms: Vec::new(), constant }
    }

    fn var(var: Var) -> Linear {
        Linear { terms: vec![(var, 1)], constant: 0 }
    }

    pub fn offset(mut self, by: i128) -> Linear {
        self.constant += by;
        self
    }

    /// `self + factor * other`, while that is small enough for its interval not to overflow.
    pub fn plus(&self, factor: i128, other: &Linear) -> Option<Linear> {
        let mut terms = self.terms.clone();
        for &(var, coefficient) in &other.terms {
            let added = coefficient.checked_mul(factor)?;
            match terms.binary_search_by_key(&var, |term| term.0) {
                Ok(at) => terms[at].1 = terms[at].1.checked_add(added)?,
                Err(at) => terms.insert(at, (var, added)),
            }
        }
        terms.retain(|term| term.1 != 0);
        let constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
        let small = terms.len() <= 6 && terms.iter().all(|term| term.1.unsigned_abs() <= 1 << 24);
        (small && constant.unsigned_abs() <= 1 << 100).then_some(Linear { terms, constant })
    }
}

/// What is known of one variable.
#[derive(Clone, Default)]
pub struct Knowledge {
    /// Bounds mention only variables of lower rank, so substituting them ends.
    rank: usize,
    pub low: i128,
    pub high: i128,
    pub form: Option<Linear>,
    /// For each group, the value is at least one of its members.
    lower: Vec<Vec<Linear>>,
    /// For each group, the value is at most one of its members.
    upper: Vec<Vec<Linear>>,
}

impl Knowledge {
    pub fn of_type(ty: PrimType) -> Knowledge {
        let (low, high) = match ty {
            PrimType::Bool => (0, 1),
            _ if ty.is_signed() => (-1 << (ty.bits() - 1), (1 << (ty.bits() - 1)) - 1),
            _ => (0, (1 << ty.bits()) - 1),
        };
        Knowledge { low, high, ..Knowledge::default() }
    }

    fn holds(&self, (low, high): (i128, i128)) -> bool {
        self.low <= low && high <= self.high
    }
}

#[derive(Default)]
pub struct Ranges {
    known: FxHashMap<Var, Knowledge>,
    /// What the assumptions now in force replaced.
    undo: Vec<(Var, Knowledge)>,
}

impl Ranges {
    pub fn define(&mut self, var: Var, knowledge: Knowledge) {
        self.known.insert(var, Knowledge { rank: self.known.len() + 1, ..knowledge });
    }

    pub fn mark(&self) -> usize {
        self.undo.len()
    }

    /// Forgets the assumptions made since the mark.
    pub fn restore(&mut self, mark: usize) {
        self.known.extend(self.undo.drain(mark..).rev());
    }

    /// The atom modulo the width of its type.
    pub fn form(&mut self, atom: Atom, ty: PrimType) -> Linear {
        match atom {
            Atom::Const(value) => Linear::constant(value.as_int()),
            Atom::Var(var) => {
                let known = self.known.entry(var).or_insert_with(|| Knowledge::of_type(ty));
                known.form.clone().unwrap_or_else(|| Linear::var(var))
            }
        }
    }

    /// The atom's true value.
    pub fn value(&mut self, atom: Atom, ty: PrimType) -> Linear {
        let form = self.form(atom, ty);
        match atom {
            Atom::Var(var) if !Knowledge::of_type(ty).holds(self.interval(&form)) => {
                Linear::var(var)
            }
            _ => form,
        }
    }

    /// The value of a condition, if it is known.
    pub fn truth(&self, var: Var) -> Option<bool> {
        self.known.get(&var).filter(|known| known.low == known.high).map(|known| known.low != 0)
    }

    fn interval(&self, form: &Linear) -> (i128, i128) {
        form.terms.iter().fold((form.constant, form.constant), |(low, high), (var, factor)| {
            let (a, b) = (factor * self.known[var].low, factor * self.known[var].high);
            (low + a.min(b), high + a.max(b))
        })
    }

    /// The term of highest rank, and the form without it.
    fn split_latest(&self, form: &Linear) -> Option<(Var, i128, Linear)> {
        let latest = (0..form.terms.len()).max_by_key(|&at| self.known[&form.terms[at].0].rank)?;
        let mut rest = form.clone();
        let (var, factor) = rest.terms.remove(latest);
        Some((var, factor, rest))
    }

    /// Takes `small <= large` to hold, until an earlier mark is restored.
    pub fn assume_at_most(&mut self, small: &Linear, large: &Linear) {
        let Some(slack) = large.plus(-1, small) else { return };
        let (most, latest) = (self.interval(&slack).1, self.split_latest(&slack));
        if most < 0 {
            return;
        }
        for &(var, factor) in &slack.terms {
            let known = self.known.get_mut(&var).expect("a form's variables are known");
            self.undo.push((var, known.clone()));
            if factor > 0 {
                known.low = known.low.max(known.high - most / factor);
            } else {
                known.high = known.high.min(known.low + most / -factor);
            }
            if let Some((_, _, rest)) = latest.as_ref().filter(|latest| latest.0 == var)
                && factor.abs() == 1
                && !rest.terms.is_empty()
            {
                let bounds = if factor > 0 { &mut known.lower } else { &mut known.upper };
                bounds.extend(Linear::default().plus(-factor, rest).map(|bound| vec![bound]));
            }
        }
    }

    /// Whether `small <= large` can be proved.
    pub fn at_most(&self, small: &Linear, large: &Linear) -> bool {
        large.plus(-1, small).is_some_and(|slack| self.prove(&slack, &mut { FUEL }))
    }

    pub fn is_natural(&self, value: &Linear) -> bool {
        self.prove(value, &mut { FUEL })
    }

    /// Shows that the form is not negative, by replacing its latest variable with a bound.
    fn prove(&self, form: &Linear, fuel: &mut u32) -> bool {
        let (low, high) = self.interval(form);
        if low >= 0 || high < 0 || *fuel == 0 {
            return low >= 0;
        }
        *fuel -= 1;
        let Some((var, factor, rest)) = self.split_latest(form) else { return false };
        let known = &self.known[&var];
        let (groups, limit) =
            if factor > 0 { (&known.lower, known.low) } else { (&known.upper, known.high) };
        let mut holds_at =
            |bound: &Linear| rest.plus(factor, bound).is_some_and(|form| self.prove(&form, fuel));
        groups.iter().rev().any(|group| group.iter().all(&mut holds_at))
            || holds_at(&Linear::constant(limit))
    }

    /// Decides a comparison of integers.
    pub fn compare(&mut self, op: PrimOp, ty: PrimType, a: Atom, b: Atom) -> Option<bool> {
        let (a, b) = (self.value(a, ty), self.value(b, ty));
        let at_most = |a: &Linear, b: &Linear| self.at_most(a, b);
        let below = |a: &Linear, b: &Linear| self.at_most(&a.clone().offset(1), b);
        let equal = || at_most(&a, &b) && at_most(&b, &a);
        let (yes, no) = match op {
            PrimOp::Le => (at_most(&a, &b), below(&b, &a)),
            PrimOp::Lt => (below(&a, &b), at_most(&b, &a)),
            PrimOp::Eq => (equal(), below(&a, &b) || below(&b, &a)),
            _ => (below(&a, &b) || below(&b, &a), equal()),
        };
        (yes || no).then_some(yes)
    }

    /// What follows about the integer result of an operation.
    pub fn evaluate(&mut self, op: PrimOp, ty: PrimType, args: &[Atom]) -> Knowledge {
        let mut known = Knowledge::of_type(op.result_type(ty));
        if !ty.is_integer() && ty != PrimType::Bool {
            return known;
        }
        let (first, last) = (args[args.len().saturating_sub(2)], args[args.len() - 1]);
        let (a, b) = (self.form(first, ty), self.form(last, ty));
        let zero = Linear::default();
        known.form = match op {
            PrimOp::Add => a.plus(1, &b),
            PrimOp::Sub => a.plus(-1, &b),
            PrimOp::Neg => zero.plus(-1, &a),
            PrimOp::Mul if a.terms.is_empty() => zero.plus(a.constant, &b),
            PrimOp::Mul if b.terms.is_empty() => zero.plus(b.constant, &a),
            PrimOp::Convert(_) => {
                Some(self.value(first, ty)).filter(|value| known.holds(self.interval(value)))
            }
            _ => None,
        };
        if known.form.is_none() {
            let (a, b) = (self.value(first, ty), self.value(last, ty));
            self.bound(&mut known, op, a, b);
        }
        known
    }

    fn bound(&self, known: &mut Knowledge, op: PrimOp, a: Linear, b: Linear) {
        use PrimOp::*;
        let ((a_low, a_high), (b_low, b_high)) = (self.interval(&a), self.interval(&b));
        let (low, high) = match op {
            Min => {
                (known.lower, known.upper) =
                    (vec![vec![a.clone(), b.clone()]], vec![vec![a], vec![b]]);
                (a_low.min(b_low), a_high.min(b_high))
            }
            Max => {
                (known.upper, known.lower) =
                    (vec![vec![a.clone(), b.clone()]], vec![vec![a], vec![b]]);
                (a_low.max(b_low), a_high.max(b_high))
            }
            Select => {
                (known.lower, known.upper) = (vec![vec![a.clone(), b.clone()]], vec![vec![a, b]]);
                (a_low.min(b_low), a_high.max(b_high))
            }
            Mod | Rem if b_low >= 0 && (op == Mod || self.is_natural(&a)) => {
                known.upper = vec![vec![b.offset(-1)]];
                (0, b_high - 1)
            }
            And => {
                let masks: Vec<_> = [a, b].into_iter().filter(|x| self.is_natural(x)).collect();
                let Some(high) = masks.iter().map(|mask| self.interval(mask).1).min() else {
                    return;
                };
                known.upper = masks.into_iter().map(|mask| vec![mask]).collect();
                (0, high)
            }
            Or | Xor if a_low >= 0 && b_low >= 0 => {
                (0, (a_high.max(b_high) as u128 + 1).next_power_of_two() as i128 - 1)
            }
            Div | Quot | Shr | Lshr if b_low >= 0 && self.is_natural(&a) => {
                known.upper = vec![vec![a]];
                (
                    0,
                    if matches!(op, Div | Quot) {
                        a_high / b_low.max(1)
                    } else {
                        a_high >> b_low.min(64)
                    },
                )
            }
            Mul if a_low >= 0 && b_low >= 0 => {
                (a_low.saturating_mul(b_low), a_high.saturating_mul(b_high))
            }
            Shl if a_low >= 0 && b_low >= 0 && b_high < 62 => (a_low << b_low, a_high << b_high),
            Popc | Clz | Ctz => (0, 64),
            _ => return,
        };
        if low <= high && known.holds((low, high)) {
            (known.low, known.high) = (low, high);
        }
    }
}
