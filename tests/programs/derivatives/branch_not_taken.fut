-- The derivative of a branch that is not taken may be infinite, and must leave no trace.
-- ==
-- input { [0.0, 2.0] } output { [0.0, -0.25] [0.0, -0.25] }

def inverse (x: f64) = if x == 0 then 0 else 1 / x

def main (xs: []f64) = (vjp (f64.sum <-< map inverse) xs 1, map (\x -> jvp inverse x 1) xs)
