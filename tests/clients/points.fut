type point = {x: f32, y: f32}

entry norms (xs: []f32) (ys: []f32) = map2 (\x y -> f32.sqrt (x * x + y * y)) xs ys

entry extremes (xs: []f32) = (f32.minimum xs, f32.maximum xs)

entry centre (xs: []f32) (ys: []f32) : point =
  let mean values = f32.sum values / f32.i64 (length values)
  in {x = mean xs, y = mean ys}

entry across (p: point) = p.x

entry element (xs: []f32) (i: i64) = xs[i]
