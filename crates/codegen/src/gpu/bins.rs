//! Instantiates the template of combining writes, for the targets of a kernel.

use kenaz_ir::{Atom, Body, Lambda, Op, Operator, SegOp, Tables, Target};

use super::device::Device;
use super::folds;
use super::kernel::{Launch, Record};
use crate::c::{Sequential, Writer, emit, text};
use crate::plan::remove_dead_code;

/// Arrays of a target that must change together.
#[derive(Clone)]
pub struct Part {
    name: String,
    /// Positions among the target's arrays.
    arrays: Vec<usize>,
    operator: Operator,
}

impl Part {
    pub fn update(&self, out: &mut Writer, index: Atom, values: &[Atom]) {
        let (name, index) = (&self.name, text::atom(index));
        let values: Vec<String> = self.arrays.iter().map(|&at| text::atom(values[at])).collect();
        emit!(out, "{{ {name}_value value = {{{}}};", values.join(", "));
        emit!(out, "  {name}_update(KZ_PASS, {index}, value); }}");
    }

    /// The size of the word that holds a bin, if one does.
    fn word_bytes(&self, tables: &Tables) -> Option<usize> {
        let bytes = Record::of(self.operator.neutral.iter().copied(), tables).bytes();
        [4, 8].into_iter().find(|&word| bytes <= word)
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
        separate.then_some(Part { name, arrays: vec![array], operator })
    };
    (0..count).map(alone).collect::<Option<_>>().unwrap_or_else(|| {
        let name = target.handle.to_string();
        vec![Part { name, arrays: (0..count).collect(), operator: operator.clone() }]
    })
}

fn bin_count(target: &Target) -> String {
    text::atom(target.window.as_ref().expect("memory is planned").length)
}

/// Has the host ask for shared memory for each part.
pub fn reserve(device: &mut Device, seg: &SegOp, launch: &mut Launch) {
    for target in &seg.targets {
        let parts = parts(target, device.tables());
        for part in &parts {
            if let Some(bytes) = part.word_bytes(device.tables()) {
                let offset =
                    format!("kz_reserve_bins(thread, &operation, {}, {bytes})", bin_count(target));
                launch.computed.push(("kz_i64", format!("{}_offset", part.name), offset));
            }
        }
        device.shared_targets.insert(target.handle, parts);
    }
}

pub fn instantiate(device: &mut Device, seg: &SegOp) {
    let mut each = String::new();
    for target in &seg.targets {
        for part in device.shared_targets[&target.handle].clone() {
            instantiate_part(device, target, &part);
            each += &format!(" {}_##step(KZ_PASS);", part.name);
        }
    }
    emit!(device, "#define KZ_EACH_BINS(step){each}");
}

fn instantiate_part(device: &mut Device, target: &Target, part: &Part) {
    emit!(device, "#define KZ_BINS(name) {}_##name", part.name);
    let value = folds::operators(device, "KZ_BINS", std::slice::from_ref(&part.operator));
    let starts = &target.window.as_ref().expect("memory is planned").starts;
    let fields = part.arrays.iter().zip(&value.0).enumerate().map(|(field, (&array, &ty))| {
        let (ty, buffer) = (text::scalar_type(ty), target.arrays[array]);
        format!(" F(f{field}, {ty}, {buffer}_data, {})", text::atom(starts[array]))
    });
    emit!(device, "#define KZ_FIELDS(F){}", fields.collect::<String>());
    emit!(device, "#define KZ_FIELD_COUNT {}", part.arrays.len());
    if let Some(bytes) = part.word_bytes(device.tables()) {
        emit!(device, "#define KZ_BIN_WORD _u{}", 8 * bytes);
        emit!(device, "#define KZ_BIN_COUNT {}", bin_count(target));
        emit!(device, "#define KZ_BIN_OFFSET {}_offset", part.name);
    }
    if let Some(atomic) = part.atomic() {
        emit!(device, "#ifdef {atomic}\n#define KZ_HARDWARE {atomic}\n#endif");
    }
    device.template("bins");
}
