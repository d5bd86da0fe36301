-- | Scans and reductions within the segments of a flat array.
--
-- Segments are given by their `lengths`, which may be zero, and must add up to the array's length.
-- As for `scan` and `reduce`, `op` must be associative and `ne` neutral for it.

-- Where each segment ends, and where the last one does.
local def ends_of [k] (lengths: [k]i64) : ([k]i64, i64) =
  let ends = scan (+) 0 lengths
  in (ends, assert (all (>= 0) lengths) (if k == 0 then 0 else ends[k - 1]))

-- An empty segment starts nowhere.
local def start_of (length: i64) (end: i64) : i64 = if length > 0 then end - length else -1

-- | For each element, the number of its segment.
def segment_ids [k] (lengths: [k]i64) : *[]i64 =
  let (ends, total) = ends_of lengths
  in scan i64.max 0 (spread total 0 (map2 start_of lengths ends) (iota k))

-- | The lengths of the runs of neighbours that are equal by `eq`.
def run_lengths [n] 't (eq: t -> t -> bool) (xs: [n]t) : *[]i64 =
  let ends = filter (\end -> end == n || !(eq xs[end - 1] xs[end])) (map (+ 1) (iota n))
  in map (\i -> ends[i] - if i == 0 then 0 else ends[i - 1]) (indices ends)

-- | As `scan`, starting afresh in each segment.
def segmented_scan [k] [n] 't (op: t -> t -> t) (ne: t) (lengths: [k]i64) (xs: [n]t) : *[n]t =
  let (ends, total) = ends_of lengths
  let starts = map2 start_of lengths (assert (total == n) ends)
  let combine (started, x) (restarts, y) = (started || restarts, if restarts then y else op x y)
  in map (.1) (scan combine (false, ne) (zip (spread n false starts (rep true)) xs))

-- | The reduction of each segment. That of an empty one is `ne`.
def segmented_reduce [k] [n] 't (op: t -> t -> t) (ne: t) (lengths: [k]i64) (xs: [n]t) : *[k]t =
  let scanned = segmented_scan op ne lengths xs
  in map2 (\length end -> if length == 0 then ne else scanned[end - 1]) lengths (scan (+) 0 lengths)
