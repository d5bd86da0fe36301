//! The number of an array's axes, as a type.

use crate::__private::Sealed;
use crate::untyped::tensor::Tensor;
use crate::{Array, Element, ElementExpr, Expr, Row, Value};

/// How many axes an array has.
pub trait Rank: Copy + Send + Sync + 'static + Sealed {
    /// The number.
    const AXES: usize;
    /// An index or a shape: an `Expr<i64>` for each axis, as a tuple if there are several.
    type Index: ElementExpr;
    /// What has one axis less: an array, or for [`Rank1`] an element's expression.
    type Lower<T: Element>: Value;
    /// The ndarray dimension with as many axes.
    #[cfg(feature = "ndarray")]
    type Dimension: ndarray::Dimension;
}

type I = Expr<i64>;

macro_rules! ranks {
    ($($name:ident $axes:literal $doc:literal $index:ty, $lower:ty;)*) => {$(
        #[doc = $doc]
        #[derive(Clone, Copy, Debug)]
        pub enum $name {}

        impl Sealed for $name {}

        impl Rank for $name {
            const AXES: usize = $axes;
            type Index = $index;
            type Lower<T: Element> = $lower;
            #[cfg(feature = "ndarray")]
            type Dimension = ndarray::Dim<[usize; $axes]>;
        }
    )*};
}

ranks! {
    Rank1 1 "One axis: a [`Vector`](crate::Vector)." I, T::Expr;
    Rank2 2 "Two axes: a [`Matrix`](crate::Matrix)." (I, I), Array<T, Rank1>;
    Rank3 3 "Three axes." (I, I, I), Array<T, Rank2>;
    Rank4 4 "Four axes." (I, I, I, I), Array<T, Rank3>;
    Rank5 5 "Five axes." (I, I, I, I, I), Array<T, Rank4>;
}

macro_rules! rows {
    ($($rank:ident $higher:ident,)*) => {$(
        impl<T: Element> Row for Array<T, $rank> {
            type Stacked = Array<T, $higher>;

            fn as_rows(self, rows: &mut Vec<Tensor>) {
                self.take_apart(rows);
            }
        }
    )*};
}

rows!(Rank1 Rank2, Rank2 Rank3, Rank3 Rank4, Rank4 Rank5,);
