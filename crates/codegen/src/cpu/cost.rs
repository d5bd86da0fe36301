//! Estimates of time, in simple scalar operations.
//!
//! They only have to rank the ways to vectorise, and to tell microseconds from milliseconds.

use kenaz_base::{PrimOp, PrimType};
use kenaz_ir::{Atom, Body, Fold, LoopForm, Memory, Op, SegOp, Stmt, Tables, VarSet};

use super::lanes::{Lanes, Spread};
use super::transposed::{self, Walks};
use crate::c::text;

/// The lanes of the widest vectors. Narrower ones gain less, but from the same choices.
pub const LANES: f64 = 16.0;
const UNKNOWN_TRIPS: f64 = 32.0;
const CALL: f64 = 200.0;
const ALLOCATION: f64 = 30.0;
const GATHER: f64 = 24.0;
const TRANSPOSITION: f64 = 112.0;

pub fn trips(size: Atom) -> f64 {
    size.as_i64().map_or(UNKNOWN_TRIPS, |size| size.max(0) as f64)
}

fn loop_trips(form: LoopForm) -> f64 {
    match form {
        LoopForm::For { bound, .. } => trips(bound),
        LoopForm::While(_) => UNKNOWN_TRIPS,
    }
}

/// The bodies that run once for each iteration.
pub fn iterated(seg: &SegOp) -> Vec<&Body> {
    let mut bodies = vec![&seg.body];
    bodies.extend(seg.fold.operators().iter().map(|operator| &operator.lambda.body));
    if let Fold::Scan { post, .. } = &seg.fold {
        bodies.push(&post.body);
    }
    bodies
}

/// For one value, and whether vectors have a form of their own for it.
fn primitive(op: PrimOp, ty: PrimType, args: &[Atom]) -> (f64, bool) {
    use PrimOp::*;
    let constant = args[args.len() - 1].as_const().is_some();
    match op {
        Div | Mod | Quot | Rem if ty.is_integer() && constant => (3.0, true),
        Div | Mod | Quot | Rem if ty.is_integer() => (8.0, false),
        Div | Sqrt | Rsqrt => (6.0, true),
        Exp | Log | Sin | Cos => (25.0, true),
        Erf | Erfc | Tanh | Log2 | Log10 | Pow if ty == PrimType::F32 => (40.0, true),
        Atan | Atan2 | Asin | Acos if ty == PrimType::F32 => (40.0, true),
        Tan | Log1p | Sinh | Cosh | Cbrt if ty == PrimType::F32 => (60.0, true),
        Tanh | Log2 if ty == PrimType::F64 => (40.0, true),
        Pow | Mod | Cbrt | Log2 | Log10 | Log1p | Tan | Sinpi | Cospi | Tanpi | Asin | Acos
        | Atan | Sinh | Cosh | Tanh | Asinh | Acosh | Atanh | Gamma | Lgamma | Erf | Erfc
        | Atan2 | Hypot | Nextafter | Ldexp => (40.0, false),
        MulHi | Popc | Clz | Ctz => (2.0, false),
        _ => (1.0, true),
    }
}

/// Of a statement without bodies, in scalar code.
fn simple(stmt: &Stmt) -> f64 {
    match &stmt.op {
        Op::Prim(op, ty, args) => primitive(*op, *ty, args).0,
        Op::Call(..) => CALL,
        Op::Memory(Memory::Alloc(_)) => ALLOCATION,
        Op::Write { values, .. } => 4.0 * values.len() as f64,
        _ => 1.0,
    }
}

/// In scalar code, with the cost of a nested segmented operation left to `nested`.
pub fn scalar(body: &Body, nested: &impl Fn(&SegOp) -> f64) -> f64 {
    let costs = body.stmts.iter().map(|stmt| match &stmt.op {
        Op::If(_, yes, no) => 2.0 + scalar(yes, nested).max(scalar(no, nested)),
        Op::Loop(repeat) => loop_trips(repeat.form) * (1.0 + scalar(&repeat.body, nested)),
        Op::Seg(seg) => nested(seg),
        _ => simple(stmt),
    });
    costs.sum()
}

/// For one vector of iterations.
pub fn vector(body: &Body, lanes: &Lanes, tables: &Tables) -> f64 {
    trip(body, &Walks::new(), lanes, tables)
}

/// Likewise, for the body of a loop that has these walks.
fn trip(body: &Body, walks: &Walks, lanes: &Lanes, tables: &Tables) -> f64 {
    let groups = transposed::groups(&body.stmts, lanes);
    let sharers = |position: usize, stmt: &Stmt| {
        let group = groups.iter().find(|group| group.members.iter().any(|&(at, _)| at == position));
        let is_walk = || walks.iter().any(|&(var, _)| Some(var) == transposed::walker(stmt));
        group.map(|group| group.members.len() as f64).or(is_walk().then_some(LANES))
    };
    let registers = |ty: PrimType| if ty.bytes() == 8 { 2.0 } else { 1.0 };
    let access = |buffer, index: Atom| match (lanes.spread(buffer), lanes.spread(index)) {
        (Spread::Private, Spread::Uniform) | (Spread::Uniform, Spread::Linear(Some(1))) => {
            registers(tables.element(buffer))
        }
        (Spread::Uniform, Spread::Linear(Some(-1..=4))) => 4.0 * registers(tables.element(buffer)),
        (Spread::Uniform, Spread::Varying) if !lanes.is_loaded(index) => GATHER / 2.0,
        _ => GATHER,
    };
    let costs = body.stmts.iter().enumerate().map(|(position, stmt)| match &stmt.op {
        Op::Prim(..) | Op::Memory(Memory::Load(..))
            if lanes.spread(stmt.results[0]) != Spread::Varying =>
        {
            simple(stmt) / 2.0
        }
        Op::Prim(op, ty, args) => match primitive(*op, *ty, args) {
            (cost, true) => cost * registers(*ty).max(registers(op.result_type(*ty))),
            (cost, false) => (cost + 1.0) * LANES,
        },
        Op::Memory(Memory::Load(buffer, index) | Memory::Store(buffer, index, _)) => {
            match sharers(position, stmt) {
                Some(count) => (1.0 + TRANSPOSITION / count) * registers(tables.element(*buffer)),
                None => access(*buffer, *index),
            }
        }
        Op::Write { indices, .. } if lanes.spread(indices[0]) == Spread::Linear(Some(1)) => {
            simple(stmt)
        }
        Op::Write { .. } | Op::Call(..) => simple(stmt) * LANES,
        Op::If(condition, yes, no) => {
            let (yes, no) = (vector(yes, lanes, tables), vector(no, lanes, tables));
            if lanes.is_uniform(*condition) { 1.0 + yes.max(no) } else { 3.0 + yes + no }
        }
        Op::Loop(repeat) => {
            let idling = if lanes.diverges(repeat.form) { 1.5 } else { 1.0 };
            let walks = transposed::walks_of_loop(repeat, lanes, tables);
            idling * loop_trips(repeat.form) * (1.0 + trip(&repeat.body, &walks, lanes, tables))
        }
        Op::Seg(seg) => {
            let idling =
                if seg.space.iter().all(|axis| lanes.is_uniform(axis.size)) { 1.0 } else { 3.0 };
            let walks = transposed::walks_of_operation(seg, lanes, tables);
            let iteration: f64 =
                iterated(seg).into_iter().map(|body| trip(body, &walks, lanes, tables)).sum();
            idling * seg.sizes().into_iter().map(trips).product::<f64>() * (1.0 + iteration)
        }
        _ => simple(stmt),
    });
    costs.sum()
}

/// One iteration as a C expression, from the trip counts that are among `known`. `cost` is the
/// estimate without them, for the code as it is vectorised.
pub fn work(seg: &SegOp, cost: f64, known: &VarSet) -> String {
    fn plain(seg: &SegOp) -> f64 {
        seg.sizes().into_iter().map(trips).product::<f64>() * iteration(seg)
    }
    fn iteration(seg: &SegOp) -> f64 {
        1.0 + iterated(seg).into_iter().map(|body| scalar(body, &plain)).sum::<f64>()
    }
    // However wide the vectors, each iteration's bytes have to move.
    format!("(0.5 + {:.4} * {})", cost / iteration(seg), symbolic(&iterated(seg), known))
}

fn symbolic(bodies: &[&Body], known: &VarSet) -> String {
    let count = |size: Atom| match size.as_var() {
        Some(var) if known.contains(&var) => {
            format!("({0} > 0 ? (double){0} : 0)", text::atom(size))
        }
        _ => format!("{:?}", trips(size)),
    };
    let (mut fixed, mut terms) = (1.0, String::new());
    for stmt in bodies.iter().flat_map(|body| &body.stmts) {
        let (factor, inner) = match &stmt.op {
            Op::If(_, yes, no) => ("0.75".to_string(), vec![&**yes, no]),
            Op::Loop(repeat) => match repeat.form {
                LoopForm::For { bound, .. } => (count(bound), vec![&repeat.body]),
                LoopForm::While(_) => (format!("{UNKNOWN_TRIPS:?}"), vec![&repeat.body]),
            },
            Op::Seg(seg) => {
                (seg.sizes().into_iter().map(count).collect::<Vec<_>>().join(" * "), iterated(seg))
            }
            _ => {
                fixed += simple(stmt);
                continue;
            }
        };
        terms += &format!(" + {factor} * {}", symbolic(&inner, known));
    }
    format!("({fixed:?}{terms})")
}
