-- The final state of a recurrent network: a loop around a matrix times a vector.

def final [t] [h] (inputs: [t][h]f32) (weights: [h][h]f32) : f32 =
  let state =
    loop state = replicate h 0 for input in inputs do
      map2 (\row x -> f32.tanh (x + f32.sum (map2 (*) row state))) weights input
  in f32.sum state

entry objective inputs weights = final inputs weights

entry gradient inputs weights = vjp2 (final inputs) weights 1
