//! Tuples of values, elements and arguments.

use crate::argument::{Arguments, Results};
use crate::untyped::tensor::{Kind, Tensor};
use crate::value::Parts;
use crate::{Argument, Element, ElementExpr, Lift, Result, Row, Value};

macro_rules! tuple {
    ($($V:ident $L:ident $at:tt),*) => {
        impl<$($V: Value),*> Value for ($($V,)*) {
            type Output = ($($V::Output,)*);

            fn describe(kinds: &mut Vec<Kind>) {
                $($V::describe(kinds);)*
            }

            fn take_apart(self, parts: &mut Vec<Tensor>) {
                $(self.$at.take_apart(parts);)*
            }

            fn put_together(parts: &mut Parts) -> Self {
                ($($V::put_together(parts),)*)
            }

            fn output(results: &mut Results) -> Result<Self::Output> {
                Ok(($($V::output(results)?,)*))
            }
        }

        impl<$($V: ElementExpr),*> ElementExpr for ($($V,)*) {}

        impl<$($V: Row),*> Row for ($($V,)*) {
            type Stacked = ($($V::Stacked,)*);

            fn as_rows(self, rows: &mut Vec<Tensor>) {
                $(self.$at.as_rows(rows);)*
            }
        }

        impl<$($V, $L: Lift<$V>),*> Lift<($($V,)*)> for ($($L,)*) {
            fn lift(self) -> ($($V,)*) {
                ($(self.$at.lift(),)*)
            }
        }

        impl<$($V, $L: Argument<$V>),*> Argument<($($V,)*)> for ($($L,)*) {
            fn pass<'a>(&'a self, arguments: &mut Arguments<'a>) -> Result<()> {
                $(self.$at.pass(arguments)?;)*
                Ok(())
            }
        }

        impl<$($V: Element),*> Element for ($($V,)*) {
            type Expr = ($($V::Expr,)*);
            const LEAVES: usize = 0 $(+ $V::LEAVES)*;

            fn store(self, mut words: &mut [u64]) {
                $(self.$at.store(words.split_off_mut(..$V::LEAVES).expect("enough words"));)*
            }

            fn load(mut words: &[u64]) -> Self {
                ($($V::load(words.split_off(..$V::LEAVES).expect("enough words")),)*)
            }
        }
    };
}

tuple!(A La 0, B Lb 1);
tuple!(A La 0, B Lb 1, C Lc 2);
tuple!(A La 0, B Lb 1, C Lc 2, D Ld 3);
tuple!(A La 0, B Lb 1, C Lc 2, D Ld 3, E Le 4);
tuple!(A La 0, B Lb 1, C Lc 2, D Ld 3, E Le 4, F Lf 5);
tuple!(A La 0, B Lb 1, C Lc 2, D Ld 3, E Le 4, F Lf 5, G Lg 6);
tuple!(A La 0, B Lb 1, C Lc 2, D Ld 3, E Le 4, F Lf 5, G Lg 6, H Lh 7);
