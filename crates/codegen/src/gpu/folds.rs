//! Instantiates the templates of reductions and scans.

use kenaz_ir::{Lambda, Memory, Op, Operator, SegOp};

use super::Dialect;
use super::device::Device;
use super::kernel::{BLOCK, Launch, Record, weight};
use crate::c::{Sequential, emit, text};

/// The statements that unrolling may make of an element.
const UNROLLED_WEIGHT: usize = 600;
/// What a scan's elements may hand to `post`, in bytes for each thread. It is kept in registers.
const PASSED_BYTES: usize = 128;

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
fn block_for(value: &Record) -> usize {
    (8192 / value.bytes().next_power_of_two()).clamp(32, BLOCK)
}

fn operator_weight(seg: &SegOp) -> usize {
    seg.fold.operators().iter().map(|operator| weight(&operator.lambda.body.stmts)).sum()
}

/// Prints `finish`, which hands the totals of a space of one axis to the host.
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

pub fn reduce(device: &mut Device, seg: &SegOp, store: &Lambda, launch: &mut Launch) -> String {
    launch.function = "kz_gpu_reduce";
    let value = operators(device, "KZ", seg.fold.operators());
    let form = device.block_limit(block_for(&value));
    device.hook("KZ(element)", ", kz_i64 segment, kz_i64 index, KZ(value) *out", |device| {
        device.bind_indices(&seg.space[..seg.space.len() - 1], "segment");
        emit!(device, "kz_i64 {} = index;", seg.last_axis().index);
        device.body_into(&seg.body, &value.fields("out->"));
    });
    finish(device, seg, &value, Some(store));
    let commutative = seg.fold.operators().iter().all(|operator| operator.commutative);
    let light = weight(&seg.body.stmts) + operator_weight(seg) < UNROLLED_WEIGHT / 8;
    emit!(device, "#define KZ_COMMUTATIVE {}", u8::from(commutative));
    emit!(device, "#define KZ_ITEMS {}", if light { 8 } else { 1 });
    device.template("block_scan");
    device.template("reduce");
    format!("{form}, .value_bytes = {}, .commutative = {commutative}", value.bytes())
}

pub fn scan(device: &mut Device, seg: &SegOp, post: &Lambda, launch: &mut Launch) -> String {
    launch.function = "kz_gpu_scan";
    let value = operators(device, "KZ", seg.fold.operators());
    let passed = Record::of(post.params[value.0.len()..].iter().copied(), device.tables());
    passed.declare(device.out(), "KZ(passed)", false);
    let form = device.block_limit(block_for(&value));
    device.hook("KZ(element)", ", kz_i64 flat, KZ(value) *out, KZ(passed) *passed", |device| {
        device.bind_indices(&seg.space, "flat");
        device.body_into(&seg.body, &[value.fields("out->"), passed.fields("passed->")].concat());
    });
    device.hook("KZ(post)", ", kz_i64 flat, KZ(value) scanned, KZ(passed) passed", |device| {
        device.bind_indices(&seg.space, "flat");
        device.apply(post, &[value.fields("scanned."), passed.fields("passed.")].concat(), &[]);
    });
    finish(device, seg, &value, None);

    let tile_bytes = if device.dialect == Dialect::OpenCl { 14 << 10 } else { 36 << 10 };
    let weight = weight(&seg.body.stmts) + weight(&post.body.stmts) + 2 * operator_weight(seg);
    let items = (tile_bytes / block_for(&value) / value.bytes())
        .min(PASSED_BYTES / passed.bytes())
        .min(UNROLLED_WEIGHT / weight.max(1))
        .clamp(1, 23);
    let items = (items - 1) | 1;
    let stores = |op: &Op| matches!(op, Op::Memory(Memory::Store(..)) | Op::Call(..));
    emit!(device, "#define KZ_PURE {}", u8::from(!seg.body.any(&mut |stmt| stores(&stmt.op))));
    emit!(device, "#define KZ_SEGMENTED {}", u8::from(seg.space.len() > 1));
    emit!(device, "#define KZ_ITEMS {items}");
    device.template("block_scan");
    device.template("scan");
    format!("{form}, .value_bytes = {}, .items = {items}", value.bytes())
}
