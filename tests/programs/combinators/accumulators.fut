-- An accumulator passes through branches, loops and calls, and skips an index out of range.
-- ==
-- input { [2i64, 0i64, 5i64] } output { [2, 2, 1] }

type~ totals [n] = intrinsics.acc ([n]i32)

#[noinline]
def count [n] (totals: *totals [n]) (i: i64) : *totals [n] = intrinsics.acc_write totals i 1

def count_below [n] (totals: *totals [n]) (limit: i64) : *totals [n] =
  if limit == 0 then totals else loop totals for i < limit do count totals i

def main (limits: []i64) = intrinsics.hist_stream (replicate 3 0) (+) 0 count_below limits
