-- A tiled product is right where its sizes leave part of a tile, or none.
-- ==
-- input { 0i64 3i64 40i64 } output { [0i64, 0i64] }
-- input { 3i64 0i64 40i64 } output { [0i64, 7260i64] }
-- input { 1i64 5i64 33i64 } output { [574248473i64, -136637696901i64] }
-- input { 7i64 9i64 5i64 } output { [1360747658i64, 206834209229i64] }
-- input { 131i64 17i64 101i64 } output { [377593635199711i64, 56354885946775i64] }

def noise (i: i64) : i64 = (((i + 1) * 2654435761) >> 7) % 1009
def digest [n] (xs: [n]i64) : i64 = i64.sum (map2 (\i x -> (i + 1) * x) (iota n) xs)

def main (n: i64) (k: i64) (m: i64) =
  let a = #[opaque] tabulate_2d n k (\i j -> i32.i64 (noise (i * k + j)))
  let b = #[opaque] tabulate_2d m k (\i j -> i32.i64 (noise (i + j * m)))
  let times f = #[opaque] map (\x -> map (f x) b) a
  let dot x y = i32.sum (map2 (*) x y)
  let horner (x: [k]i32) (y: [k]i32) = loop h = 1 for j < k do h * y[j] + x[j]
  in [digest (map i64.i32 (flatten (times dot))), digest (map i64.i32 (flatten (times horner)))]
