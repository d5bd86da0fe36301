-- Fits the decay `height * exp (-rate * time)` to measurements, by gradient descent.
--
--   kenaz run examples/fit.fut 2000 '[0, 1, 2, 3, 4]' '[5.0, 3.03, 1.84, 1.12, 0.68]'
--
-- ==
-- input { 2000 [0.0, 1.0, 2.0, 3.0, 4.0] [5.0, 3.03, 1.84, 1.12, 0.68] } output { 4.998 0.4994 }

type model = {height: f64, rate: f64}

def misfit [n] (times: [n]f64) (values: [n]f64) ({height, rate}: model) : f64 =
  let errors = map2 (\time value -> height * f64.exp (-rate * time) - value) times values
  in f64.sum (map (** 2) errors) / f64.i64 n

def main [n] (steps: i32) (times: [n]f64) (values: [n]f64) : (f64, f64) =
  let descend (model: model) =
    let slope = vjp (misfit times values) model 1
    in {height = model.height - 0.05 * slope.height, rate = model.rate - 0.05 * slope.rate}
  let {height, rate} = iterate steps descend {height = 1, rate = 1}
  in (height, rate)
