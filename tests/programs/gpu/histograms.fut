-- Histograms by atomic operations, compare-and-swap and locks, in shared and in global memory.
-- ==
-- input { 0i64 10i64 } output { [true, true, true, true, true, true, true, true] }
-- input { 5i64 0i64 } output { [true, true, true, true, true, true, true, true] }
-- input { 7i64 600i64 } output { [true, true, true, true, true, true, true, true] }
-- compiled input { 9000i64 3000i64 } output { [true, true, true, true, true, true, true, true] }

def bin (bins: i64) (i: i64) = i * i % (bins / 8 + 5) * 8 % (bins + 2) - 1

def agrees 't (same: t -> t -> bool) (op: t -> t -> t) (ne: t) (f: i64 -> t) (bins: i64) (n: i64) =
  let wanted (b: i64) = loop total = ne for i < n do if bin bins i == b then op total (f i) else total
  let got = hist op ne bins (tabulate n (bin bins)) (tabulate n f)
  in all (\b -> b > 40 || same got[b] (wanted b)) (iota bins)

def larger 'a 'b (less: a -> a -> bool) (x: a, i: b) (y: a, j: b) = if less x y then (y, j) else (x, i)

def main (bins: i64) (n: i64) : []bool =
  [ agrees (==) (+) 0 i32.i64 bins n
  , agrees (==) (+) 0 f32.i64 bins n
  , agrees (==) i64.max 0 id bins n
  , agrees (==) (+) 0 u8.i64 bins n
  , agrees (==) (*) 1 (\i -> i16.i64 i | 1) bins n
  , agrees (==) (\(a, b) (c, d) -> (a + c, b || d)) (0, false) (\i -> (f64.i64 i, i == 3)) bins n
  , agrees (==) (larger (<)) (-1, 0) (\i -> (f32.i64 i, u8.i64 i)) bins n
  , agrees (==) (larger (<)) (-1, 0) (\i -> (i, f64.i64 i)) bins n
  ]
