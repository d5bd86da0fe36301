//! Keeps types to a size that every stage can traverse.
//!
//! Types share their parts, so a few lines can make one that is exponentially large.

use kenaz_base::{Diagnostic, Span};

use super::{Tables, Ty};

const PART_LIMIT: usize = 100_000;
/// The binary data format gives the rank one byte.
const RANK_LIMIT: usize = 255;

enum Excess {
    Parts,
    Rank,
}

impl Tables {
    pub fn limit_type(&self, ty: &Ty, span: Span) -> Result<(), Diagnostic> {
        self.spend_on_type(ty, 0, &mut { PART_LIMIT }).map_err(|excess| {
            let message = match excess {
                Excess::Parts => format!("this type has more than {PART_LIMIT} parts"),
                Excess::Rank => format!("this array has more than {RANK_LIMIT} dimensions"),
            };
            Diagnostic::error(span, message)
        })
    }

    fn spend_on_type(&self, ty: &Ty, rank: usize, budget: &mut usize) -> Result<(), Excess> {
        *budget = budget.checked_sub(1).ok_or(Excess::Parts)?;
        let ty = self.resolve(ty);
        let rank = rank + usize::from(matches!(ty, Ty::Array(..)));
        if rank > RANK_LIMIT {
            return Err(Excess::Rank);
        }
        ty.inner_types().try_for_each(|inner| self.spend_on_type(inner, rank, budget))
    }
}
