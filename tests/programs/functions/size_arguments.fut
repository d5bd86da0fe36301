-- Sizes reach a function that is not inlined even where no argument shows them.
-- ==
-- entry: factors
-- input { 2i64 3i64 } output { 2i64 3i64 }
-- input { 0i64 3i64 } output { 0i64 3i64 }

-- ==
-- entry: no_rows
-- input { 4i64 } output { empty([0][4]i64) }

#[noinline]
def split [n] [m] (_: [n * m]i64) = (n, m)

#[noinline]
def nothing 't (_: t) : [0]t = []

entry factors (n: i64) (m: i64) = split (iota (n * m))

entry no_rows (n: i64) = nothing (iota n)
