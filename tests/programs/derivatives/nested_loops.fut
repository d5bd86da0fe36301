-- An inner loop's states are kept if they are few, and otherwise computed again.
-- ==
-- input { 0 3 [0.5, 0.25] } output { [0.0, 0.0] }
-- input { 3 0 [0.5, 0.25] } output { [3.125, 3.125] }
-- input { 3 -1 [0.5, 0.25] } output { [3.125, 3.125] }
-- input { 4 5 [0.5, 0.25] } output { [4.2451110, 4.4825896] }
-- input { 3 340 [0.5, 0.25] } output { [3.0990517, 2.7574191] }
-- input { 3 341 [0.5, 0.25] } output { [3.1022594, 2.7577523] }

def swing (outer: i32) (inner: i32) (k: f64) =
  let (_, _, total) =
    loop (x, v, total) = (k, 0, 0) for i < outer do
      let (x, v) = loop (x, v) for j < inner do (x + v / 64, v - k * x * x * x / f64.i32 (64 + j))
      in (x, v + f64.i32 i / 8, total + x * v + k)
  in total

def main (outer: i32) (inner: i32) (ks: []f64) = map (\k -> vjp (swing outer inner) k 1) ks
