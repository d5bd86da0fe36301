//! The primitive types and their values.

use std::fmt;

use half::f16;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum PrimType {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
    Bool,
    /// One value and no bytes: `()`, and the certificate of a check. Programs cannot name it.
    Unit,
}

use PrimType::*;

impl PrimType {
    /// The types that a program can name.
    pub const NAMED: [PrimType; 12] = [I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64, Bool];

    pub fn name(self) -> &'static str {
        ["i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64", "bool", "unit"]
            [self as usize]
    }

    pub fn from_name(name: &str) -> Option<PrimType> {
        Self::NAMED.into_iter().find(|ty| ty.name() == name)
    }

    pub fn bytes(self) -> usize {
        match self {
            Unit => 0,
            I8 | U8 | Bool => 1,
            I16 | U16 | F16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    pub fn bits(self) -> u32 {
        8 * self.bytes() as u32
    }

    pub fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, U8 | U16 | U32 | U64)
    }

    pub fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }

    pub fn is_float(self) -> bool {
        matches!(self, F16 | F32 | F64)
    }

    pub fn is_numeric(self) -> bool {
        self.is_integer() || self.is_float()
    }

    /// The unsigned type of the same width.
    pub fn unsigned(self) -> PrimType {
        match self.bytes() {
            1 => U8,
            2 => U16,
            4 => U32,
            _ => U64,
        }
    }

    /// The signed type for an unsigned one, and any other itself.
    pub fn signed(self) -> PrimType {
        match self {
            U8 => I8,
            U16 => I16,
            U32 => I32,
            U64 => I64,
            other => other,
        }
    }
}

impl fmt::Display for PrimType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A value of a primitive type. Equality is of bits, so a NaN equals itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Scalar {
    ty: PrimType,
    /// Sign-extended for signed types, zero-extended for all others.
    bits: u64,
}

impl Scalar {
    pub const UNIT: Scalar = Scalar { ty: Unit, bits: 0 };

    /// The value whose representation is the low bits of `bits`.
    #[inline]
    pub fn from_bits(ty: PrimType, bits: u64) -> Scalar {
        let bits = match ty {
            I8 => bits as i8 as u64,
            I16 => bits as i16 as u64,
            I32 => bits as i32 as u64,
            U8 => bits as u8 as u64,
            U16 | F16 => bits as u16 as u64,
            U32 | F32 => bits as u32 as u64,
            I64 | U64 | F64 => bits,
            Bool => u64::from(bits as u8 != 0),
            Unit => 0,
        };
        Scalar { ty, bits }
    }

    /// `value` as any type: integers wrap, floats round, and all but zero is true.
    #[inline]
    pub fn from_int(ty: PrimType, value: i128) -> Scalar {
        match ty {
            F32 => Scalar { ty, bits: (value as f32).to_bits().into() },
            F16 | F64 => Scalar::from_float(ty, value as f64),
            Bool => Scalar::from(value != 0),
            _ => Scalar::from_bits(ty, value as u64),
        }
    }

    /// `value` as any type: floats round, and integers truncate, with 0 for infinities and NaN.
    ///
    /// Out of range it does as C on x86: it goes through `i32` or `i64`, whose lowest value stands for
    /// all that they cannot hold.
    #[inline]
    pub fn from_float(ty: PrimType, value: f64) -> Scalar {
        match ty {
            F16 => Scalar { ty, bits: nearest_half(value).to_bits().into() },
            F32 => Scalar { ty, bits: (value as f32).to_bits().into() },
            F64 => Scalar { ty, bits: value.to_bits() },
            Bool => Scalar::from(value != 0.0),
            _ if !value.is_finite() => Scalar::zero(ty),
            U64 if (0.0..2f64.powi(64)).contains(&value) => Scalar { ty, bits: value as u64 },
            _ => {
                let limit = 2f64.powi(if matches!(ty, I64 | U32 | U64) { 63 } else { 31 });
                Scalar::from_int(ty, (if value.abs() < limit { value } else { -limit }) as i128)
            }
        }
    }

    pub fn zero(ty: PrimType) -> Scalar {
        Scalar { ty, bits: 0 }
    }

    #[inline]
    pub fn ty(self) -> PrimType {
        self.ty
    }

    #[inline]
    pub fn bits(self) -> u64 {
        self.bits
    }

    /// The value of an integer or a `bool`.
    #[inline]
    pub fn as_int(self) -> i128 {
        if self.ty.is_signed() { (self.bits as i64).into() } else { self.bits.into() }
    }

    /// The value of an integer, wrapped if it is a large `u64`.
    #[inline]
    pub fn as_i64(self) -> i64 {
        self.bits as i64
    }

    #[inline]
    pub fn as_bool(self) -> bool {
        self.bits != 0
    }

    /// The value of a float exactly, or of anything else rounded.
    #[inline]
    pub fn as_float(self) -> f64 {
        match self.ty {
            F16 => f16::from_bits(self.bits as u16).into(),
            F32 => f32::from_bits(self.bits as u32).into(),
            F64 => f64::from_bits(self.bits),
            _ => self.as_int() as f64,
        }
    }

    #[inline]
    pub fn convert(self, to: PrimType) -> Scalar {
        if self.ty.is_float() {
            Scalar::from_float(to, self.as_float())
        } else {
            Scalar::from_int(to, self.as_int())
        }
    }
}

/// `f16::from_f64` may round twice, through `f32`. Rounding to odd first makes that harmless.
fn nearest_half(value: f64) -> f16 {
    let single = value as f32;
    let exact = f64::from(single) == value || !single.is_finite();
    let overshot = u32::from(f64::from(single).abs() > value.abs());
    f16::from_f32(if exact { single } else { f32::from_bits((single.to_bits() - overshot) | 1) })
}

impl From<bool> for Scalar {
    #[inline]
    fn from(value: bool) -> Scalar {
        Scalar { ty: Bool, bits: value.into() }
    }
}

impl From<i64> for Scalar {
    #[inline]
    fn from(value: i64) -> Scalar {
        Scalar { ty: I64, bits: value as u64 }
    }
}

/// A Futhark literal that reads back as the same value.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (ty, float) = (self.ty, self.as_float());
        match ty {
            Unit => f.write_str("()"),
            Bool => write!(f, "{}", self.as_bool()),
            _ if ty.is_integer() => write!(f, "{}{ty}", self.as_int()),
            _ if float.is_nan() => write!(f, "{ty}.nan"),
            _ if float.is_infinite() => write!(f, "{}{ty}.inf", if float < 0.0 { "-" } else { "" }),
            F64 => write!(f, "{float:?}{ty}"),
            _ => write!(f, "{:?}{ty}", float as f32),
        }
    }
}

impl fmt::Debug for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
