-- Scans carry their totals across tiles, and start afresh with each segment.
-- ==
-- input { 0i64 5i64 } output { true }
-- input { 3i64 0i64 } output { true }
-- input { 700i64 1i64 } output { true }
-- input { 90i64 37i64 } output { true }
-- compiled input { 3i64 9001i64 } output { true }

def sample (i: i64) (j: i64) : (u32, u8) = (u32.i64 (2 * (i + j) + 1), u8.i64 (i * 31 + j * j))

def compose (a: u32, b: u8) (c: u32, d: u8) = (a * c, b * u8.u32 c + d)

def is_scan [n] (i: i64) (scanned: [n](u32, u8)) : bool =
  all (\j -> scanned[j] == compose (if j == 0 then (1, 0) else scanned[j - 1]) (sample i j)) (iota n)

def main (m: i64) (n: i64) : bool =
  let rows = opaque (tabulate m (\i -> scan compose (1, 0) (tabulate n (sample i))))
  let kept = tabulate m (\i -> length (filter (\j -> j % 3 == 0) (iota n)) + i)
  in is_scan 7 (opaque (scan compose (1, 0) (tabulate (m * n) (sample 7))))
     && and (map2 is_scan (iota m) rows)
     && all (\i -> kept[i] == (n + 2) / 3 + i) (iota m)
     && length (opaque (filter (\j -> j % 3 == 0) (iota (m * n)))) == (m * n + 2) / 3
