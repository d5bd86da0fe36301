//! Chooses where the lanes go: across an operation's last axis, or along the operations inside it.

use kenaz_ir::{Fold, Memory, Op, SegOp, Stmt, Tables};

use super::cost::{self, LANES};
use super::edges::{Interior, SHORT};
use super::lanes::{Lanes, Spread};
use super::{Cpu, edges};
use crate::c::text;

/// An inner axis wins a close race, since it also works when the outer one is short.
const MARGIN: f64 = 1.25;
/// Beyond this many bytes of interleaved arrays, the caches lose more than the lanes gain.
const PRIVATE_BYTES: usize = 16 << 20;

/// In statements.
const LONG_BODY: usize = 80;

pub struct Strategy {
    pub across: Option<Across>,
    /// Of one iteration.
    pub cost: f64,
}

/// Vector code whose lanes are neighbouring iterations.
pub struct Across {
    /// The operation as it is between the margins.
    pub seg: SegOp,
    /// The iterations at the start and at the end that scalar code runs.
    pub margins: [i64; 2],
    pub lanes: Lanes,
    /// Vectors in flight, so that one's work fills the others' latency.
    pub copies: usize,
    /// Whether whole vectors get code of their own, without a mask.
    pub unmasked: bool,
    /// A C condition on the sizes, without which scalar code runs.
    pub guard: Option<String>,
}

impl Strategy {
    pub fn choose(seg: &SegOp, cpu: &Cpu) -> Strategy {
        let nested = |inner: &SegOp| {
            inner.sizes().into_iter().map(cost::trips).product::<f64>()
                * Strategy::choose(inner, cpu).cost
        };
        let bodies = cost::iterated(seg).into_iter();
        let scalar = 1.0 + bodies.map(|body| cost::scalar(body, &nested)).sum::<f64>();
        match Across::of(seg, cpu) {
            Some((plan, cost)) if cost * MARGIN < scalar => Strategy { across: Some(plan), cost },
            _ => Strategy { across: None, cost: scalar },
        }
    }
}

fn repeats(stmt: &Stmt) -> bool {
    matches!(stmt.op, Op::Loop(_) | Op::Seg(_))
}

impl Across {
    /// With the cost of one iteration.
    fn of(whole: &SegOp, cpu: &Cpu) -> Option<(Across, f64)> {
        let tables = &cpu.tables;
        let Interior { seg, margins, needs_short_axis } = edges::interior(whole, cpu.context);
        let lanes = Lanes::of(&seg, cpu).ok()?;
        let of = |body| cost::vector(body, &lanes, tables);
        let step = 1.0 + cost::iterated(&seg).into_iter().map(of).sum::<f64>();
        let operators: f64 = seg.fold.operators().iter().map(|op| of(&op.lambda.body)).sum();
        let across_lanes = LANES.log2() * (operators + 2.0 * seg.fold.operand_count() as f64);
        let trips = cost::trips(seg.last_axis().size).max(1.0);
        let steps = (trips / LANES).ceil();
        let total = match seg.fold {
            Fold::Scan { .. } => steps * (step + across_lanes),
            // The last combination of the lanes is one chain, with nothing to fill its latency.
            _ => steps * step + 3.0 * across_lanes,
        };
        let has_loops = seg.body.any(&mut repeats);
        let copies = match seg.fold {
            Fold::Scan { .. } => 1,
            Fold::Reduce { .. } if has_loops => {
                1 << Self::copies_for_loops(&seg, &lanes, tables).ilog2()
            }
            _ if has_loops => Self::copies_for_loops(&seg, &lanes, tables),
            Fold::Reduce { .. } if step < 12.0 => 4,
            Fold::Reduce { .. } if step < 40.0 => 2,
            _ => 1,
        };
        let copies = if steps < copies as f64 && seg.last_axis().size.as_const().is_some() {
            1
        } else {
            copies
        };
        // A second version of a long body would cost the C compiler more than it saves.
        let mut size = 0;
        seg.body.walk(&mut |_| size += 1);
        let unmasked = if has_loops { copies > 1 && size <= LONG_BODY } else { step < 100.0 };
        let guard = Self::guard(&seg, copies, needs_short_axis, tables);
        Some((Across { seg, margins, lanes, copies, unmasked, guard }, total / trips))
    }

    /// As many as the registers hold, and as keep the code small.
    fn copies_for_loops(seg: &SegOp, lanes: &Lanes, tables: &Tables) -> usize {
        let (mut size, mut carried, mut longest, mut divergent) = (0, 0, 0.0, false);
        seg.body.walk(&mut |stmt| {
            // Arithmetic takes the C compiler half the time of anything else.
            size += if matches!(stmt.op, Op::Prim(..)) { 1 } else { 2 };
            divergent |= matches!(&stmt.op, Op::Loop(repeat) if lanes.diverges(repeat.form));
            let bodies = stmt.op.bodies();
            if repeats(stmt) && !bodies.iter().any(|body| body.any(&mut repeats)) {
                let varying =
                    stmt.results.iter().filter(|&&var| lanes.spread(var) == Spread::Varying);
                carried =
                    carried.max(varying.map(|&var| tables.element(var).bytes().div_ceil(4)).sum());
                longest =
                    f64::max(longest, bodies.iter().map(|b| cost::vector(b, lanes, tables)).sum());
            }
        });
        match () {
            () if size <= 200 && longest <= 24.0 && !divergent => (12 / carried.max(1)).clamp(1, 4),
            () if size <= 400 && carried <= 4 && longest <= 60.0 && !divergent => 4,
            () if size <= 400 && carried <= 8 && longest <= 60.0 => 2,
            () => 1,
        }
    }

    /// A short axis leaves the lanes and the threads to the operations inside, and so do large
    /// private arrays.
    fn guard(
        seg: &SegOp,
        copies: usize,
        needs_short_axis: bool,
        tables: &Tables,
    ) -> Option<String> {
        let outside = seg.body.free_vars(tables);
        let (mut has_long_inner, mut private) = (false, Vec::new());
        seg.body.walk(&mut |stmt| match &stmt.op {
            Op::Seg(inner) => has_long_inner |= cost::trips(inner.last_axis().size) >= LANES,
            Op::Memory(Memory::Alloc(sizes))
                if sizes
                    .iter()
                    .filter_map(|size| size.as_var())
                    .all(|var| outside.contains(&var))
                    && sizes.iter().any(|size| size.as_i64().is_none_or(|size| size > 64)) =>
            {
                let bytes = tables.element(stmt.results[0]).bytes();
                private.push(format!("{bytes}.0 * {}", text::count(sizes)));
            }
            _ => {}
        });
        let size = seg.last_axis().size;
        let long = (has_long_inner && size.as_i64().is_none_or(|size| size < 2 * LANES as i64))
            .then(|| format!("{} >= 2 * KZ_LANES", text::atom(size)));
        let fits = (!private.is_empty())
            .then(|| format!("({}) * KZ_LANES * {copies} <= {PRIVATE_BYTES}", private.join(" + ")));
        let short = needs_short_axis.then(|| format!("{} < {SHORT}", text::atom(size)));
        let conditions: Vec<String> = long.into_iter().chain(fits).chain(short).collect();
        (!conditions.is_empty()).then(|| conditions.join(" && "))
    }
}
