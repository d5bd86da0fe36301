//! Streams, and the accumulators that they write through.
//!
//! An accumulator is normally the handle of its stream's target, which is static. A program that
//! chooses between two at run time, or passes one to a recursive function or a derivative, is
//! lowered again with *logs*. An accumulator is then plain data: the number of its stream, a count,
//! and an array of indices and values. The stream makes the writes of the log that it gets back.

use kenaz_base::PrimType;
use kenaz_ir::{self as ir, Atom, Op, Operator, Var};

use crate::combinators::rows_of;
use crate::shape::Filling;
use crate::value::{Extent, Shape, Tree, Value};
use crate::{Lowered, Lowerer, Stop};

#[derive(Clone, Copy, PartialEq)]
pub enum Accumulators {
    Handles,
    /// Handles have proved not to be enough, and what is being lowered will be thrown away.
    WantLogs,
    Logs {
        streams: i64,
    },
}

impl Lowerer<'_> {
    /// Gives up on handles, if these values hold any.
    pub fn forbid_handles<'v>(
        &mut self,
        values: impl IntoIterator<Item = &'v Value>,
    ) -> Lowered<()> {
        if values.into_iter().any(|value| self.holds_accumulator(value)) {
            return Err(self.want_logs());
        }
        Ok(())
    }

    pub fn want_logs(&mut self) -> Stop {
        self.accumulators = Accumulators::WantLogs;
        Stop::Diverges
    }

    /// For what two paths give in one place.
    pub fn same_accumulator(&mut self, one: Atom, other: Atom) -> Lowered<()> {
        if one != other && self.is_accumulator(one) { Err(self.want_logs()) } else { Ok(()) }
    }

    /// Whether it holds a handle.
    pub fn holds_accumulator(&self, value: &Value) -> bool {
        self.open_streams > 0 && value.leaves().into_iter().any(|leaf| self.is_accumulator(leaf))
    }

    /// The shape of an accumulator that writes into an array of this shape.
    pub fn accumulator_shape(&self, array: &Shape) -> Shape {
        let Accumulators::Logs { .. } = self.accumulators else {
            return Tree::Leaf(Extent::Accumulator);
        };
        let number = Shape::scalar(PrimType::I64);
        let entries = Shape::of_array(None, &Tree::Record(vec![number.clone(), rows_of(array)]));
        Tree::Record(vec![number.clone(), number, entries])
    }

    pub fn stream(
        &mut self,
        destination: &Value,
        operator: Option<Operator>,
        function: &Value,
        array: &Value,
    ) -> Lowered<Value> {
        self.open_streams += 1;
        let result =
            self.accumulate(destination, operator, self.size(array, 0), |this, handle, index| {
                let row = this.row(array, index);
                let Accumulators::Logs { streams } = &mut this.accumulators else {
                    return this.apply(function, [Tree::Leaf(handle.into()), row]).map(drop);
                };
                *streams += 1;
                let stream = Atom::from(*streams);
                let shape = this.accumulator_shape(&this.shape_of(destination));
                let entries = this.blank(&shape.fields()[2], Filling::Unspecified);
                let empty = Tree::Record(vec![Tree::Leaf(stream), Tree::Leaf(0.into()), entries]);
                let log = this.apply(function, [empty, row])?;
                this.replay(&log, stream, handle);
                Ok(())
            });
        self.open_streams -= 1;
        result
    }

    pub fn write_to(
        &mut self,
        accumulator: &Value,
        index: &Value,
        value: &Value,
    ) -> Lowered<Value> {
        let [stream, count, entries] = accumulator.fields() else {
            self.write_through(accumulator.atom().array(), index, value);
            return Ok(accumulator.clone());
        };
        let next = self.b.add(count.atom(), 1);
        let is_full = self.b.eq(count.atom(), self.size(entries, 0));
        let grow = |this: &mut Self| {
            let more = Shape::of_array(Some(next), &this.row_shape(entries, 1));
            let more = this.blank(&more, Filling::Zeros);
            this.concat(entries, &more)
        };
        let entries = self.branch(is_full, grow, |_| Ok(entries.clone()))?;
        let entry = Tree::Record(vec![index.clone(), value.clone()]);
        let entries = self.write_row(&entries, count.atom(), &entry);
        Ok(Tree::Record(vec![stream.clone(), Tree::Leaf(next), entries]))
    }

    /// Makes the writes of a log, unless it is another stream's.
    fn replay(&mut self, log: &Value, stream: Atom, handle: Var) {
        let [owner, count, entries] = log.fields() else {
            unreachable!("a stream gets a log back")
        };
        let is_own = self.b.eq(owner.atom(), stream);
        let bound = self.choose(is_own, count.atom(), 0.into());
        let counter = self.b.tables.var(ir::Type::SIZE);
        let (stmts, ()) = self.nested(|this| {
            let entry = this.row(entries, counter.into());
            this.write_through(handle, &entry.fields()[0], &entry.fields()[1]);
        });
        let (form, body) =
            (ir::LoopForm::For { counter, bound }, ir::Body { stmts, results: Vec::new() });
        let repeat = ir::Loop { params: Vec::new(), init: Vec::new(), form, body };
        self.b.push(Vec::new(), Op::Loop(Box::new(repeat)), Vec::new());
    }
}
