-- Trains a network with one hidden layer to tell the points inside a circle from those outside it.
-- The arguments are the numbers of points, hidden units and steps. The result is the share of new
-- points that it then gets right.
--
--   kenaz run examples/network.fut 2000 16 1000
--
-- ==
-- entry: learns
-- input { 40i64 4i64 0 } output { false }
-- compiled input { 500i64 8i64 500 } output { true }

type network [h] = {weights: [h][2]f32, biases: [h]f32, outputs: [h]f32, offset: f32}

-- A number between -1 and 1 that looks random.
def noise (seed: i64) : f32 =
  let mix (x: u64) = (x ^ x >> 31) * 0x9e3779b97f4a7c15
  in f32.u64 (iterate 3 mix (u64.i64 seed + 1) >> 40) / 2 ** 23 - 1

def point (seed: i64) : [2]f32 = [noise (2 * seed), noise (2 * seed + 1)]

def label (p: [2]f32) : f32 = if p[0] ** 2 + p[1] ** 2 < 0.6 then 1 else -1

def predict [h] (net: network [h]) (p: [2]f32) : f32 =
  let unit row bias = f32.tanh (f32.sum (map2 (*) row p) + bias)
  in net.offset + f32.sum (map2 (*) net.outputs (map2 unit net.weights net.biases))

def loss [n] [h] (points: [n][2]f32) (net: network [h]) : f32 =
  f32.sum (map (\p -> f32.log1p (f32.exp (-label p * predict net p))) points) / f32.i64 n

def descend [n] [h] (points: [n][2]f32) (net: network [h]) : network [h] =
  let slope = vjp (loss points) net 1
  in { weights = map2 (map2 (-)) net.weights slope.weights
     , biases = map2 (-) net.biases slope.biases
     , outputs = map2 (-) net.outputs slope.outputs
     , offset = net.offset - slope.offset
     }

def main (n: i64) (h: i64) (steps: i32) : f32 =
  let start = { weights = tabulate h (\i -> map (* 2) (point (-i - 1)))
              , biases = tabulate h (\i -> noise (-2 * h - i - 1))
              , outputs = replicate h 0
              , offset = 0
              }
  let net = iterate steps (descend (tabulate n point)) start
  let is_right p = f32.bool (label p * predict net p > 0)
  in f32.sum (tabulate n (\i -> is_right (point (n + i)))) / f32.i64 n

entry learns n h steps = main n h steps > 0.93
