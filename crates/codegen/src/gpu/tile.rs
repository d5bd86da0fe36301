//! Recognises maps over rows and columns of a reduction, and instantiates the template that tiles them.

use kenaz_ir::{Body, Fold, Memory, Op, SegOp, Stmt, Tables, Var, VarSet};
use rustc_hash::FxHashMap;

use super::device::Device;
use super::kernel::{Launch, Record, unit_stride, weight};
use crate::c::{Sequential, emit, text};
use crate::plan::remove_dead_code;

// What a variable depends on.
const ROW: u8 = 1;
const COLUMN: u8 = 2;
const STEP: u8 = 4;

/// The values from memory that all threads of a row, or of a column, have in common.
struct Operand {
    values: Vec<Var>,
    /// How many statements compute them.
    weight: usize,
    record: Record,
    /// Whether the next step reads the next address.
    along: bool,
}

pub struct Product<'a> {
    outer: &'a SegOp,
    inner: &'a SegOp,
    before: &'a [Stmt],
    totals: &'a [Var],
    after: &'a [Stmt],
    left: Operand,
    right: Operand,
    /// Results for each thread, downwards.
    rows: usize,
}

/// Whether it only computes values, and so may be repeated or left out.
fn is_pure(stmts: &[Stmt]) -> bool {
    let pure = |op: &Op| matches!(op, Op::Prim(..) | Op::If(..) | Op::Memory(Memory::Load(..)));
    !stmts.iter().any(|stmt| stmt.any(&mut |stmt| !pure(&stmt.op)))
}

impl<'a> Product<'a> {
    pub fn find(outer: &'a SegOp, captured: &VarSet, tables: &Tables) -> Option<Self> {
        let [.., row, column] = outer.space[..] else { return None };
        let stmts = &outer.body.stmts;
        let position = stmts.iter().position(|stmt| matches!(stmt.op, Op::Seg(_)))?;
        let (before, after) = (&stmts[..position], &stmts[position + 1..]);
        let Op::Seg(inner) = &stmts[position].op else { return None };
        let (Fold::Reduce { operators, .. }, &[step]) = (&inner.fold, &inner.space[..]) else {
            return None;
        };
        let steps = || operators.iter().map(|op| &op.lambda.body.stmts).chain([&inner.body.stmts]);
        let fixed = step.size.as_var().is_none_or(|size| captured.contains(&size));
        if !(fixed && outer.targets.is_empty() && is_pure(before) && steps().all(|s| is_pure(s))) {
            return None;
        }

        let mut depends =
            FxHashMap::from_iter([(row.index, ROW), (column.index, COLUMN), (step.index, STEP)]);
        for stmt in before.iter().chain(&inner.body.stmts) {
            let free = stmt.free_vars(tables);
            let on = free.iter().filter_map(|var| depends.get(var)).fold(0, |all, on| all | on);
            depends.extend(stmt.results.iter().map(|&result| (result, on)));
        }
        let [left, right] = [ROW, COLUMN]
            .map(|side| Operand::among(inner, tables, |value| depends[&value] == side | STEP));
        let (left, right) = (left?, right?);
        let totals = &stmts[position].results;
        let total_bytes = Record::of(totals.iter().copied(), tables).bytes();
        let operand_bytes = left.record.bytes() + right.record.bytes();
        let step_weight =
            steps().map(|stmts| weight(stmts)).sum::<usize>() - left.weight - right.weight;
        let rows = match (total_bytes, operand_bytes, step_weight, weight(after)) {
            (..=4, ..=8, ..=16, ..=40) => 8,
            (..=16, ..=24, ..=48, ..=80) => 4,
            _ => return None,
        };
        Some(Product { outer, inner, before, totals, after, left, right, rows })
    }

    /// Gives further fields of the operation's form.
    pub fn instantiate(&self, device: &mut Device, launch: &mut Launch) -> String {
        let rows = text::atom(self.outer.space[self.outer.space.len() - 2].size);
        launch.function = "kz_gpu_tile";
        launch.sizes +=
            &format!(", .rows = {rows}, .depth = {}", text::atom(self.inner.space[0].size));
        let value = Record::of(self.totals.iter().copied(), device.tables());
        value.declare(device.out(), "KZ(value)", false);
        self.load(device, "left", &self.left);
        self.load(device, "right", &self.right);

        let place = ", kz_i64 batch, kz_i64 row, kz_i64 column";
        device.hook("KZ(start)", &format!("{place}, KZ(value) *out"), |device| {
            self.bind_indices(device, "row", "column");
            device.stmts(self.before);
            device.assign(&value.fields("out->"), &text::atoms(&self.inner.fold.neutral()));
        });
        let operands = "kz_i64 step, KZ(left) left, KZ(right) right, KZ(value) *out";
        device.hook("KZ(advance)", &format!("{place}, {operands}"), |device| {
            self.advance(device, &value.fields("out->"));
        });
        device.hook("KZ(finish)", &format!("{place}, KZ(value) total"), |device| {
            self.bind_indices(device, "row", "column");
            device.stmts(self.before);
            device.define(self.totals, &value.fields("total."));
            device.stmts(self.after);
        });
        emit!(device, "#define KZ_MOST_ROWS {}\n#define KZ_COLUMNS 4", self.rows);
        device.template("tile");
        format!(", .rows = {}, .columns = 4", self.rows)
    }

    fn bind_indices(&self, device: &mut Device, row: &str, column: &str) {
        let (batch, plane) = self.outer.space.split_at(self.outer.space.len() - 2);
        device.bind_indices(batch, "batch");
        device.define(&[plane[0].index, plane[1].index], &[row.to_string(), column.to_string()]);
    }

    fn load(&self, device: &mut Device, side: &str, operand: &Operand) {
        operand.record.declare(device.out(), &format!("KZ({side})"), true);
        emit!(device, "#define KZ_{}_ALONG {}", side.to_uppercase(), u8::from(operand.along));
        let parameters = format!(", kz_i64 batch, kz_i64 place, kz_i64 step, KZ({side}) *out");
        device.hook(&format!("KZ(load_{side})"), &parameters, |device| {
            // The other side's index is one that is in range, and changes no result.
            let (row, column) = if side == "left" { ("place", "0") } else { ("0", "place") };
            self.bind_indices(device, row, column);
            device.define(&[self.inner.space[0].index], &["step".to_string()]);
            let stmts = [self.before, &self.inner.body.stmts].concat();
            let mut body =
                Body { stmts, results: operand.values.iter().map(|&v| v.into()).collect() };
            remove_dead_code(&mut body);
            device.body_into(&body, &operand.record.fields("out->"));
        });
    }

    fn advance(&self, device: &mut Device, totals: &[String]) {
        self.bind_indices(device, "row", "column");
        device.define(&[self.inner.space[0].index], &["step".to_string()]);
        device.stmts(self.before);
        device.define(&self.left.values, &self.left.record.fields("left."));
        device.define(&self.right.values, &self.right.record.fields("right."));
        let shared = |var| self.left.values.contains(var) || self.right.values.contains(var);
        for stmt in self.inner.body.stmts.iter().filter(|stmt| !stmt.results.iter().any(shared)) {
            device.stmt(stmt);
        }
        let values = text::atoms(&self.inner.body.results);
        device.combine(self.inner.fold.operators(), totals, &values, totals);
    }
}

impl Operand {
    fn among(inner: &SegOp, tables: &Tables, is_shared: impl Fn(Var) -> bool) -> Option<Operand> {
        let (mut loaded, mut weight) = (VarSet::default(), 0);
        let mut wanted: VarSet =
            inner.body.results.iter().filter_map(|atom| atom.as_var()).collect();
        for stmt in &inner.body.stmts {
            let free = stmt.free_vars(tables);
            let is_load = matches!(stmt.op, Op::Memory(Memory::Load(..)));
            if matches!(stmt.results[..], [result] if is_shared(result)) {
                weight += 1;
                if is_load || !free.is_disjoint(&loaded) {
                    loaded.insert(stmt.results[0]);
                }
            } else {
                wanted.extend(free);
            }
        }
        let values: Vec<Var> = loaded.intersection(&wanted).copied().collect();
        let neighbours = unit_stride(&inner.body.stmts, inner.space[0].index);
        let along = inner.body.stmts.iter().any(|stmt| match stmt.op {
            Op::Memory(Memory::Load(_, at)) => {
                is_shared(stmt.results[0]) && neighbours.contains(&at)
            }
            _ => false,
        });
        let record = Record::of(values.iter().copied(), tables);
        (!values.is_empty()).then_some(Operand { values, weight, record, along })
    }
}
