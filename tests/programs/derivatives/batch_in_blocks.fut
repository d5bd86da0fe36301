-- The sums over a batch are taken a block of rows at a time: with none, one, and several blocks.
-- ==
-- input { 0i64 3i64 2i64 } output { [0.0, 0.0, 0.0, 0.0] }
-- input { 5i64 3i64 2i64 } output { [23570.1836061, 87263.0234375, 28361.8125, 188.0253906] }
-- compiled input { 300i64 400i64 3i64 } output { [272796595.5848693, 1393986549.140625, 579030358.359375, 13980048.3984375] }

def whole (i: i64) (j: i64) = f64.i64 ((7 * i + 3 * j + i * j) % 5 - 2)

def loss [n] [k] [d] (points: [n][d]f64) (means: [k][d]f64, scales: [k][d]f64, biases: [k]f64) =
  let score point mean scale bias =
    bias + f64.sum (map3 (\x m s -> (s * (x - m)) ** 2) point mean scale)
  let spread scores = let top = f64.maximum scores in f64.sum (map (\x -> (top - x) ** 2) scores)
  in f64.sum (map (\point -> spread (map3 (score point) means scales biases)) points)

def checksum xs = f64.sum (map2 (\i x -> f64.i64 (1 + i % 7) * x) (indices xs) xs)

def main (n: i64) (k: i64) (d: i64) =
  let points = #[opaque] tabulate_2d n d whole
  let model =
    ( tabulate_2d k d (\i j -> whole (i + 1) j)
    , tabulate_2d k d (\i j -> whole i (j + 2))
    , tabulate k (\i -> f64.i64 i / 1024)
    )
  let (value, (means, scales, biases)) = vjp2 (loss points) (#[opaque] model) 1
  in [value, checksum (flatten means), checksum (flatten scales), checksum biases]
