//! Array literals and ranges.

use std::sync::Arc;

use kenaz_base::{PrimOp, PrimType, Scalar};
use kenaz_ir::{self as ir, Atom, Op};
use kenaz_sema::typed::{RangeKind, Type};

use crate::checks::{Guards, Message};
use crate::shape::{Filling, Sizes};
use crate::value::{Shape, Tree, Value};
use crate::{Lowered, Lowerer};

impl<'a> Lowerer<'a> {
    pub fn literals(&mut self, element: PrimType, values: &[Scalar]) -> Value {
        let ty = ir::Type::Array(element, vec![(values.len() as i64).into()]);
        Tree::Leaf(self.table(ty, values.into()))
    }

    fn table(&mut self, ty: ir::Type, elements: Arc<[Scalar]>) -> Atom {
        let table = self.b.bind(ty, Op::Table(elements.clone()));
        self.table_elements.insert(table, elements);
        table.into()
    }

    pub fn array(&mut self, rows: &[Value]) -> Value {
        let leaves: Vec<Vec<Atom>> = rows.iter().map(Value::leaves).collect();
        let columns = (0..leaves[0].len()).map(|leaf| leaves.iter().map(|row| row[leaf]).collect());
        rows[0].with_leaves(columns.map(|column| self.leaf_array(column)))
    }

    fn leaf_array(&mut self, rows: Vec<Atom>) -> Atom {
        let ty = self.b.tables.type_of(rows[0]).lift(&[(rows.len() as i64).into()]);
        let constants = rows.iter().map(|row| match row {
            Atom::Const(value) => Some(std::slice::from_ref(value)),
            Atom::Var(var) => self.table_elements.get(var).map(|elements| &elements[..]),
        });
        match constants.collect::<Option<Vec<_>>>() {
            Some(constants) => self.table(ty, constants.concat().into()),
            None => self.b.bind(ty, Op::Literal(rows)).into(),
        }
    }

    pub fn empty_array(&mut self, row: &'a Type) -> Lowered<Value> {
        let shape = Shape::of_array(Some(0.into()), &self.shape(row, Sizes::All)?);
        Ok(self.blank(&shape, Filling::Unspecified))
    }

    pub fn range(
        &mut self,
        start: Atom,
        second: Option<Atom>,
        end: Atom,
        kind: RangeKind,
    ) -> Value {
        let downwards = match (kind, second) {
            (RangeKind::Through, Some(second)) => self.b.lt(second, start),
            _ => (kind == RangeKind::DownTo).into(),
        };
        let (low, high) = self.ordered(downwards, start, end);
        let mut valid = self.b.le(low, high);
        let mut stride = Atom::from(1);
        if let Some(second) = second {
            let (before, after) = self.ordered(downwards, start, second);
            let advances = self.b.lt(before, after);
            valid = self.b.and(valid, advances);
            stride = self.distance(before, after);
        }
        let mut certs = self.check(valid, Guards::Size, range_message(start, second, end, kind));
        let distance = self.distance(low, high);
        let reach = if kind == RangeKind::Through { self.b.add(distance, 1) } else { distance };
        if self.b.tables.element(start).bits() == 64 && reach != end {
            // A span of 2^63 or more wraps.
            let (near, countable) = (self.b.le(0, distance), self.b.le(0, reach));
            let fits = self.b.and(near, countable);
            certs.extend(self.check(fits, Guards::Size, range_message(start, second, end, kind)));
        }
        let length = self.count_steps(reach, stride, &certs);
        let ty = self.b.tables.element(start);
        let step = match second {
            Some(second) => self.b.sub(second, start),
            None => Scalar::from_int(ty, if kind == RangeKind::DownTo { -1 } else { 1 }).into(),
        };
        let range = self.b.tabulate(length, |b, index| {
            let index = b.convert(index, ty);
            let offset = b.mul(index, step);
            vec![b.add(start, offset)]
        });
        self.guard_last(&certs);
        Tree::Leaf(range[0].into())
    }

    /// The pair, swapped if `reversed` holds.
    pub fn ordered(&mut self, reversed: Atom, first: Atom, last: Atom) -> (Atom, Atom) {
        (self.choose(reversed, last, first), self.choose(reversed, first, last))
    }

    pub fn choose(&mut self, condition: Atom, yes: Atom, no: Atom) -> Atom {
        match condition.as_const() {
            Some(known) if known.as_bool() => yes,
            Some(_) => no,
            None => self.b.select(condition, yes, no),
        }
    }

    fn distance(&mut self, low: Atom, high: Atom) -> Atom {
        let (low, high) = (self.b.convert(low, PrimType::I64), self.b.convert(high, PrimType::I64));
        self.b.sub(high, low)
    }

    /// How many multiples of a positive stride lie below `reach`, which is not negative.
    pub fn count_steps(&mut self, reach: Atom, stride: Atom, certs: &[ir::Var]) -> Atom {
        if stride == 1.into() {
            return reach;
        }
        let certs = if stride.as_i64().is_some_and(|stride| stride > 0) { &[] } else { certs };
        // Rounding down from one less cannot overflow, as adding the stride first could.
        let below = self.b.sub(reach, 1);
        let whole = self.guarded_prim(PrimOp::Div, PrimType::I64, vec![below, stride], certs);
        self.b.add(whole, 1)
    }
}

fn range_message(start: Atom, second: Option<Atom>, end: Atom, kind: RangeKind) -> Message {
    let mut message = Message::new("Range ").value(start);
    if let Some(second) = second {
        message = message.text("..").value(second);
    }
    let symbol = match kind {
        RangeKind::Through => "...",
        RangeKind::UpTo => "..<",
        RangeKind::DownTo => "..>",
    };
    message.text(symbol).value(end).text(" is invalid.")
}
