-- Properties of random numbers, complex numbers and linear algebra, on seeded data.
-- ==
-- entry: complex_laws solves
-- input { 1i64 0i64 } output { true }
-- input { 2i64 1i64 } output { true }
-- input { 3i64 9i64 } output { true }
-- compiled input { 4i64 131i64 } output { true }

-- A seed's numbers never change. The first is SplitMix64's first from the state 1234567.
-- ==
-- entry: stream
-- input { 1234567i64 } output {
--   6457827717110365317u64 [9709514789577493705u64, 13013878896559074743] [4, 0, 1, 3, 2]
-- }

-- ==
-- entry: is_distributed
-- compiled input { 1i64 100000i64 } output { [true, true, true, true, true, true] }

-- ==
-- entry: complex_edges
-- input { }
-- output { [[0.0, 2.0], [0.0, -2.0], [0.0, 0.0], [0.5, 0.5], [-5.0, 10.0]] }

-- ==
-- entry: solve
-- input { [[0.0, 2.0], [4.0, 1.0]] [6.0, 11.0] } output { [2.0, 3.0] }
-- input { [[1e-30, 1.0], [1.0, 1.0]] [1.0, 2.0] } output { [1.0, 1.0] }
-- input { [[1.0, 2.0], [2.0, 4.0]] [1.0, 1.0] } error: is_regular

import "/kenaz/complex"
import "/kenaz/linalg"
import "/kenaz/random"

module la = linalg f64

def normals (key: random.key) (n: i64) (m: i64) : [n][m]f64 =
  map (\row -> map random.normal_f64 (random.split m row)) (random.split n key)

entry stream (seed: i64) =
  let key = random.seed seed
  in (random.bits key, map random.bits (random.split 2 key), random.shuffle key [0i32, 1, 2, 3, 4])

-- Each mean is within about five standard errors.
entry is_distributed (seed: i64) (n: i64) : []bool =
  let keys = random.split n (random.seed seed)
  let near (mean: f64) deviation xs =
    f64.abs (f64.sum xs / f64.i64 n - mean) < 5 * deviation / f64.sqrt (f64.i64 n)
  let is_uniform xs = all (\x -> 0 <= x && x < 1) xs && near 0.5 0.29 xs && near 0.2 0.27 (map (** 4) xs)
  let is_normal xs = near 0 1 xs && near 1 1.42 (map (** 2) xs) && near 3 9.8 (map (** 4) xs)
  let normal = map random.normal_f64 keys
  let of_children = map (\key -> random.normal_f64 (random.child key 0)) keys
  let counts = hist (+) 0 7 (map (random.below 7) keys) (rep 1i64)
  in [ is_uniform (map (f64.f32 <-< random.uniform_f32) keys)
     , is_uniform (map random.uniform_f64 keys)
     , is_normal (map (f64.f32 <-< random.normal_f32) keys)
     , is_normal normal
     , near 0 1 (map2 (*) normal (rotate 1 normal)) && near 0 1 (map2 (*) normal of_children)
     , i64.sum counts == n && all (\count -> (7 * count - n) ** 2 < 150 * n) counts
     ]

entry complex_laws (seed: i64) (n: i64) : bool =
  let near a b = c64.(abs (a - b)) < 1e-9
  let holds (parts: [4]f64) =
    let (a, b) = ({re = parts[0], im = parts[1]}, {re = parts[2], im = parts[3]})
    in c64.(near (a / b * b) a && near (sqrt a * sqrt a) a && near (exp (log a)) a)
       && c64.(near (exp (a + b)) (exp a * exp b) && near (from_polar (abs a) (arg a)) a)
       && c64.(near (sum [a, neg b, conj a]) (scale 2 (from_real a.re) - b))
       && (c64.sqrt a).re >= 0
  in all holds (normals (random.seed seed) n 4)

entry complex_edges : [][2]f64 =
  let huge = {re = 1e300, im = -1e300}
  in map (\z -> [z.re, z.im])
         c64.([ sqrt (from_real (f64.neg 4))
              , sqrt (conj (from_real (f64.neg 4)))
              , sqrt zero
              , from_real 1e300 / huge
              , (one + i + i) * {re = 3, im = 4}
              ])

entry solves (seed: i64) (n: i64) : bool =
  let key = random.seed seed
  let (a, x) = (normals (random.child key 0) n n, normals (random.child key 1) n 3)
  let near xs ys = and (map2 (\x y -> f64.abs (x - y) < 1e-8) xs ys)
  let b = la.matmul a x
  in near (flatten (la.solve_many a b)) (flatten x)
     && near (la.matvec a x[:, 1]) b[:, 1]
     && near (flatten (la.matmul (la.identity n) x)) (flatten x)

entry solve (a: [][]f64) (b: []f64) = la.solve a b
