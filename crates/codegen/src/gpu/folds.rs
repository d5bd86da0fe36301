//! Instantiates the templates of reductions and scans.

use kenaz_ir::{Atom, Lambda, Memory, Op, Operator, SegOp, Tables, Var};

use super::Dialect;
use super::device::Device;
use super::kernel::{BLOCK, Launch, Record, dependents, unit_stride, weight};
use crate::c::{Sequential, emit, text};

/// The statements that unrolling may make of an element.
const UNROLLED_WEIGHT: usize = 600;
/// What a scan's elements may hand to `post`, in bytes for each thread. It is kept in registers.
const PASSED_BYTES: usize = 128;
/// A block's shared memory must hold a few dozen of a fold's values.
const WIDEST_VALUE: usize = 256;
/// As many as `kz_report` has room for.
pub const RESULT_WORDS: usize = 128;

pub fn has_narrow_values(seg: &SegOp, tables: &Tables) -> bool {
    let value = Record::of(seg.fold.neutral(), tables);
    value.bytes() <= WIDEST_VALUE && value.0.len() <= RESULT_WORDS
}

/// Prints `neutral` and `combine`, over the type `value`, in the family of names `family`.
pub fn operators(device: &mut Device, family: &str, operators: &[Operator]) -> Record {
    let neutral: Vec<_> = operators.iter().flat_map(|operator| operator.neutral.clone()).collect();
    let (record, value) =
        (Record::of(neutral.clone(), device.tables()), format!("{family}(value)"));
    record.declare(device.out(), &value, true);
    device.hook(&format!("{family}(neutral)"), &format!(", {value} *out"), |device| {
        device.assign(&record.fields("out->"), &text::atoms(&neutral));
    });
    let parameters = format!(", {value} left, {value} right, {value} *out");
    device.hook(&format!("{family}(combine)"), &parameters, |device| {
        let [left, right, out] = ["left.", "right.", "out->"].map(|prefix| record.fields(prefix));
        device.combine(operators, &left, &right, &out);
    });
    record
}

/// Wide values get small blocks, so that one for each thread fits in shared memory.
pub fn block_for(value_bytes: usize, most: usize) -> usize {
    (8192 / value_bytes.next_power_of_two()).clamp(32, most)
}

fn operator_weight(seg: &SegOp) -> usize {
    seg.fold.operators().iter().map(|operator| weight(&operator.lambda.body.stmts)).sum()
}

/// Prints `finish`, which stores the totals of a segment, or hands on those of the only one.
fn finish(device: &mut Device, seg: &SegOp, value: &Record, store: Option<&Lambda>) {
    device.hook("KZ(finish)", ", kz_i64 segment, KZ(value) total", |device| {
        let (outer, totals) = (&seg.space[..seg.space.len() - 1], value.fields("total."));
        if outer.is_empty() {
            device.leave_results(value, &totals);
        } else if let Some(store) = store {
            device.bind_indices(outer, "segment");
            device.apply(store, &totals, &[]);
        }
    });
}

/// Whether it reads down the columns of an array, and along the rows of none that the segment picks.
fn reads_across(seg: &SegOp, tables: &Tables) -> bool {
    let [.., segment, step] = seg.space[..] else { return false };
    let stmts = &seg.body.stmts;
    let reads = |along: Var, at: Var| {
        let (neighbours, moved) = (unit_stride(stmts, along), dependents(stmts, at, tables));
        stmts.iter().any(|stmt| {
            matches!(stmt.op, Op::Memory(Memory::Load(_, place @ Atom::Var(var)))
                if neighbours.contains(&place) && moved.contains(&var))
        })
    };
    reads(segment.index, step.index) && !reads(step.index, segment.index)
}

/// Prints what teams of threads need to reduce a segment. Gives fields of the operation's form.
pub fn teams(device: &mut Device, seg: &SegOp, store: &Lambda, unrolls: bool) -> String {
    let value = operators(device, "KZ", seg.fold.operators());
    device.hook("KZ(element)", ", kz_i64 segment, kz_i64 index, KZ(value) *out", |device| {
        device.bind_indices(&seg.space[..seg.space.len() - 1], "segment");
        emit!(device, "kz_i64 {} = index;", seg.last_axis().index);
        device.body_into(&seg.body, &value.fields("out->"));
    });
    finish(device, seg, &value, Some(store));
    let commutative = seg.fold.operators().iter().all(|operator| operator.commutative);
    let light = weight(&seg.body.stmts) + operator_weight(seg) < UNROLLED_WEIGHT / 8;
    emit!(device, "#define KZ_COMMUTATIVE {}", u8::from(commutative));
    emit!(device, "#define KZ_ITEMS {}", if light && unrolls { 8 } else { 1 });
    device.template("block_scan");
    device.template("team");
    format!(".value_bytes = {}, .commutative = {commutative}", value.bytes())
}

fn block_of(seg: &SegOp, tables: &Tables) -> usize {
    block_for(Record::of(seg.fold.neutral(), tables).bytes(), BLOCK)
}

pub fn reduce(device: &mut Device, seg: &SegOp, store: &Lambda, launch: &mut Launch) -> String {
    launch.function = "kz_gpu_reduce";
    let block = device.block_limit(block_of(seg, device.tables()));
    let (values, across) = (teams(device, seg, store, true), reads_across(seg, device.tables()));
    emit!(device, "#define KZ_ACROSS {}", u8::from(across));
    device.template("reduce");
    format!("{block}, {values}, .across = {across}")
}

/// Prints what every form of a scan needs. Gives its value, and what an element hands to `post`.
pub fn scan_steps(device: &mut Device, seg: &SegOp, post: &Lambda) -> (Record, Record) {
    let value = operators(device, "KZ", seg.fold.operators());
    let passed = Record::of(post.params[value.0.len()..].iter().copied(), device.tables());
    passed.declare(device.out(), "KZ(passed)", false);
    device.hook("KZ(element)", ", kz_i64 flat, KZ(value) *out, KZ(passed) *passed", |device| {
        device.bind_indices(&seg.space, "flat");
        device.body_into(&seg.body, &[value.fields("out->"), passed.fields("passed->")].concat());
    });
    device.hook("KZ(post)", ", kz_i64 flat, KZ(value) scanned, KZ(passed) passed", |device| {
        device.bind_indices(&seg.space, "flat");
        device.apply(post, &[value.fields("scanned."), passed.fields("passed.")].concat(), &[]);
    });
    finish(device, seg, &value, None);
    emit!(device, "#define KZ_SEGMENTED {}", u8::from(seg.space.len() > 1));
    device.template("block_scan");
    (value, passed)
}

pub fn scan(device: &mut Device, seg: &SegOp, post: &Lambda, launch: &mut Launch) -> String {
    launch.function = "kz_gpu_scan";
    let threads = block_of(seg, device.tables());
    let form = device.block_limit(threads);
    let (value, passed) = scan_steps(device, seg, post);
    let tile_bytes = if device.dialect == Dialect::OpenCl { 14 << 10 } else { 36 << 10 };
    let weight = weight(&seg.body.stmts) + weight(&post.body.stmts) + 2 * operator_weight(seg);
    let items = (tile_bytes / threads / value.bytes())
        .min(PASSED_BYTES / passed.bytes())
        .min(UNROLLED_WEIGHT / weight.max(1))
        .clamp(1, 23);
    let items = (items - 1) | 1;
    let stores = |op: &Op| matches!(op, Op::Memory(Memory::Store(..)) | Op::Call(..));
    emit!(device, "#define KZ_PURE {}", u8::from(!seg.body.any(&mut |stmt| stores(&stmt.op))));
    emit!(device, "#define KZ_ITEMS {items}");
    device.template("scan");
    // OpenCL does not promise that a block which has started goes on running.
    let may_wait = device.dialect != Dialect::OpenCl;
    format!("{form}, .value_bytes = {}, .items = {items}, .may_wait = {may_wait}", value.bytes())
}
