-- Reductions keep their order, whether a segment gets one thread, a team, a block or many blocks.
-- ==
-- input { 0i64 5i64 } output { true }
-- input { 3i64 0i64 } output { true }
-- input { 700i64 1i64 } output { true }
-- input { 300i64 37i64 } output { true }
-- input { 5i64 1100i64 } output { true }
-- compiled input { 1i64 70001i64 } output { true }
-- compiled input { 3i64 30011i64 } output { true }

def sample (i: i64) (j: i64) : (u32, u32) = (u32.i64 (2 * (i + j) + 1), u32.i64 (i * 31 + j * j))

-- Composition of affine functions, which does not commute.
def compose (a: u32, b: u32) (c: u32, d: u32) = (a * c, b * c + d)

def in_order 't (op: t -> t -> t) (ne: t) (f: i64 -> t) (n: i64) =
  loop total = ne for j < n do op total (f j)

def main (m: i64) (n: i64) : bool =
  let composed = opaque (tabulate m (\i -> reduce compose (1, 0) (tabulate n (sample i))))
  let summed = opaque (tabulate m (\i -> u32.sum (tabulate n (sample i >-> (.1)))))
  let whole = reduce compose (1, 0) (tabulate n (sample 7))
  in whole == in_order compose (1, 0) (sample 7) n
     && all (\i -> composed[i] == in_order compose (1, 0) (sample i) n) (iota m)
     && all (\i -> summed[i] == in_order (+) 0 (sample i >-> (.1)) n) (iota m)
