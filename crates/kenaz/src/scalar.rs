//! The primitive types.

use half::f16;
use kenaz_base::PrimType;
use zerocopy::{IntoBytes, TryFromBytes};

use crate::__private::Sealed;
use crate::argument::Arguments;
use crate::{Argument, Element, Expr, Result};

/// `bool`, or a [`Number`].
pub trait Scalar: Copy + Send + Sync + 'static + Argument<Expr<Self>> + Sealed {
    #[doc(hidden)]
    const TYPE: PrimType;
    #[doc(hidden)]
    fn to_word(self) -> u64;
    #[doc(hidden)]
    fn from_word(word: u64) -> Self;
    #[doc(hidden)]
    fn slice_to_bytes(scalars: &[Self]) -> &[u8];
    #[doc(hidden)]
    fn slice_from_bytes(bytes: &[u8]) -> Option<&[Self]>;
}

// One implementation for all, so that rustc knows a literal's expression before it knows its type.
#[diagnostic::do_not_recommend]
impl<T: Scalar> Element for T {
    type Expr = Expr<T>;
    const LEAVES: usize = 1;

    fn store(self, words: &mut [u64]) {
        words[0] = self.to_word();
    }

    fn load(words: &[u64]) -> Self {
        T::from_word(words[0])
    }

    fn as_column(elements: &[Self]) -> Option<(PrimType, &[u8])> {
        Some((T::TYPE, T::slice_to_bytes(elements)))
    }

    fn from_column(bytes: &[u8]) -> Option<&[Self]> {
        T::slice_from_bytes(bytes)
    }
}

/// An [`Integer`] or a [`Float`].
pub trait Number: Scalar {}

/// `i8` to `i64`, and `u8` to `u64`. Arithmetic wraps, and division by zero is an error of the call.
pub trait Integer: Number {}

/// `f32`, `f64`, and the `f16` of the crate `half`.
pub trait Float: Number {}

macro_rules! scalars {
    ($($ty:ident $name:ident [$($class:ident)*] $to_bits:expr, $from_bits:expr;)*) => {$(
        impl Sealed for $ty {}
        $(impl $class for $ty {})*

        impl Scalar for $ty {
            const TYPE: PrimType = PrimType::$name;

            #[inline]
            fn to_word(self) -> u64 {
                $to_bits(self)
            }

            #[inline]
            fn from_word(word: u64) -> Self {
                $from_bits(word)
            }

            #[inline]
            fn slice_to_bytes(scalars: &[Self]) -> &[u8] {
                scalars.as_bytes()
            }

            #[inline]
            fn slice_from_bytes(bytes: &[u8]) -> Option<&[Self]> {
                <[Self]>::try_ref_from_bytes(bytes).ok()
            }
        }

        impl Argument<Expr<$ty>> for $ty {
            #[inline]
            fn pass<'a>(&'a self, arguments: &mut Arguments<'a>) -> Result<()> {
                arguments.scalar(kenaz_base::Scalar::from_bits(Self::TYPE, self.to_word()));
                Ok(())
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ident $name:ident)*) => {
        scalars!($($ty $name [Number Integer] |x| x as u64, |bits| bits as $ty;)*);
    };
}

integers!(i8 I8 i16 I16 i32 I32 i64 I64 u8 U8 u16 U16 u32 U32 u64 U64);

scalars! {
    bool Bool [] u64::from, |bits| bits != 0;
    f16 F16 [Number Float] |x| f16::to_bits(x).into(), |bits| f16::from_bits(bits as u16);
    f32 F32 [Number Float] |x| f32::to_bits(x).into(), |bits| f32::from_bits(bits as u32);
    f64 F64 [Number Float] f64::to_bits, f64::from_bits;
}
