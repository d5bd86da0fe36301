import "counter"

entry scalars (a: i8) (b: i16) (c: i32) (d: i64) (e: u8) (f: u16) (g: u32) (h: u64)
              (i: f16) (j: f32) (k: f64) (l: bool) =
  (a, b, c, d, e, f, g, h, i, j, k, l)

entry arrays (a: []i8) (b: []i16) (c: []i32) (d: []i64) (e: []u8) (f: []u16) (g: []u32) (h: []u64)
             (i: []f16) (j: []f32) (k: []f64) (l: []bool) =
  (a, b, c, d, e, f, g, h, i, j, k, l)

-- | Multiplies a matrix by a number.
entry scale (factor: f32) (matrix: [][]f32) = map (map (* factor)) matrix

entry total (xs: []i64) = i64.sum xs
entry dot [n] (xs: [n]i64) (ys: [n]i64) = i64.sum (map2 (*) xs ys)
entry pick (xs: []i32) (i: i64) = xs[i]
entry zero_first (xs: *[]i32) = xs with [0] = 0
entry nothing () = ()
entry odd' (lambda: i32) (x': i32) (_: i32) = lambda - x'
entry spin (steps: i64) = loop x = 1u32 for _i < steps do (x ^ (x >> 3)) * 69069 + 1

type point = {x: f32, y: f32}
type shape [n] = #circle f32 | #path ([n]i32) bool | #signed i32 | #unsigned u32 | #void

entry mirror (point: point) : point = {x = point.y, y = point.x}
entry mirror_all (points: []point) : []point = map mirror points
entry swap (pair: (i32, ([]u8, bool))) = (pair.1, pair.0)
entry swap_all (pairs: [](i32, bool)) = map (\(a, b) -> (b, a)) pairs
entry same_shape [n] (shape: shape [n]) : shape [n] = shape
entry same_shapes [n] (shapes: [](shape [n])) : [](shape [n]) = shapes
type option 't = #none | #some t
entry or_zero (option: option ([2]i32)) = match option case #some xs -> xs case #none -> [0, 0]
entry same_options [n] (_: [n]i32) (options: [](option (option ([n]i32)))) = options
entry units (n: i64) (given: []()) = (replicate n (), length given)

entry start (n: i64) = counter.start n
entry count [n] (i: i64) (state: counter.t [n]) : counter.t [n] = counter.count i state
entry counts [n] (state: counter.t [n]) = counter.counts state
