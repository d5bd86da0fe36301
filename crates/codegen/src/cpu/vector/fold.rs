//! The loop over the vectorised axis, and folds across its lanes.
//!
//! A reduction that does not commute keeps its lanes in order: the even lanes of two vectors combine
//! with the odd ones, which halves their number. A scan takes a logarithmic number of shifts.

use kenaz_base::PrimType;
use kenaz_ir::{Fold, Operator, SegOp};

use super::{Vectoriser, Vectors};
use crate::c::{Sequential, emit, emit_open};
use crate::cpu::Cpu;
use crate::cpu::strategy::Across;

/// The iterations from `from` up to `to`, which continue the fold whose scalar `totals` are given.
pub fn run(cpu: &mut Cpu, plan: &Across, [from, to]: [&str; 2], totals: &[String]) {
    cpu.uses_vectors = true;
    let (seg, index) = (&plan.seg, plan.seg.last_axis().index);
    let (lanes, walks) = (&plan.lanes, Default::default());
    let mut code = Vectoriser { cpu, lanes, copies: 1, mask: None, divergent: false, walks };
    let types = code.operand_types(&seg.fold);
    code.out().open("");
    let running = match seg.fold {
        Fold::Scan { .. } => (types.iter().zip(totals))
            .map(|(&ty, total)| code.temporary("carry", ty, &[format!("kzv_splat_{ty}({total})")]))
            .collect(),
        _ => code.neutral_totals(&seg.fold),
    };
    emit!(code, "kz_i64 {index} = {from};");
    if plan.unmasked {
        let step = format!("{} * KZ_LANES", plan.copies);
        emit_open!(code, "for (; {index} + {step} <= {to}; {index} += {step})");
        code.copies = plan.copies;
        code.step(seg, &running);
        code.out().close();
    }
    code.copies = if plan.unmasked { 1 } else { plan.copies };
    emit_open!(code, "for (; {index} < {to}; {index} += {} * KZ_LANES)", code.copies);
    let inside = code.each(|copy| format!("kzv_first({to} - {index} - {copy} * KZ_LANES)"));
    code.mask = Some(code.temporary("mask", PrimType::Bool, &inside));
    code.step(seg, &running);
    code.out().close();

    if let Fold::Reduce { operators, .. } = &seg.fold {
        code.open_unrolled("for (int width = KZ_LANES; width > 1; width /= 2)");
        code.merge(operators, &types, [&running, &running], true);
        code.out().close();
    }
    let firsts: Vec<String> = types
        .iter()
        .zip(&running)
        .map(|(ty, vector)| format!("kzv_lane_{ty}({}, 0)", vector[0]))
        .collect();
    match &seg.fold {
        Fold::Reduce { operators, .. } => code.cpu.combine(operators, totals, &firsts, totals),
        _ => code.cpu.assign(totals, &firsts),
    }
    code.out().close();
}

impl Vectoriser<'_, '_> {
    fn operand_types(&self, fold: &Fold) -> Vec<PrimType> {
        fold.neutral().into_iter().map(|neutral| self.element(neutral)).collect()
    }

    fn open_unrolled(&mut self, head: &str) {
        emit!(self, "#pragma GCC unroll 4");
        self.out().open(head);
    }

    /// One step's iterations. It leaves one copy and no mask, as the folds across lanes need.
    fn step(&mut self, seg: &SegOp, running: &[Vectors]) {
        self.stmts(&seg.body.stmts);
        let (types, values) = (self.operand_types(&seg.fold), self.all_vectors(&seg.body.results));
        let neutral = self.all_vectors(&seg.fold.neutral());
        let operands: Vec<Vectors> = (types.iter().zip(&values).zip(&neutral))
            .map(|((&ty, values), neutral)| {
                let padded = self.each(|copy| match &self.mask {
                    Some(mask) => format!(
                        "kzv_select_{ty}({}, {}, {})",
                        mask[copy], values[copy], neutral[copy]
                    ),
                    None => values[copy].clone(),
                });
                self.temporary("operand", ty, &padded)
            })
            .collect();
        let (copies, mask) = (std::mem::replace(&mut self.copies, 1), self.mask.take());
        match &seg.fold {
            Fold::Reduce { operators, .. } => {
                let of_copy = |copy: usize| {
                    operands.iter().map(|o| vec![o[copy].clone()]).collect::<Vec<_>>()
                };
                for distance in (0..copies.ilog2()).map(|level| 1 << level) {
                    for left in (0..copies).step_by(2 * distance) {
                        self.merge(
                            operators,
                            &types,
                            [&of_copy(left), &of_copy(left + distance)],
                            false,
                        );
                    }
                }
                self.merge(operators, &types, [running, &of_copy(0)], false);
            }
            Fold::Scan { operators, post } => {
                self.open_unrolled("for (int shift = 1; shift < KZ_LANES; shift *= 2)");
                let earlier: Vec<Vectors> = (types.iter().zip(&operands).zip(&neutral))
                    .map(|((ty, own), fill)| {
                        vec![format!("kzv_shift_up_{ty}({}, {}, shift)", own[0], fill[0])]
                    })
                    .collect();
                self.combine(operators, [&earlier, &operands], &operands, false);
                self.out().close();
                self.combine(operators, [running, &operands], &operands, false);
                for ((ty, carry), scanned) in types.iter().zip(running).zip(&operands) {
                    emit!(self, "{} = kzv_splat_last_{ty}({});", carry[0], scanned[0]);
                }
                self.mask = mask;
                self.apply(post, &[&operands, &values[operands.len()..]].concat(), &[], false);
                self.mask = None;
            }
            Fold::None | Fold::Concat(_) => {}
        }
    }

    /// Reduces the lanes of `left` and then of `right` to one vector's worth, in `left`.
    fn merge(
        &mut self,
        operators: &[Operator],
        types: &[PrimType],
        [left, right]: [&[Vectors]; 2],
        shuffle: bool,
    ) {
        let ordered =
            operators.iter().flat_map(|op| op.neutral.iter().map(|_| shuffle || !op.commutative));
        let ordered: Vec<bool> = ordered.collect();
        let [first, second] = [("evens", left), ("odds", right)].map(|(half, whole)| {
            let picked = (0..types.len()).map(|at| match ordered[at] {
                true => {
                    vec![format!("kzv_{half}_{}({}, {})", types[at], left[at][0], right[at][0])]
                }
                false => whole[at].clone(),
            });
            picked.collect::<Vec<Vectors>>()
        });
        self.combine(operators, [&first, &second], left, false);
    }
}
