//! `==` on records, sums and arrays.

use kenaz_base::PrimType;
use kenaz_ir::Atom;

use crate::value::{Shape, Tree, Value};
use crate::{Lowered, Lowerer};

impl Lowerer<'_> {
    pub fn equal(&mut self, left: &Value, right: &Value) -> Lowered<Atom> {
        match left {
            Tree::Record(fields) => self.all_equal(fields, right.fields()),
            _ if !self.b.tables.shape(left.atom()).is_empty() => self.arrays_equal(left, right),
            Tree::Sum(layout, _) => {
                let mut all = self.b.eq(left.atom(), right.atom());
                for constructor in (0..layout.len()).filter(|&number| !layout[number].is_empty()) {
                    let (ours, theirs) = (left.payload(constructor), right.payload(constructor));
                    let tagged = self.has_constructor(left, constructor);
                    let matters = self.b.and(all, tagged);
                    let compare = |this: &mut Self| this.all_equal(&ours, &theirs).map(Tree::Leaf);
                    all = self.branch(matters, compare, |_| Ok(Tree::Leaf(all)))?.atom();
                }
                Ok(all)
            }
            _ => Ok(self.b.eq(left.atom(), right.atom())),
        }
    }

    fn all_equal(&mut self, left: &[Value], right: &[Value]) -> Lowered<Atom> {
        left.iter().zip(right).try_fold(true.into(), |all, (left, right)| {
            self.equal(left, right).map(|equal| self.b.and(all, equal))
        })
    }

    fn arrays_equal(&mut self, left: &Value, right: &Value) -> Lowered<Atom> {
        let [ours, theirs] = [left, right].map(|array| self.b.tables.shape(array.atom()).to_vec());
        let same_shape = self.sizes_equal(&ours, &theirs);
        let compare = |this: &mut Self| {
            let rows_equal = this.map(ours[0], &Shape::scalar(PrimType::Bool), |this, index| {
                let (left, right) = (this.row(left, index), this.row(right, index));
                this.equal(&left, &right).map(Tree::Leaf)
            })?;
            let row = this.row_shape(&rows_equal, 1);
            let operator = this.operator(&row, &Tree::Leaf(true.into()), true, |this, a, b| {
                Ok(Tree::Leaf(this.b.and(a.atom(), b.atom())))
            })?;
            Ok(this.reduce(operator, &rows_equal))
        };
        Ok(self.branch(same_shape, compare, |_| Ok(Tree::Leaf(false.into())))?.atom())
    }
}
