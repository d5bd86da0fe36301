-- The prelude's modules are checked when they are first used, so this uses them all.

module takes_integral (_M: integral) = {}
module takes_float (_M: float) = {}
module a = takes_integral i8
module b = takes_integral i16
module c = takes_integral i32
module d = takes_integral i64
module e = takes_integral u8
module f = takes_integral u16
module g = takes_integral u32
module h = takes_integral u64
module i = takes_float f16
module j = takes_float f32
module k = takes_float f64
module l : from_prim = bool
