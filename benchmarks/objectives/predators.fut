-- The misfits of many predator-prey models: nested loops of scalars, in a map.

module workload = import "../workloads/ode-gradient"

entry objective [n] [t] (substeps: i32) (dt: f64)
                        (guesses: [n][4]f64) (starts: [n][2]f64) (observations: [n][t]f64) =
  let misfit (guess: [4]f64) (start: [2]f64) (observed: [t]f64) =
    let rates = {birth = guess[0], predation = guess[1], growth = guess[2], death = guess[3]}
    in workload.misfit substeps dt {prey = start[0], predators = start[1]} observed rates
  in map3 misfit guesses starts observations

entry gradient = workload.main
