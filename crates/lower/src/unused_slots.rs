//! Gives the arrays of an argument's absent constructors the sizes that their types need.
//!
//! Whoever passes `#none` for a `#none | #some ([3]f32)` knows nothing of the 3.

use kenaz_base::PrimType;
use kenaz_ir::Atom;

use crate::shape::Filling;
use crate::value::{Extent, Shape, Tree, Value};
use crate::{Lowered, Lowerer};

impl Lowerer<'_> {
    pub fn fit_unused_slots(&mut self, value: &Value, shape: &Shape) -> Lowered<Value> {
        match value {
            Tree::Record(fields) => {
                let pairs = fields.iter().zip(shape.fields());
                let fitted = pairs.map(|(field, shape)| self.fit_unused_slots(field, shape));
                fitted.collect::<Lowered<_>>().map(Tree::Record)
            }
            Tree::Sum(..) => {
                let slots = shape.leaves().into_iter().enumerate();
                let fitted = slots.map(|(slot, extent)| self.fit_slot(value, slot, extent.sizes()));
                Ok(value.with_leaves(fitted.collect::<Lowered<Vec<_>>>()?))
            }
            _ => Ok(value.clone()),
        }
    }

    fn fit_slot(&mut self, sum: &Value, slot: usize, sizes: &[Option<Atom>]) -> Lowered<Atom> {
        let leaf = sum.leaves()[slot];
        let actual = self.b.tables.shape(leaf).to_vec();
        if actual.len() == self.b.tables.shape(sum.atom()).len() {
            return Ok(leaf);
        }
        let wanted: Vec<Atom> = actual.iter().zip(sizes).map(|(&a, w)| w.unwrap_or(a)).collect();
        let fits = self.sizes_equal(&actual, &wanted);
        let extent =
            Extent::Data(self.b.tables.element(leaf), wanted.into_iter().map(Some).collect());
        let keep = |_: &mut Self| Ok(Tree::Leaf(leaf));
        let mend = |this: &mut Self| {
            let used = this.uses(sum, slot)?;
            this.branch(used, keep, |this| Ok(this.blank(&Tree::Leaf(extent), Filling::Zeros)))
        };
        Ok(self.branch(fits, keep, mend)?.atom())
    }

    /// Whether the leaf at this position holds anything that a program could see.
    fn uses(&mut self, value: &Value, mut position: usize) -> Lowered<Atom> {
        for field in value.fields() {
            match position.checked_sub(field.leaves().len()) {
                Some(rest) => position = rest,
                None => return self.uses(field, position),
            }
        }
        let (Tree::Sum(layout, _), 1..) = (value, position) else { return Ok(true.into()) };
        if let Some(&length) = self.b.tables.shape(value.atom()).first() {
            let rows = self.map(length, &Shape::scalar(PrimType::Bool), |this, index| {
                let row = this.row(value, index);
                this.uses(&row, position).map(Tree::Leaf)
            })?;
            let row = self.row_shape(&rows, 1);
            let operator = self.operator(&row, &Tree::Leaf(false.into()), true, |this, a, b| {
                Ok(Tree::Leaf(this.b.or(a.atom(), b.atom())))
            })?;
            return Ok(self.reduce(operator, &rows).atom());
        }
        let mut used = false.into();
        for (constructor, places) in layout.iter().enumerate() {
            for (part, slots) in value.payload(constructor).iter().zip(places) {
                if let Some(within) = slots.leaves().iter().position(|&slot| slot == position) {
                    let tagged = self.has_constructor(value, constructor);
                    let inner = self.uses(part, within)?;
                    let here = self.b.and(tagged, inner);
                    used = self.b.or(used, here);
                }
            }
        }
        Ok(used)
    }
}
