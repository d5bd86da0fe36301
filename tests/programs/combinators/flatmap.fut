-- `flatmap` joins rows of any length, and says where each begins.
-- ==
-- input { [2i64, 0i64, 1i64] }
-- output { [2i64, 0i64, 1i64] [true, false, true] [0i64, 2i64, 2i64] [0i64, 1i64, 0i64] [4i64, 0i64, 2i64] }
-- input { empty([0]i64) }
-- output { empty([0]i64) empty([0]bool) empty([0]i64) empty([0]i64) empty([0]i64) }

def main (lengths: []i64) = flatmap (\n -> (iota n, 2 * n)) lengths
