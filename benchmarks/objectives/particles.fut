-- The softened potential energy of particles, whose gradient is the forces: all pairs.

def energy [n] (xs: [n]f32, ys: [n]f32, zs: [n]f32) : f32 =
  let particles = zip3 xs ys zs
  let pair (x, y, z) (u, v, w) = 1 / f32.sqrt ((x - u) ** 2 + (y - v) ** 2 + (z - w) ** 2 + 0.01)
  in f32.sum (map (\particle -> f32.sum (map (pair particle) particles)) particles)

entry objective xs ys zs = energy (xs, ys, zs)

entry gradient xs ys zs =
  let (value, (by_x, by_y, by_z)) = vjp2 energy (xs, ys, zs) 1
  in (value, by_x, by_y, by_z)
