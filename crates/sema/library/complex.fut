-- | Complex numbers, as records `{re, im}`.

-- | Complex numbers whose parts are of the type `R.t`.
module complex (R: float) = {
  type t = {re: R.t, im: R.t}

  def from_real (x: R.t) : t = {re = x, im = R.i32 0}
  def from_polar (radius: R.t) (angle: R.t) : t =
    R.({re = radius * cos angle, im = radius * sin angle})

  def zero : t = from_real (R.i32 0)
  def one : t = from_real (R.i32 1)
  def i : t = {re = R.i32 0, im = R.i32 1}

  -- | The distance from zero.
  def abs (z: t) : R.t = R.hypot z.re z.im
  -- | The angle, from -pi to pi.
  def arg (z: t) : R.t = R.atan2 z.im z.re

  def neg (z: t) : t = {re = R.neg z.re, im = R.neg z.im}
  def conj (z: t) : t = {re = z.re, im = R.neg z.im}
  def scale (factor: R.t) (z: t) : t = R.({re = factor * z.re, im = factor * z.im})

  def exp (z: t) : t = from_polar (R.exp z.re) z.im
  -- | The logarithm whose imaginary part is `arg z`.
  def log (z: t) : t = {re = R.log (abs z), im = arg z}

  -- | The root whose real part is not negative.
  def sqrt (z: t) : t =
    let radius = abs z
    -- The smaller part comes from the larger, since its own formula would cancel.
    let large = R.(sqrt (f64 0.5 * radius + f64 0.5 * abs z.re))
    let small = R.(if large == i32 0 then large else abs z.im / (large + large))
    in if R.(z.re >= i32 0)
       then {re = large, im = R.copysign small z.im}
       else {re = small, im = R.copysign large z.im}

  def (+) (a: t) (b: t) : t = R.({re = a.re + b.re, im = a.im + b.im})
  def (-) (a: t) (b: t) : t = R.({re = a.re - b.re, im = a.im - b.im})
  def (*) (a: t) (b: t) : t = R.({re = a.re * b.re - a.im * b.im, im = a.re * b.im + a.im * b.re})

  -- | The divisor is scaled first, so that its square cannot overflow.
  def (/) (a: t) (b: t) : t =
    let size = R.(max (abs b.re) (abs b.im))
    let scaled = R.({re = b.re / size, im = b.im / size})
    let square = R.(scaled.re * scaled.re + scaled.im * scaled.im)
    let result = a * conj (scale (R.recip square) scaled)
    in R.({re = result.re / size, im = result.im / size})

  def sum [n] (zs: [n]t) : t = reduce_comm (+) zero zs
}

-- | Complex numbers of two `f32`.
module c32 = complex f32

-- | Complex numbers of two `f64`.
module c64 = complex f64
