//! Reads near an index, and beyond an array's border.

use kenaz_base::PrimOp;
use kenaz_ir::Atom;

use super::control::choose;
use super::scalar::{add, all, le, lt, max, min, prim, sub};
use super::tensor::Tensor;
use super::trace::{Handle, apply};

#[derive(Clone, Copy, Debug)]
pub enum Border {
    Clamp,
    Wrap,
    Mirror,
    /// A lambda from an index to an element.
    Function(Handle),
}

/// An index on one axis, moved from one that is in bounds. The axis is thus not empty.
struct Moved {
    index: Atom,
    size: Atom,
    may_be_below: bool,
    may_be_above: bool,
}

impl Moved {
    fn new(centre: Atom, offset: Atom, size: Atom) -> Moved {
        // A large offset may wrap.
        let small = offset.as_i64().filter(|offset| offset.unsigned_abs() < 1 << 31);
        let may_be_below = small.is_none_or(|offset| offset < 0);
        let may_be_above = small.is_none_or(|offset| offset > 0);
        Moved { index: add(centre, offset), size, may_be_below, may_be_above }
    }

    fn is_inside(&self) -> Atom {
        let above_start = self.may_be_below.then(|| le(0, self.index));
        all(above_start.into_iter().chain(self.may_be_above.then(|| lt(self.index, self.size))))
    }

    fn clamped(&self) -> Atom {
        let lowered =
            if self.may_be_above { min(self.index, sub(self.size, 1)) } else { self.index };
        if self.may_be_below { max(lowered, 0) } else { lowered }
    }

    /// Only the edges pay for the division in `outside`.
    fn or_else(&self, outside: impl FnOnce() -> Atom) -> Atom {
        choose(self.is_inside(), || vec![self.index], || vec![outside()])[0]
    }

    fn wrapped(&self) -> Atom {
        self.or_else(|| prim(PrimOp::Mod, &[self.index, max(self.size, 1)]))
    }

    fn mirrored(&self) -> Atom {
        self.or_else(|| {
            let last = sub(self.size, 1);
            let period = max(add(last, last), 1);
            let phase = prim(PrimOp::Mod, &[self.index, period]);
            min(phase, sub(period, phase))
        })
    }
}

/// The element at `centre + offset`, where `centre` is in bounds.
pub fn neighbour(tensor: &Tensor, border: Border, centre: &[Atom], offset: &[Atom]) -> Vec<Atom> {
    let axes = centre.iter().zip(offset).zip(&tensor.shape);
    let axes: Vec<Moved> = axes.map(|((&at, &by), &size)| Moved::new(at, by, size)).collect();
    let each = |place: fn(&Moved) -> Atom| axes.iter().map(place).collect::<Vec<_>>();
    match border {
        Border::Clamp => tensor.read(&each(Moved::clamped)),
        Border::Wrap => tensor.read(&each(Moved::wrapped)),
        Border::Mirror => tensor.read(&each(Moved::mirrored)),
        Border::Function(function) => {
            let index = each(|axis| axis.index);
            let inside = || tensor.read(&index);
            let outside = || function.lambda().map_or_else(inside, |it| apply(&it, &index));
            choose(all(each(Moved::is_inside)), inside, outside)
        }
    }
}
