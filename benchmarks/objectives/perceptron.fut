-- The cross-entropy of a three-layer perceptron: matrix products.

module workload = import "../workloads/mlp-gradient"

entry objective [n] [d] [h1] [h2] [c] (xs: [n][d]f32) (labels: [n]i32)
                                      (w1: [h1][d]f32) (b1: [h1]f32)
                                      (w2: [h2][h1]f32) (b2: [h2]f32)
                                      (w3: [c][h2]f32) (b3: [c]f32) =
  workload.loss xs labels { first = {weights = w1, biases = b1}
                          , second = {weights = w2, biases = b2}
                          , final = {weights = w3, biases = b3}
                          }

entry gradient = workload.main
