//! Instantiates the template of combining writes, for the targets of a kernel.

use kenaz_ir::{Atom, Body, Lambda, Memory, Op, Operator, SegOp, Tables, Target};

use super::device::Device;
use super::folds;
use super::kernel::{Launch, Record, weight};
use super::maps::LIGHT;
use crate::c::{Sequential, Writer, emit, text};
use crate::plan::remove_dead_code;

/// Arrays of a target that must change together.
#[derive(Clone)]
pub struct Part {
    name: String,
    /// The call that makes a write, up to the bin and the value.
    call: String,
    /// Positions among the target's arrays.
    arrays: Vec<usize>,
    operator: Operator,
}

impl Part {
    pub fn update(&self, out: &mut Writer, index: Atom, values: &[Atom]) {
        let (name, index) = (&self.name, text::atom(index));
        let values: Vec<String> = self.arrays.iter().map(|&at| text::atom(values[at])).collect();
        emit!(out, "{{ {name}_value value = {{{}}};", values.join(", "));
        emit!(out, "  {}, {index}, value); }}", self.call);
    }

    /// The parameter that describes a block's copies of it.
    fn copies(&self) -> String {
        format!("{}_copies", self.name)
    }

    fn value_bytes(&self, tables: &Tables) -> usize {
        Record::of(self.operator.neutral.iter().copied(), tables).bytes()
    }

    /// The size of the word that holds a bin, if one does.
    fn word_bytes(&self, tables: &Tables) -> Option<usize> {
        [4, 8].into_iter().find(|&word| self.value_bytes(tables) <= word)
    }

    /// The name of the atomic operation that does the same, which a dialect may have.
    fn atomic(&self) -> Option<String> {
        let Lambda { params, body } = &self.operator.lambda;
        let ([stmt], &[old, new]) = (&body.stmts[..], &params[..]) else { return None };
        let Op::Prim(op, ty, args) = &stmt.op else { return None };
        let plain = args.contains(&old.into()) && args.contains(&new.into());
        (plain && body.results == [stmt.results[0].into()])
            .then(|| format!("KZ_ATOMIC_{}_{ty}", op.name()))
    }
}

/// One for each array if the operator treats them separately, since that needs no lock.
fn parts(target: &Target, tables: &Tables) -> Vec<Part> {
    let operator = target.operator.as_ref().expect("only combining targets remain");
    let (count, all) = (target.arrays.len(), &operator.lambda);
    let alone = |array: usize| {
        let mut body =
            Body { stmts: all.body.stmts.clone(), results: vec![all.body.results[array]] };
        remove_dead_code(&mut body);
        let params = vec![all.params[array], all.params[count + array]];
        let is_own = |var| params.contains(var) || !all.params.contains(var);
        let separate = body.free_vars(tables).iter().all(is_own);
        let (lambda, neutral) = (Lambda { params, body }, vec![operator.neutral[array]]);
        let operator = Operator { lambda, neutral, commutative: true };
        let name = format!("{}_{array}", target.handle);
        separate.then_some(Part { name, call: String::new(), arrays: vec![array], operator })
    };
    (0..count).map(alone).collect::<Option<_>>().unwrap_or_else(|| {
        let name = target.handle.to_string();
        vec![Part {
            name,
            call: String::new(),
            arrays: (0..count).collect(),
            operator: operator.clone(),
        }]
    })
}

fn bin_count(target: &Target) -> String {
    text::atom(target.window().length)
}

/// Whether it only fills one histogram, and so cheaply that it may read its input several times.
pub fn is_repeatable(seg: &SegOp, tables: &Tables) -> bool {
    matches!(&seg.targets[..], [target] if parts(target, tables).len() == 1)
        && weight(&seg.body.stmts) <= LIGHT
        && !seg.body.any(&mut |stmt| matches!(stmt.op, Op::Memory(Memory::Store(..))))
}

/// Has the host ask for shared memory for each part.
pub fn reserve(device: &Device, seg: &SegOp, launch: &mut Launch) {
    let (tables, repeatable) = (device.tables(), is_repeatable(seg, device.tables()));
    for target in &seg.targets {
        for part in parts(target, tables) {
            let with_lock = part.value_bytes(tables).next_multiple_of(4) + 4;
            let (count, bytes) = (bin_count(target), part.word_bytes(tables).unwrap_or(with_lock));
            let copies =
                format!("kz_reserve_bins(thread, &operation, {count}, {bytes}, {repeatable})");
            launch.computed.push(("kz_bins", part.copies(), copies));
        }
    }
}

/// Notes that many threads write to the targets of the operation whose frame is open.
pub fn share(device: &mut Device, seg: &SegOp) {
    for target in &seg.targets {
        let mut parts = parts(target, device.tables());
        for part in &mut parts {
            let function = if device.frame.has(&part.copies()) { "collect" } else { "update" };
            part.call = format!("{}_{function}(context{}", part.name, device.frame.arguments());
        }
        device.shared_targets.insert(target.handle, parts);
    }
}

/// Gives the names of the instances that have copies.
pub fn instantiate(device: &mut Device, seg: &SegOp) -> Vec<String> {
    let mut with_copies = Vec::new();
    for target in &seg.targets {
        for part in device.shared_targets[&target.handle].clone() {
            instantiate_part(device, target, &part);
            if device.frame.has(&part.copies()) {
                emit!(device, "#define KZ_COPIES {}", part.copies());
                emit!(device, "#define KZ_BIN_COUNT {}", bin_count(target));
                device.template("bin_copies");
                with_copies.push(part.name);
            }
        }
    }
    with_copies
}

fn instantiate_part(device: &mut Device, target: &Target, part: &Part) {
    for name in ["KZ_BINS", "KZ_FIELDS", "KZ_BIN_WORD", "KZ_HARDWARE"] {
        emit!(device, "#undef {name}");
    }
    emit!(device, "#define KZ_BINS(name) {}_##name", part.name);
    let value = folds::operators(device, "KZ_BINS", std::slice::from_ref(&part.operator));
    let starts = &target.window().starts;
    let fields = part.arrays.iter().zip(&value.0).enumerate().map(|(field, (&array, &ty))| {
        let (ty, buffer) = (text::scalar_type(ty), target.arrays[array]);
        format!(" F(f{field}, {ty}, {buffer}, {})", text::atom(starts[array]))
    });
    emit!(device, "#define KZ_FIELDS(F){}", fields.collect::<String>());
    device.redefine("KZ_FIELD_COUNT", part.arrays.len());
    device.redefine("KZ_LOCK_SPREAD", if device.frame.is_inner { 4099 } else { 0 });
    if let Some(bytes) = part.word_bytes(device.tables()) {
        emit!(device, "#define KZ_BIN_WORD _u{}", 8 * bytes);
    }
    if let Some(atomic) = part.atomic() {
        emit!(device, "#ifdef {atomic}\n#define KZ_HARDWARE {atomic}\n#endif");
    }
    device.template("bins");
}
