-- | Random numbers that are functions of a key, so that no state is passed from one to the next.
--
-- A key always gives the same number: draw from it once, or derive new keys from it. The generator
-- is SplitMix64, which is not fit for secrets.

import "sort"

module random : {
  type key

  -- | The key of a seed.
  val seed : i64 -> key
  -- | The key's child of this number, which must not be negative.
  val child : key -> i64 -> key
  -- | The key's first `n` children.
  val split : (n: i64) -> key -> *[n]key

  -- | 64 random bits.
  val bits : key -> u64
  -- | From 0 to below the bound, which must be positive.
  val below : i64 -> key -> i64
  -- | From 0 to below 1.
  val uniform_f32 : key -> f32
  val uniform_f64 : key -> f64
  -- | With mean 0 and standard deviation 1.
  val normal_f32 : key -> f32
  val normal_f64 : key -> f64
  -- | The elements in a random order.
  val shuffle [n] 't : key -> [n]t -> *[n]t
} = {
  type key = u64

  def child (key: key) (number: i64) : key =
    let z = key + u64.i64 (number + 1) * 0x9e37_79b9_7f4a_7c15
    let z = (z ^ (z >> 30)) * 0xbf58_476d_1ce4_e5b9
    let z = (z ^ (z >> 27)) * 0x94d0_49bb_1331_11eb
    in z ^ (z >> 31)

  def seed (number: i64) : key = child (u64.i64 number) 0
  def split (n: i64) (key: key) : *[n]key = tabulate n (child key)
  def bits (key: key) : u64 = key

  def below (bound: i64) (key: key) : i64 =
    i64.u64 (u64.mul_hi key (u64.i64 (assert (bound > 0) bound)))

  def uniform_f32 (key: key) : f32 = f32.i32 (i32.u64 (key >> 40)) * 0x1.0p-24
  def uniform_f64 (key: key) : f64 = f64.i64 (i64.u64 (key >> 11)) * 0x1.0p-53

  -- Box and Muller's transform. The radius takes 31 bits, and is never that of 0.
  def normal_f32 (key: key) : f32 =
    let share = (f32.i32 (i32.u64 (key >> 33)) + 0.5) * 0x1.0p-31
    in f32.sqrt (-2 * f32.log share) * f32.cos (2 * f32.pi * uniform_f32 (key << 40))

  -- The angle comes from a child that callers do not use.
  def normal_f64 (key: key) : f64 =
    let turns = uniform_f64 (child key (-2))
    in f64.sqrt (-2 * f64.log (1 - uniform_f64 key)) * f64.cos (2 * f64.pi * turns)

  def shuffle [n] 't (key: key) (xs: [n]t) : *[n]t =
    map (\i -> #[unsafe] xs[i]) (argsort (<=) (split n key))
}
