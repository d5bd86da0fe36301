//! Instantiates the templates of maps.

use kenaz_ir::{Atom, Memory, Op, SegOp, Stmt, Var};

use super::device::Device;
use super::kernel::{BLOCK, Launch, Record, weight};
use super::survey::Survey;
use super::{bins, tile, transpose};
use crate::c::{Sequential, emit, text};

/// Blocks with a copy of a histogram are large, so that there are few copies.
const HISTOGRAM_BLOCK: usize = 512;
/// A map of at most this weight waits for memory more than it computes.
pub const LIGHT: usize = 99;
const LIGHT_ITEMS: usize = 4;

pub fn map(device: &mut Device, seg: &SegOp, survey: &Survey, launch: &mut Launch) -> String {
    launch.function = "kz_gpu_map";
    let mut form = device.block_limit(if seg.targets.is_empty() { BLOCK } else { HISTOGRAM_BLOCK });
    if let Some(copy) = transpose::Transposition::find(seg) {
        copy.instantiate(device, launch);
        return form;
    }
    let passes_buffer = |var: &Var| device.tables().types[*var].is_buffer();
    let local = seg.body.any(&mut |stmt| stmt.results.iter().any(passes_buffer));
    if let Some(stores) = last_stores(&seg.body.stmts).filter(|_| !local) {
        light_map(device, seg, &stores);
        form += &format!(", .items = {LIGHT_ITEMS}");
    } else {
        let with_copies = bins::instantiate(device, seg).into_iter();
        let each: String = with_copies.map(|name| format!(" {name}_##step(KZ_PASS);")).collect();
        emit!(device, "#define KZ_EACH_BINS(step){each}");
        let repeatable = bins::is_repeatable(seg, device.tables());
        emit!(device, "#define KZ_REPEATABLE {}", u8::from(repeatable));
        device.hook("KZ(element)", ", kz_i64 flat", |device| {
            device.bind_indices(&seg.space, "flat");
            device.stmts(&seg.body.stmts);
        });
        device.template("map");
    }
    if let Some(product) = tile::Product::find(seg, &survey.captured, device.tables()) {
        form += &product.instantiate(device, launch);
    }
    form
}

fn as_store(stmt: &Stmt) -> Option<(Var, Atom, Atom)> {
    match stmt.op {
        Op::Memory(Memory::Store(buffer, index, value)) => Some((buffer, index, value)),
        _ => None,
    }
}

/// The buffer, index and value of each store, if the body is light and they can all wait for its end.
fn last_stores(stmts: &[Stmt]) -> Option<Vec<(Var, Atom, Atom)>> {
    let (reading, storing) =
        stmts.split_at(stmts.iter().position(|stmt| as_store(stmt).is_some())?);
    let mut does_more = |stmt: &Stmt| {
        !matches!(stmt.op, Op::Prim(..) | Op::Assert(_) | Op::If(..) | Op::Memory(Memory::Load(..)))
    };
    let waits = |stmt: &Stmt| matches!(stmt.op, Op::Prim(..)) || as_store(stmt).is_some();
    let suits = !reading.iter().any(|stmt| stmt.any(&mut does_more)) && storing.iter().all(waits);
    (suits && weight(stmts) <= LIGHT).then(|| storing.iter().filter_map(as_store).collect())
}

fn light_map(device: &mut Device, seg: &SegOp, stores: &[(Var, Atom, Atom)]) {
    let kept: Vec<Atom> = stores.iter().flat_map(|&(_, index, value)| [index, value]).collect();
    let record = Record::of(kept.iter().copied(), device.tables());
    record.declare(device.out(), "KZ(stores)", false);
    device.hook("KZ(compute)", ", kz_i64 flat, KZ(stores) *out", |device| {
        device.bind_indices(&seg.space, "flat");
        seg.body.stmts.iter().filter(|stmt| as_store(stmt).is_none()).for_each(|s| device.stmt(s));
        device.assign(&record.fields("out->"), &text::atoms(&kept));
    });
    device.hook("KZ(store)", ", KZ(stores) stores", |device| {
        for (&(buffer, ..), fields) in stores.iter().zip(record.fields("stores.").chunks(2)) {
            emit!(device, "{} = {};", device.element(buffer, &fields[0]), fields[1]);
        }
    });
    emit!(device, "#define KZ_ITEMS {LIGHT_ITEMS}");
    device.template("light_map");
}
