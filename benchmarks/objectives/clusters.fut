-- The cost of a k-means clustering: a minimum, of whose candidates only one has an adjoint.

def distance [d] (a: [d]f32) (b: [d]f32) : f32 = f32.sum (map2 (\x y -> (x - y) * (x - y)) a b)

def cost [n] [k] [d] (points: [n][d]f32) (centres: [k][d]f32) : f32 =
  f32.sum (map (\point -> f32.minimum (map (distance point) centres)) points)

entry objective points centres = cost points centres

entry gradient points centres = vjp2 (cost points) centres 1
