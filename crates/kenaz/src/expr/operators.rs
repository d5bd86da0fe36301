//! Rust's operators, on expressions and on whole arrays.

use std::iter::Sum;
use std::ops;

use half::f16;
use kenaz_base::PrimOp;
use kenaz_ir::Atom;

use crate::untyped::layout::zip_exact;
use crate::untyped::maps::map;
use crate::untyped::scalar::{add, and, divide, mul, not, or, prim, remainder, sub};
use crate::untyped::trace::here;
use crate::{Array, Expr, Integer, Lift, Number, Rank, Scalar};

/// The types that have `&`, `|`, `^` and `!`.
pub trait Bits: Scalar {}

impl<T: Integer> Bits for T {}
impl Bits for bool {}

macro_rules! constant_on_the_left {
    ($trait:ident $method:ident Number) => {
        constant_on_the_left!($trait $method Integer);
        constant_on_the_left!($trait $method [f16 f32 f64]);
    };
    ($trait:ident $method:ident Bits) => {
        constant_on_the_left!($trait $method Integer);
        constant_on_the_left!($trait $method [bool]);
    };
    ($trait:ident $method:ident Integer) => {
        constant_on_the_left!($trait $method [i8 i16 i32 i64 u8 u16 u32 u64]);
    };
    ($trait:ident $method:ident [$($ty:ty)*]) => {$(
        impl ops::$trait<Expr<$ty>> for $ty {
            type Output = Expr<$ty>;

            #[track_caller]
            fn $method(self, other: Expr<$ty>) -> Expr<$ty> {
                Lift::<Expr<$ty>>::lift(self).$method(other)
            }
        }

        impl<R: Rank> ops::$trait<Array<$ty, R>> for $ty {
            type Output = Array<$ty, R>;

            #[track_caller]
            fn $method(self, array: Array<$ty, R>) -> Array<$ty, R> {
                Lift::<Expr<$ty>>::lift(self).$method(array)
            }
        }
    )*};
}

macro_rules! operators {
    ($($trait:ident $method:ident $assign:ident $assign_method:ident $class:ident $work:expr;)*) => {$(
        impl<T: $class, B: Lift<Expr<T>>> ops::$trait<B> for Expr<T> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: B) -> Self {
                self.binary(other, $work)
            }
        }

        impl<T: $class, B: Lift<Expr<T>>> ops::$assign<B> for Expr<T> {
            #[track_caller]
            fn $assign_method(&mut self, other: B) {
                *self = self.binary(other, $work);
            }
        }

        /// Element by element. Shapes that disagree are an error of the call.
        impl<T: $class, R: Rank> ops::$trait for Array<T, R> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: Self) -> Self {
                here();
                let pairs = zip_exact(&self.tensor(), &other.tensor());
                Array::new(map(&pairs, |pair| vec![$work(pair[0], pair[1])]))
            }
        }

        impl<T: $class, R: Rank, B: Lift<Expr<T>>> ops::$trait<B> for Array<T, R> {
            type Output = Self;

            #[track_caller]
            fn $method(self, other: B) -> Self {
                self.map_atom(|x| $work(x, other.lift().atom()))
            }
        }

        impl<T: $class, R: Rank> ops::$trait<Array<T, R>> for Expr<T> {
            type Output = Array<T, R>;

            #[track_caller]
            fn $method(self, array: Array<T, R>) -> Array<T, R> {
                array.map_atom(|x| $work(self.atom(), x))
            }
        }

        constant_on_the_left!($trait $method $class);
    )*};
}

fn of(op: PrimOp) -> impl Fn(Atom, Atom) -> Atom {
    move |a, b| prim(op, &[a, b])
}

operators! {
    Add add AddAssign add_assign Number add;
    Sub sub SubAssign sub_assign Number sub;
    Mul mul MulAssign mul_assign Number mul;
    Div div DivAssign div_assign Number divide;
    Rem rem RemAssign rem_assign Number remainder;
    BitAnd bitand BitAndAssign bitand_assign Bits and;
    BitOr bitor BitOrAssign bitor_assign Bits or;
    BitXor bitxor BitXorAssign bitxor_assign Bits of(PrimOp::Xor);
    Shl shl ShlAssign shl_assign Integer of(PrimOp::Shl);
    Shr shr ShrAssign shr_assign Integer of(PrimOp::Shr);
}

macro_rules! prefixes {
    ($($trait:ident $method:ident $class:ident $work:expr;)*) => {$(
        impl<T: $class> ops::$trait for Expr<T> {
            type Output = Self;

            #[track_caller]
            fn $method(self) -> Self {
                self.unary($work)
            }
        }

        impl<T: $class, R: Rank> ops::$trait for Array<T, R> {
            type Output = Self;

            #[track_caller]
            fn $method(self) -> Self {
                self.map_atom($work)
            }
        }
    )*};
}

prefixes! {
    Neg neg Number |x| prim(PrimOp::Neg, &[x]);
    Not not Bits not;
}

impl<T: Scalar, R: Rank> Array<T, R> {
    #[track_caller]
    fn map_atom(self, work: impl FnOnce(Atom) -> Atom) -> Self {
        here();
        Array::new(map(&self.tensor(), |x| vec![work(x[0])]))
    }
}

/// Of a number of terms that is known when the function is compiled, such as a stencil's.
impl<T: Number> Sum for Expr<T> {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        let sum = terms.map(Expr::atom).reduce(add);
        Expr::new(sum.unwrap_or(kenaz_base::Scalar::zero(T::TYPE).into()))
    }
}
