//! Hands a batch's values to the host and back, for the state of loops and for calls.
//!
//! A scalar takes one slot, an array over the batch. An array takes three: the length of its flat
//! data, that data, and where each iteration's part starts.

use kenaz_ir::{Atom, Body, Op, Stmt, Type, Var};

use super::batch::Batch;
use super::lifter::Lifter;
use super::ragged::{Spans, Storage};
use crate::inspect::is_array;

/// What is known of the parts of an array's flat data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parts {
    Shared,
    /// No two iterations have the same elements.
    Exclusive,
    /// They also follow each other, with no gaps.
    Packed,
}

/// What each parameter needs: an array that the body changes in place cannot be shared.
pub fn needs(params: &[Var], body: &Body) -> Vec<Parts> {
    let is_overwritten = |array: Var| {
        body.any(&mut |stmt: &Stmt| match &stmt.op {
            Op::Update { array: changed, .. } => *changed == array,
            Op::Seg(seg) => seg.target_arrays().any(|changed| changed == array),
            _ => false,
        })
    };
    params
        .iter()
        .map(|&it| if is_overwritten(it) { Parts::Exclusive } else { Parts::Shared })
        .collect()
}

impl Lifter<'_> {
    /// Variables for the slots of such values, in a batch of this size.
    pub fn slots(&mut self, like: &[Var], size: Atom) -> Vec<Var> {
        let (tables, mut slots) = (&mut *self.b.tables, Vec::new());
        for &var in like {
            let mut row = tables.type_of(var);
            if row.is_array() {
                let length = tables.var(Type::SIZE);
                slots.extend([length, tables.var(Type::new(row.element(), vec![length.into()]))]);
                row = Type::SIZE;
            }
            slots.push(tables.var(row.lift(&[size])));
        }
        slots
    }

    /// An array stays where it lies, if its parts are as they must be.
    pub fn send(&mut self, batch: &mut Batch, values: &[Atom], parts: &[Parts]) -> Vec<Atom> {
        let (mut places, mut loose) = (Vec::new(), Vec::new());
        for (&value, &parts) in values.iter().zip(parts) {
            let array = value.as_var().filter(|&var| is_array(var, self.b.tables));
            let suits =
                |it: &Storage| parts == Parts::Shared || parts == Parts::Exclusive && it.exclusive;
            let place = array.map(|array| self.locate(batch, array).filter(suits));
            loose.extend(array.filter(|_| matches!(place, Some(None))));
            places.push(place);
        }
        let mut packed = self.pack_each(batch, &loose).into_iter();
        let places: Vec<Option<Storage>> =
            places.into_iter().map(|place| place?.or_else(|| packed.next())).collect();
        let scalars =
            places.iter().zip(values).map(|(place, &value)| place.map_or(value, |it| it.start));
        let columns = self.compute(batch, &scalars.collect::<Vec<_>>());
        let mut slots = Vec::new();
        for (place, column) in places.into_iter().zip(columns) {
            slots.extend(
                place.into_iter().flat_map(|it| [self.b.tables.shape(it.flat)[0], it.flat.into()]),
            );
            slots.push(column.into());
        }
        slots
    }

    /// Makes the variables stand for what the slots hold.
    pub fn receive(&mut self, batch: &mut Batch, vars: &[Var], slots: &[Var], parts: &[Parts]) {
        let mut slots = slots.iter().copied();
        let mut next = || slots.next().expect("each value has its slots");
        for (&var, &parts) in vars.iter().zip(parts) {
            if is_array(var, self.b.tables) {
                let ([total, flat, starts], start) =
                    ([next(), next(), next()], self.b.tables.var(Type::SIZE));
                self.load(batch, start, starts);
                let mut storage =
                    Storage { flat, start: start.into(), exclusive: parts != Parts::Shared };
                if parts == Parts::Packed {
                    // Packed arrays of one shape have the same spans.
                    let own = Spans::known(total.into(), starts, start.into());
                    let spans =
                        *batch.spans.entry(self.b.tables.shape(var).to_vec()).or_insert(own);
                    let ty = Type::new(self.b.tables.element(flat), vec![spans.total]);
                    (storage.flat, storage.start) =
                        (self.b.bind(ty, Op::Atom(flat.into())), spans.start);
                }
                self.view(batch, var, storage, &[]);
            } else {
                self.load(batch, var, next());
            }
        }
    }
}
