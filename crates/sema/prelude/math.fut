-- | A module for each primitive type, and the module types that they share.

import "soacs"

-- | Conversions to `t`. Integers wrap around, and floats are truncated to integers.
module type from_prim = {
  type t
  val i8 : i8 -> t
  val i16 : i16 -> t
  val i32 : i32 -> t
  val i64 : i64 -> t
  val u8 : u8 -> t
  val u16 : u16 -> t
  val u32 : u32 -> t
  val u64 : u64 -> t
  val f16 : f16 -> t
  val f32 : f32 -> t
  val f64 : f64 -> t
  val bool : bool -> t
}

-- The operations that the compiler has for every number.
local module type primitive_numeric = {
  include from_prim
  val to_i64 : t -> i64
  val (+) : t -> t -> t
  val (-) : t -> t -> t
  val (*) : t -> t -> t
  val (/) : t -> t -> t
  val (%) : t -> t -> t
  val (**) : t -> t -> t
  val (==) : t -> t -> bool
  val (!=) : t -> t -> bool
  val (<) : t -> t -> bool
  val (<=) : t -> t -> bool
  val (>) : t -> t -> bool
  val (>=) : t -> t -> bool
  val min : t -> t -> t
  val max : t -> t -> t
  val neg : t -> t
  val abs : t -> t
  -- | -1, 0 or 1.
  val sgn : t -> t
}

-- | What integers and floats have in common.
module type numeric = {
  include primitive_numeric
  val lowest : t
  val highest : t
  val sum [n] : [n]t -> t
  val product [n] : [n]t -> t
  -- | `highest` if the array is empty.
  val minimum [n] : [n]t -> t
  -- | `lowest` if the array is empty.
  val maximum [n] : [n]t -> t
}

-- | Integers. `/` and `%` round down, and `//` and `%%` towards zero.
module type integral = {
  include numeric
  val (//) : t -> t -> t
  val (%%) : t -> t -> t
  val (&) : t -> t -> t
  val (|) : t -> t -> t
  val (^) : t -> t -> t
  val not : t -> t
  val (<<) : t -> t -> t
  val (>>) : t -> t -> t
  -- | Shifts zeroes in, whatever the sign.
  val (>>>) : t -> t -> t
  val num_bits : i32
  -- | Bit 0 is the least significant.
  val get_bit : i32 -> t -> i32
  val set_bit : i32 -> t -> i32 -> t
  -- | The number of ones.
  val popc : t -> i32
  -- | The number of leading zeroes.
  val clz : t -> i32
  -- | The number of trailing zeroes.
  val ctz : t -> i32
  -- | The upper half of the full product.
  val mul_hi : t -> t -> t
  -- | `mul_hi a b + c`.
  val mad_hi : t -> t -> t -> t
}

-- | Approximations of the real numbers. A name that ends in `pi` measures angles in half turns.
module type real = {
  include numeric
  val from_fraction : i64 -> i64 -> t
  val to_f64 : t -> f64
  val recip : t -> t
  val sqrt : t -> t
  val rsqrt : t -> t
  val cbrt : t -> t
  val exp : t -> t
  val log : t -> t
  val log2 : t -> t
  val log10 : t -> t
  val log1p : t -> t
  val sin : t -> t
  val cos : t -> t
  val tan : t -> t
  val asin : t -> t
  val acos : t -> t
  val atan : t -> t
  val sinpi : t -> t
  val cospi : t -> t
  val tanpi : t -> t
  val asinpi : t -> t
  val acospi : t -> t
  val atanpi : t -> t
  val sinh : t -> t
  val cosh : t -> t
  val tanh : t -> t
  val asinh : t -> t
  val acosh : t -> t
  val atanh : t -> t
  val atan2 : t -> t -> t
  val atan2pi : t -> t -> t
  val hypot : t -> t -> t
  val gamma : t -> t
  val lgamma : t -> t
  val erf : t -> t
  val erfc : t -> t
  val ceil : t -> t
  val floor : t -> t
  val trunc : t -> t
  -- | Ties go to the even neighbour.
  val round : t -> t
  -- | `lerp a b s` goes from `a` to `b` as `s` goes from 0 to 1.
  val lerp : t -> t -> t -> t
  -- | `a * b + c`, rounded once or twice.
  val mad : t -> t -> t -> t
  -- | `a * b + c`, rounded once.
  val fma : t -> t -> t -> t
  val isinf : t -> bool
  val isnan : t -> bool
  val inf : t
  val nan : t
  val pi : t
  val e : t
}

-- | IEEE 754 numbers, whose bits an `int_t` holds.
module type float = {
  include real
  type int_t
  val from_bits : int_t -> t
  val to_bits : t -> int_t
  val num_bits : i32
  val get_bit : i32 -> t -> i32
  val set_bit : i32 -> t -> i32 -> t
  -- | The distance from 1 to the next number above it.
  val epsilon : t
  -- | The neighbour of the first argument in the direction of the second.
  val nextafter : t -> t -> t
  -- | The number times two to the given power.
  val ldexp : t -> i32 -> t
  -- | The first argument with the sign of the second.
  val copysign : t -> t -> t
}

local module type primitive_bits = {
  include primitive_numeric
  val (&) : t -> t -> t
  val (|) : t -> t -> t
  val not : t -> t
  val (<<) : t -> t -> t
  val (>>>) : t -> t -> t
  val mul_hi : t -> t -> t
}

local module reductions (T: primitive_numeric) (Limits: {val lowest : T.t val highest : T.t}) = {
  open Limits
  def sum [n] (xs: [n]T.t) : T.t = reduce_comm (T.+) (T.i8 0) xs
  def product [n] (xs: [n]T.t) : T.t = reduce_comm (T.*) (T.i8 1) xs
  def minimum [n] (xs: [n]T.t) : T.t = reduce_comm T.min highest xs
  def maximum [n] (xs: [n]T.t) : T.t = reduce_comm T.max lowest xs
}

local module bit_operations (T: primitive_bits) = {
  def get_bit (bit: i32) (x: T.t) : i32 = intrinsics.i32.i64 T.(to_i64 (x >>> i32 bit & i8 1))
  def set_bit (bit: i32) (x: T.t) (value: i32) : T.t =
    T.(x & not (i8 1 << i32 bit) | i32 value << i32 bit)
  def mad_hi (a: T.t) (b: T.t) (c: T.t) : T.t = T.(mul_hi a b + c)
}

local module type primitive_real = {
  include primitive_numeric
  val asin : t -> t
  val acos : t -> t
  val atan : t -> t
  val atan2 : t -> t -> t
}

local module real_operations (T: primitive_real) = {
  def inf = T.f64 (intrinsics.f64.from_bits 0x7ff0_0000_0000_0000)
  def nan = T.f64 (intrinsics.f64.from_bits 0x7ff8_0000_0000_0000)
  def pi = T.f64 3.141592653589793
  def e = T.f64 2.718281828459045
  open reductions T {def lowest = T.neg inf def highest = inf}
  def from_fraction (numerator: i64) (denominator: i64) = T.(i64 numerator / i64 denominator)
  def recip (x: T.t) = T.(i8 1 / x)
  def asinpi (x: T.t) = T.(asin x / pi)
  def acospi (x: T.t) = T.(acos x / pi)
  def atanpi (x: T.t) = T.(atan x / pi)
  def atan2pi (y: T.t) (x: T.t) = T.(atan2 y x / pi)
  def lerp (a: T.t) (b: T.t) (s: T.t) = T.(a + (b - a) * s)
  def mad (a: T.t) (b: T.t) (c: T.t) = T.(a * b + c)
}

module bool : from_prim with t = bool = intrinsics.bool

module i8 : integral with t = i8 = {
  open intrinsics.i8
  open reductions intrinsics.i8 {def lowest = -128i8 def highest = 127i8}
  open bit_operations intrinsics.i8
  def num_bits = 8i32
}

module i16 : integral with t = i16 = {
  open intrinsics.i16
  open reductions intrinsics.i16 {def lowest = -32768i16 def highest = 32767i16}
  open bit_operations intrinsics.i16
  def num_bits = 16i32
}

module i32 : integral with t = i32 = {
  open intrinsics.i32
  open reductions intrinsics.i32 {def lowest = -0x8000_0000i32 def highest = 0x7fff_ffffi32}
  open bit_operations intrinsics.i32
  def num_bits = 32i32
}

module i64 : integral with t = i64 = {
  open intrinsics.i64
  open reductions intrinsics.i64
    {def lowest = -0x8000_0000_0000_0000i64 def highest = 0x7fff_ffff_ffff_ffffi64}
  open bit_operations intrinsics.i64
  def num_bits = 64i32
}

module u8 : integral with t = u8 = {
  open intrinsics.u8
  open reductions intrinsics.u8 {def lowest = 0u8 def highest = 255u8}
  open bit_operations intrinsics.u8
  def num_bits = 8i32
}

module u16 : integral with t = u16 = {
  open intrinsics.u16
  open reductions intrinsics.u16 {def lowest = 0u16 def highest = 65535u16}
  open bit_operations intrinsics.u16
  def num_bits = 16i32
}

module u32 : integral with t = u32 = {
  open intrinsics.u32
  open reductions intrinsics.u32 {def lowest = 0u32 def highest = 0xffff_ffffu32}
  open bit_operations intrinsics.u32
  def num_bits = 32i32
}

module u64 : integral with t = u64 = {
  open intrinsics.u64
  open reductions intrinsics.u64 {def lowest = 0u64 def highest = 0xffff_ffff_ffff_ffffu64}
  open bit_operations intrinsics.u64
  def num_bits = 64i32
}

module f16 : float with t = f16 with int_t = u16 = {
  local module bits = u16
  open intrinsics.f16
  open real_operations intrinsics.f16
  def num_bits = 16i32
  def get_bit (bit: i32) (x: t) = bits.get_bit bit (to_bits x)
  def set_bit (bit: i32) (x: t) (value: i32) = from_bits (bits.set_bit bit (to_bits x) value)
  def epsilon = 0x1.0p-10f16
}

module f32 : float with t = f32 with int_t = u32 = {
  local module bits = u32
  open intrinsics.f32
  open real_operations intrinsics.f32
  def num_bits = 32i32
  def get_bit (bit: i32) (x: t) = bits.get_bit bit (to_bits x)
  def set_bit (bit: i32) (x: t) (value: i32) = from_bits (bits.set_bit bit (to_bits x) value)
  def epsilon = 0x1.0p-23f32
}

module f64 : float with t = f64 with int_t = u64 = {
  local module bits = u64
  open intrinsics.f64
  open real_operations intrinsics.f64
  def num_bits = 64i32
  def get_bit (bit: i32) (x: t) = bits.get_bit bit (to_bits x)
  def set_bit (bit: i32) (x: t) (value: i32) = from_bits (bits.set_bit bit (to_bits x) value)
  def epsilon = 0x1.0p-52f64
}
