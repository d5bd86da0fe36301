//! The one table of primitive operations.
//!
//! An operation is applied *at* a type, that of its operands. The prelude reaches it as
//! `intrinsics.TYPE.NAME`, and generated code as `kz_NAME_TYPE`.

use crate::PrimType;

/// The types that an operation can be applied at.
#[derive(Clone, Copy)]
enum Domain {
    Any,
    Ordered,
    Numeric,
    Bits,
    Integer,
    Float,
}

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident $name:literal $arity:literal $domain:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum PrimOp {
            $($(#[$doc])* $op,)*
            /// To the given type, as [`Scalar::convert`](crate::Scalar::convert) does it. A finite
            /// float that the integer type cannot hold gives an unspecified value.
            Convert(PrimType),
        }

        impl PrimOp {
            /// Every operation, with one conversion to each named type.
            pub fn all() -> impl Iterator<Item = PrimOp> {
                [$(PrimOp::$op),*].into_iter().chain(PrimType::NAMED.map(PrimOp::Convert))
            }

            fn row(self) -> (&'static str, usize, Domain) {
                match self {
                    $(PrimOp::$op => ($name, $arity, Domain::$domain),)*
                    PrimOp::Convert(to) => (to.name(), 1, Domain::Ordered),
                }
            }
        }
    };
}

operations! {
    Eq "eq" 2 Any,
    Ne "ne" 2 Any,
    /// `if a then b else c`, with both sides evaluated.
    Select "select" 3 Any,
    Lt "lt" 2 Ordered,
    Le "le" 2 Ordered,
    Add "add" 2 Numeric,
    Sub "sub" 2 Numeric,
    Mul "mul" 2 Numeric,
    /// On integers, rounds down. The lowest value over -1 wraps.
    Div "div" 2 Numeric,
    /// Takes the sign of the divisor, for floats too.
    Mod "mod" 2 Numeric,
    Pow "pow" 2 Numeric,
    /// On floats, `Min` and `Max` skip a NaN.
    Min "min" 2 Numeric,
    Max "max" 2 Numeric,
    Neg "neg" 1 Numeric,
    Abs "abs" 1 Numeric,
    Sgn "sgn" 1 Numeric,
    And "and" 2 Bits,
    Or "or" 2 Bits,
    Xor "xor" 2 Bits,
    Not "not" 1 Bits,
    /// Rounds towards zero.
    Quot "quot" 2 Integer,
    Rem "rem" 2 Integer,
    /// A count outside the width shifts every bit out, in all three shifts.
    Shl "shl" 2 Integer,
    /// Arithmetic on signed types, logical on unsigned ones.
    Shr "shr" 2 Integer,
    Lshr "lshr" 2 Integer,
    MulHi "mul_hi" 2 Integer,
    Popc "popc" 1 Integer,
    Clz "clz" 1 Integer,
    Ctz "ctz" 1 Integer,
    Sqrt "sqrt" 1 Float,
    Rsqrt "rsqrt" 1 Float,
    Cbrt "cbrt" 1 Float,
    Exp "exp" 1 Float,
    Log "log" 1 Float,
    Log2 "log2" 1 Float,
    Log10 "log10" 1 Float,
    Log1p "log1p" 1 Float,
    Sin "sin" 1 Float,
    Cos "cos" 1 Float,
    Tan "tan" 1 Float,
    Sinpi "sinpi" 1 Float,
    Cospi "cospi" 1 Float,
    Tanpi "tanpi" 1 Float,
    Asin "asin" 1 Float,
    Acos "acos" 1 Float,
    Atan "atan" 1 Float,
    Sinh "sinh" 1 Float,
    Cosh "cosh" 1 Float,
    Tanh "tanh" 1 Float,
    Asinh "asinh" 1 Float,
    Acosh "acosh" 1 Float,
    Atanh "atanh" 1 Float,
    Gamma "gamma" 1 Float,
    Lgamma "lgamma" 1 Float,
    Erf "erf" 1 Float,
    Erfc "erfc" 1 Float,
    Ceil "ceil" 1 Float,
    Floor "floor" 1 Float,
    Trunc "trunc" 1 Float,
    /// Ties go to the even neighbour.
    Round "round" 1 Float,
    Isnan "isnan" 1 Float,
    Isinf "isinf" 1 Float,
    ToBits "to_bits" 1 Float,
    /// Its type is the float that it returns.
    FromBits "from_bits" 1 Float,
    Atan2 "atan2" 2 Float,
    Hypot "hypot" 2 Float,
    Nextafter "nextafter" 2 Float,
    Copysign "copysign" 2 Float,
    /// The exponent is an `i32`.
    Ldexp "ldexp" 2 Float,
    Fma "fma" 3 Float,
}

impl PrimOp {
    /// A conversion is named after its target, so `f32_i64` makes an `f32` of an `i64`.
    pub fn name(self) -> &'static str {
        self.row().0
    }

    pub fn arity(self) -> usize {
        self.row().1
    }

    pub fn applies_at(self, ty: PrimType) -> bool {
        match self.row().2 {
            Domain::Any => true,
            Domain::Ordered => ty != PrimType::Unit,
            Domain::Numeric => ty.is_numeric(),
            Domain::Bits => ty.is_integer() || ty == PrimType::Bool,
            Domain::Integer => ty.is_integer(),
            Domain::Float => ty.is_float(),
        }
    }

    pub fn operand_type(self, ty: PrimType, position: usize) -> PrimType {
        match (self, position) {
            (PrimOp::Select, 0) => PrimType::Bool,
            (PrimOp::Ldexp, 1) => PrimType::I32,
            (PrimOp::FromBits, _) => ty.unsigned(),
            _ => ty,
        }
    }

    pub fn result_type(self, ty: PrimType) -> PrimType {
        use PrimOp::*;
        match self {
            Eq | Ne | Lt | Le | Isnan | Isinf => PrimType::Bool,
            Popc | Clz | Ctz => PrimType::I32,
            ToBits => ty.unsigned(),
            Convert(to) => to,
            _ => ty,
        }
    }

    pub fn is_commutative(self) -> bool {
        use PrimOp::*;
        matches!(self, Eq | Ne | Add | Mul | Min | Max | And | Or | Xor | MulHi)
    }

    /// Whether it divides integers, and so must not be given a zero divisor.
    pub fn divides_integers(self, ty: PrimType) -> bool {
        use PrimOp::*;
        matches!(self, Div | Mod | Quot | Rem) && ty.is_integer()
    }
}
