-- Equality looks through records and arrays, and a NaN equals nothing.
-- ==
-- input { [[1f32, 2f32]] [[1f32, 2f32]] } output { true true }
-- input { [[1f32, 2f32]] [[1f32, 3f32]] } output { false false }
-- input { [[f32.nan]] [[f32.nan]] } output { false false }
-- input { empty([0][2]f32) empty([0][2]f32) } output { true true }

def main [n] [m] (xs: [n][m]f32) (ys: [n][m]f32) = (xs == ys, {a = zip xs ys, b = ()} == {a = zip ys xs, b = ()})
