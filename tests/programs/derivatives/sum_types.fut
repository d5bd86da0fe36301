-- The derivative of a sum has the constructor of its value.
-- ==
-- compiled input { 2.0 3.0 } output { [3.0, 2.0] [4.0, 1.0] }

type shape = #circle f64 | #box f64 f64

def area (shape: shape) = match shape case #circle r -> 3 * r * r case #box w h -> w * h

def sides (shape: shape) = match shape case #circle r -> [r, -1] case #box w h -> [w, h]

def main (w: f64) (h: f64) =
  (sides (vjp area (#box w h) 1), sides (jvp (\w -> #box (w * w) w) w 1))
