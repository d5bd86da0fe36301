-- | What every file can use without importing it.

open import "soacs"
open import "array"
open import "math"
open import "functional"
open import "ad"

-- | An `i32` as an `f32`.
def r32 (x: i32) : f32 = intrinsics.f32.i32 x

-- | An `f32` truncated to an `i32`.
def t32 (x: f32) : i32 = intrinsics.i32.f32 x

-- | An `i32` as an `f64`.
def r64 (x: i32) : f64 = intrinsics.f64.i32 x

-- | An `f64` truncated to an `i32`.
def t64 (x: f64) : i32 = intrinsics.i32.f64 x

-- | `!`, as a function that can be passed.
def not (x: bool) : bool = !x

-- | The value itself, hidden from the optimiser.
def opaque 't (x: t) : t = #[opaque] x

-- | The value itself, which is also printed.
def trace 't (x: t) : t = #[trace(trace)] x

-- | The value itself, at a place where a debugger may stop.
def break 't (x: t) : t = #[break] x
