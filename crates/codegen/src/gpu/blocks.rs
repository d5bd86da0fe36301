//! Instantiates the template of a block-level kernel, and those of the operations inside it.

use kenaz_ir::{Fold, Level, Op, SegOp, Stmt, Tables, Type};

use super::arrays::Arrays;
use super::device::Device;
use super::frame::Frame;
use super::kernel::{Launch, Record};
use super::survey::Survey;
use super::together::Together;
use super::{Dialect, bins, folds};
use crate::c::{Sequential, emit, text};

/// Stands in for a space whose size differs between blocks.
const UNKNOWN_WIDTH: &str = "128";

/// The operation, if the threads of a block share it.
pub fn shared_operation<'a>(stmt: &'a Stmt, tables: &Tables) -> Option<&'a SegOp> {
    let Op::Seg(seg) = &stmt.op else { return None };
    (seg.level == Level::Parallel && folds::has_narrow_values(seg, tables)).then_some(seg)
}

/// What a kernel keeps in shared memory beside its arrays.
pub struct Layout<'a> {
    operations: Vec<(&'a Stmt, &'a SegOp)>,
    threads: usize,
    exchange_bytes: usize,
    results: usize,
}

impl<'a> Layout<'a> {
    pub fn of(seg: &'a SegOp, dialect: Dialect, tables: &Tables) -> Self {
        let (mut operations, mut results) = (Vec::new(), 1);
        seg.body.walk(&mut |stmt| {
            operations.extend(shared_operation(stmt, tables).map(|inner| (stmt, inner)));
            results = results.max(stmt.results.len());
        });
        let values = operations.iter().map(|(_, inner)| Record::of(inner.fold.neutral(), tables));
        let widest = values.map(|value| value.bytes()).max().unwrap_or(1);
        // OpenCL promises no more threads to a kernel that does not name its size.
        let most = if dialect == Dialect::OpenCl { 256 } else { 512 };
        let threads = folds::block_for(widest, most);
        let stretches = threads / 32 + if dialect == Dialect::OpenCl { threads } else { 0 };
        let exchange_bytes = stretches * (widest + widest.clamp(4, 16)).next_multiple_of(4);
        Layout { operations, threads, exchange_bytes, results }
    }

    /// The host's expression for all the shared memory that the kernel needs.
    pub fn shared_bytes(&self, arrays: &Arrays, tables: &Tables) -> String {
        // The flags of failure, and padding.
        let fixed = self.exchange_bytes + 8 * self.results + 64;
        slot_bytes(arrays, tables).fold(fixed.to_string(), |sum, slot| format!("{sum} + {slot}"))
    }
}

/// The host's expression for the size of each slot of shared memory.
pub fn slot_bytes(arrays: &Arrays, tables: &Tables) -> impl Iterator<Item = String> {
    arrays.slots.iter().map(|slot| {
        largest(slot.iter().map(|(buffer, sizes)| {
            format!("kz_padded_bytes({}, {})", text::count(sizes), tables.element(*buffer).bytes())
        }))
    })
}

fn largest(values: impl Iterator<Item = String>) -> String {
    let distinct = values.collect::<indexmap::IndexSet<_>>().into_iter();
    distinct.reduce(|a, b| format!("kz_max_i64({a}, {b})")).unwrap_or_else(|| "1".to_string())
}

/// It has the kernel's parameters, and what the operation uses of the block's values.
pub fn inner_frame(
    device: &Device,
    outer: &Frame,
    stmt: &Stmt,
    seg: &SegOp,
    survey: &Survey,
) -> Frame {
    let mut frame = Frame { is_inner: true, ..outer.clone() };
    frame.prefix += &format!("_{}", seg.last_axis().index);
    let mut own = stmt.free_vars(device.tables());
    own.retain(|&var| {
        !survey.captured.contains(&var) && device.tables().types[var] != Type::Accumulator
    });
    frame.parameters.extend(own.into_iter().map(|var| device.parameter(var)));
    frame
}

pub fn instantiate(
    device: &mut Device,
    seg: &SegOp,
    survey: &Survey,
    launch: &mut Launch,
) -> String {
    let layout = Layout::of(seg, device.dialect, &device.context().program.tables);
    let widths = survey.arrays.spaces.iter().map(|space| match space {
        Some(sizes) => text::count(sizes),
        None => UNKNOWN_WIDTH.to_string(),
    });
    launch.function = "kz_gpu_blocks";
    launch.sizes += &format!(", .part_length = {}", largest(widths));
    let form = device.block_limit(layout.threads);
    device.redefine("KZ_THREADS", "KZ_BLOCK_SIZE");
    device.redefine("KZ_HEAD", "KZ_ANY_SIZE_HEAD");
    device.may_share = true;
    bins::instantiate(device, seg);

    let (outer, mut exchanges) = (device.frame.clone(), String::new());
    for &(stmt, inner) in &layout.operations {
        let frame = inner_frame(device, &outer, stmt, inner, survey);
        if !matches!(inner.fold, Fold::None) {
            exchanges += &format!("{0}_exchange of_{0}; ", frame.prefix);
        }
        device.enter(frame);
        inner_operation(device, inner);
    }
    device.enter(outer);
    emit!(device, "typedef union {{ {exchanges}char never_empty; }} KZ(exchange);");
    device.hook("KZ(iteration)", ", kz_i64 flat", |device| {
        device.bind_indices(&seg.space, "flat");
        Together { device, survey }.stmts(&seg.body.stmts);
    });
    emit!(device, "#define KZ_BLOCK_RESULTS {}", layout.results);
    device.template("blocks");
    device.may_share = false;
    form
}

fn inner_operation(device: &mut Device, seg: &SegOp) {
    match &seg.fold {
        Fold::None => {
            bins::share(device, seg);
            bins::instantiate(device, seg);
            device.hook("KZ(element)", ", kz_i64 flat", |device| {
                device.bind_indices(&seg.space, "flat");
                device.stmts(&seg.body.stmts);
            });
            device.template("inner_map");
        }
        Fold::Reduce { finish, .. } => {
            folds::teams(device, seg, finish, false);
            device.template("inner_reduce");
        }
        Fold::Scan { post, .. } => {
            folds::scan_steps(device, seg, post);
            device.template("inner_scan");
        }
        Fold::Concat(_) => unreachable!("the optimiser expands flatmap"),
    }
}
