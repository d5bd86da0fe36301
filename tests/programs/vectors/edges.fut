-- Clamps, wraps and edge tests are right at both ends, also where the ends overlap.
-- ==
-- input { 0i64 } output { [0i64, 0i64, 0i64, 0i64, 0i64] }
-- input { 1i64 } output { [3244i64, 4866i64, 7i64, 811i64, 1622i64] }
-- input { 2i64 } output { [7950i64, 21756i64, 21i64, 1839i64, 3461i64] }
-- input { 5i64 } output { [10892i64, 123324i64, 3035i64, 2279i64, 6335i64] }
-- input { 17i64 } output { [313116i64, 4745553i64, -3881i64, 76368i64, 81072i64] }
-- input { 20i64 } output { [307332i64, 7423743i64, 10260i64, 81297i64, 97517i64] }
-- input { 100i64 }
-- output { [10208687i64, 1003789632i64, -32198i64, 2562516i64, 2621384i64] }
-- input { 70001i64 }
-- output { [4939940829383i64, 345766170862060398i64, -2937610i64, 1234945063139i64, 1234945765443i64] }

def noise (i: i64) : i64 = (((i + 1) * 2654435761) >> 7) % 1009
def digest [n] (xs: [n]i64) : i64 = i64.sum (map2 (\i x -> (i + 1) * x) (iota n) xs)

def main (n: i64) =
  let xs = #[opaque] tabulate n noise
  let clamped i = xs[i64.max 0 (i - 2)] + 3 * xs[i64.min (n - 1) (i + 3)]
  let wrapped i = xs[(i - 1) % n] + 5 * xs[(i + 2) % n]
  let tested i = if i == 0 || i >= n - 2 then 7 else xs[i - 1] - xs[i + 2]
  let narrow i = xs[i32.min (i32.i64 n - 1) (i32.i64 i + 1)]
  let padded i = if i < 1 || i > n then 0 else xs[i - 1]
  in [ digest (tabulate n clamped)
     , digest (scan (+) 0 (tabulate n wrapped))
     , digest (#[opaque] tabulate n tested)
     , digest (#[opaque] tabulate n narrow)
     , digest (#[opaque] tabulate (n + 2) padded)
     ]
