//! Recognises copies that read along one axis and write along another, and instantiates their template.

use kenaz_ir::{Atom, Axis, Memory, Op, SegOp, Stmt};

use super::device::Device;
use super::kernel::{Launch, unit_stride};
use crate::c::{Sequential, emit, text};

pub struct Transposition<'a> {
    seg: &'a SegOp,
    store: &'a Stmt,
    value: Atom,
    /// The position of the axis along which it reads. It writes along the last.
    across: usize,
}

impl<'a> Transposition<'a> {
    pub fn find(seg: &'a SegOp) -> Option<Self> {
        let stmts = &seg.body.stmts;
        let accesses: Vec<&Stmt> = stmts.iter().filter(|s| !matches!(s.op, Op::Prim(..))).collect();
        let [load, store] = accesses[..] else { return None };
        let (&Op::Memory(Memory::Load(_, from)), &Op::Memory(Memory::Store(_, to, value))) =
            (&load.op, &store.op)
        else {
            return None;
        };
        let follows = |axis: &Axis, place: Atom| unit_stride(stmts, axis.index).contains(&place);
        let (last, outer) = seg.space.split_last()?;
        let across = outer.iter().rposition(|axis| follows(axis, from))?;
        let direct = value == load.results[0].into()
            && !stmts
                .iter()
                .any(|stmt| matches!(&stmt.op, Op::Prim(_, _, args) if args.contains(&value)));
        (direct && follows(last, to) && !follows(last, from)).then_some(Transposition {
            seg,
            store,
            value,
            across,
        })
    }

    pub fn instantiate(&self, device: &mut Device, launch: &mut Launch) {
        let mut batch = self.seg.space.clone();
        let (column, row) = (batch.remove(batch.len() - 1), batch.remove(self.across));
        launch.function = "kz_gpu_transpose";
        launch.sizes += &format!(", .rows = {}", text::atom(row.size));
        emit!(
            device,
            "typedef {} KZ(value);",
            text::scalar_type(device.tables().element(self.value))
        );
        let start = |device: &mut Device| {
            device.bind_indices(&batch, "batch");
            device.define(&[row.index, column.index], &["row".to_string(), "column".to_string()]);
        };
        let (stmts, place) = (&self.seg.body.stmts, ", kz_i64 batch, kz_i64 row, kz_i64 column");
        device.hook("KZ(read)", &format!("{place}, KZ(value) *out"), |device| {
            start(device);
            stmts.iter().filter(|stmt| !stmt.results.is_empty()).for_each(|stmt| device.stmt(stmt));
            emit!(device, "*out = {};", text::atom(self.value));
        });
        device.hook(
            "KZ(write)",
            &format!("{place}, KZ(value) {}", text::atom(self.value)),
            |device| {
                start(device);
                stmts
                    .iter()
                    .filter(|s| matches!(s.op, Op::Prim(..)))
                    .for_each(|stmt| device.stmt(stmt));
                device.stmt(self.store);
            },
        );
        device.template("transpose");
    }
}
