-- The log-likelihood of a mixture of Gaussians with diagonal covariances.

def log_sum_exp [k] (xs: [k]f32) : f32 =
  let top = f32.maximum xs
  in top + f32.log (f32.sum (map (\x -> f32.exp (x - top)) xs))

def likelihood [n] [k] [d] (points: [n][d]f32) (means: [k][d]f32, scales: [k][d]f32) : f32 =
  let norms = map (\scale -> f32.sum (map f32.log scale)) scales
  let density point mean scale norm =
    norm - 0.5 * f32.sum (map3 (\x m s -> (s * (x - m)) ** 2) point mean scale)
  in f32.sum (map (\point -> log_sum_exp (map3 (density point) means scales norms)) points)

entry objective points means scales = likelihood points (means, scales)

entry gradient points means scales =
  let (value, (by_means, by_scales)) = vjp2 (likelihood points) (means, scales) 1
  in (value, by_means, by_scales)
