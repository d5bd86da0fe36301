//! Writes patterns and literals, and checks that they cover and fit their types.

use kenaz_base::{Diagnostic, PrimType, Scalar, Span};
use kenaz_syntax::ast::Literal;

use super::Emitter;
use crate::checker::{Checked, fail};
use crate::term::{Pat, PatKind};
use crate::typed::Pattern;
use crate::types::{Ty, position_of};

fn integer_range(ty: PrimType) -> (i128, i128) {
    let count = 1i128 << ty.bits();
    if ty.is_signed() { (-count / 2, count / 2 - 1) } else { (0, count - 1) }
}

impl Emitter<'_> {
    pub(super) fn irrefutable(&mut self, pattern: &Pat) -> Checked<Pattern> {
        if let Some(missing) = self.tables.unmatched(std::slice::from_ref(pattern)) {
            return Err(Diagnostic::error(pattern.span, "this pattern can fail to match")
                .here(format!("it does not cover `{missing}`"))
                .help("use `match`")
                .into());
        }
        self.pattern(pattern)
    }

    pub(super) fn pattern(&mut self, pattern: &Pat) -> Checked<Pattern> {
        let mut parts =
            pattern.parts().iter().map(|part| self.pattern(part)).collect::<Checked<Vec<_>>>()?;
        Ok(match &pattern.kind {
            PatKind::Wildcard => Pattern::Wildcard,
            PatKind::Var(var) => {
                self.bind(*var);
                Pattern::Var(*var)
            }
            PatKind::Literal(literal) => {
                Pattern::Literal(self.scalar(*literal, &pattern.ty, pattern.span)?)
            }
            PatKind::Record(_) => Pattern::Record(parts),
            PatKind::Constructor(name, _) => {
                Pattern::Constructor(self.position(&pattern.ty, name), parts)
            }
            PatKind::Ascribed(..) => parts.remove(0),
        })
    }

    /// The place of a field or constructor in its type.
    pub(super) fn position(&self, ty: &Ty, name: &str) -> usize {
        let position = match self.tables.reveal(ty) {
            Ty::Record(fields) => position_of(&fields, name),
            Ty::Sum(constructors) => position_of(&constructors, name),
            _ => None,
        };
        position.expect("inference has found the member in this type")
    }

    /// The primitive type of a scalar. An operand in a module without an argument may have none.
    pub(super) fn prim_type(&self, ty: &Ty) -> PrimType {
        if let Ty::Prim(prim) = self.tables.reveal(ty) { prim } else { PrimType::I64 }
    }

    /// A literal with a suffix wraps around; one without must fit.
    pub(super) fn scalar(&self, literal: Literal, ty: &Ty, span: Span) -> Checked<Scalar> {
        let ty = self.prim_type(ty);
        let (value, suffix) = match literal {
            Literal::Bool(value) => return Ok(value.into()),
            Literal::Int(value, None) if ty.is_integer() => {
                let (lowest, highest) = integer_range(ty);
                if value < lowest || value > highest {
                    let error =
                        Diagnostic::error(span, format!("`{value}` does not fit in `{ty}`"));
                    return Err(error.help(format!("`{ty}` holds {lowest} to {highest}")).into());
                }
                return Ok(Scalar::from_int(ty, value));
            }
            Literal::Int(value, suffix) => (Scalar::from_int(ty, value), suffix),
            Literal::Float(value, suffix) => (Scalar::from_float(ty, value), suffix),
        };
        if suffix.is_none() && value.as_float().is_infinite() {
            return fail(span, format!("this number is too large for `{ty}`"));
        }
        Ok(value)
    }
}
