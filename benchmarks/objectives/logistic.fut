-- The loss of a logistic regression: a matrix times a vector.

def loss [n] [d] (xs: [n][d]f32) (ys: [n]f32) (weights: [d]f32) : f32 =
  let margins = map2 (\x y -> y * f32.sum (map2 (*) x weights)) xs ys
  in f32.sum (map (\margin -> f32.log (1 + f32.exp (-margin))) margins)

entry objective xs ys weights = loss xs ys weights

entry gradient xs ys weights = vjp2 (loss xs ys) weights 1
