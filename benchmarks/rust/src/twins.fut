-- The examples of the crate kenaz, in Futhark.

entry dot [n] (x: [n]f32) (y: [n]f32) : f32 = f32.sum (map2 (*) x y)

type contract = {spot: f32, strike: f32, years: f32, volatility: f32}

def normal_cdf (x: f32) : f32 = 0.5 * f32.erfc (-x * 0.70710678)

def price (rate: f32) ({spot, strike, years, volatility}: contract) : (f32, f32) =
  let spread = volatility * f32.sqrt years
  let d1 = (f32.log (spot / strike) + rate * years) / spread + spread / 2
  let discounted = strike * f32.exp (-rate * years)
  let call = spot * normal_cdf d1 - discounted * normal_cdf (d1 - spread)
  in (call, call - spot + discounted)

entry prices (rate: f32) (contracts: []contract) : ([]f32, []f32) = unzip (map (price rate) contracts)

type vec3 = {x: f32, y: f32, z: f32}
type body = {position: vec3, velocity: vec3, mass: f32}

def add (a: vec3) (b: vec3) : vec3 = {x = a.x + b.x, y = a.y + b.y, z = a.z + b.z}
def sub (a: vec3) (b: vec3) : vec3 = {x = a.x - b.x, y = a.y - b.y, z = a.z - b.z}
def scale (a: vec3) (k: f32) : vec3 = {x = a.x * k, y = a.y * k, z = a.z * k}

def pull (on: body) (by: body) : vec3 =
  let r = sub by.position on.position
  let inverse = 1 / f32.sqrt (r.x * r.x + r.y * r.y + r.z * r.z + 0.01)
  in scale r (by.mass * (inverse * inverse * inverse))

entry simulate [n] (steps: i64) (dt: f32) (bodies: [n]body) : [n]body =
  loop bodies for _i < steps do
    map (\(b: body) ->
           let acceleration = reduce add {x = 0, y = 0, z = 0} (map (pull b) bodies)
           let velocity = add b.velocity (scale acceleration dt)
           in {position = add b.position (scale velocity dt), velocity, mass = b.mass})
        bodies

entry escape_counts (rows: i64) (columns: i64) (limit: i32) : [rows][columns]i32 =
  let pixel = 3 / f32.i64 columns
  in tabulate_2d rows columns (\i j ->
       let re = f32.i64 (j - columns // 2) * pixel - 0.75
       let im = f32.i64 (i - rows // 2) * pixel
       let (_, _, count) =
         loop (x, y, count) = (re, im, 0) while count < limit && x * x + y * y <= 4 do
           (x * x - y * y + re, 2 * x * y + im, count + 1)
       in count)

def at [h] [w] (image: [h][w]f32) (i: i64) (j: i64) : f32 =
  image[i64.max 0 (i64.min (h - 1) i), i64.max 0 (i64.min (w - 1) j)]

def blur [h] [w] (down: i64) (right: i64) (image: [h][w]f32) : [h][w]f32 =
  tabulate_2d h w (\i j ->
    let tap k weight = at image (i + k * down) (j + k * right) * (weight / 16)
    in tap (-2) 1 + tap (-1) 4 + tap 0 6 + tap 1 4 + tap 2 1)

entry edges [h] [w] (image: [h][w]u8) (threshold: f32) : [h][w]bool =
  let smooth = map (map f32.u8) image |> blur 0 1 |> blur 1 0
  in tabulate_2d h w (\i j ->
       let near di dj = at smooth (i + di) (j + dj)
       let column dj = near (-1) dj + 2 * near 0 dj + near 1 dj
       let row di = near di (-1) + 2 * near di 0 + near di 1
       let (dx, dy) = (column 1 - column (-1), row 1 - row (-1))
       in f32.sqrt (dx * dx + dy * dy) > threshold)

entry multiply [m] (starts: []i64) (columns: [m]u32) (values: [m]f32) (x: []f32) : []f32 =
  tabulate (length starts - 1) (\row ->
    let entries = (zip columns values)[starts[row]:starts[row + 1]]
    in f32.sum (map (\(column, value) -> value * x[i64.u32 column]) entries))

def nearest [k] [d] (centres: [k][d]f64) (point: [d]f64) : i64 =
  let distance centre = f64.sum (map2 (\a b -> (a - b) * (a - b)) centre point)
  let closer (x, i) (y, j) = if x < y || (x == y && i < j) then (x, i) else (y, j)
  in (reduce_comm closer (f64.inf, k) (zip (map distance centres) (iota k))).1

entry kmeans [n] [d] (points: [n][d]f64) (k: i64) (rounds: i64) : [k][d]f64 =
  loop centres = take k points for _i < rounds do
    let labels = map (nearest centres) points
    let sizes = hist (+) 0 k labels (replicate n 1f64)
    let sums = hist (map2 (+)) (replicate d 0) k labels points
    in map3 (\old sum size -> if size > 0 then map (/ size) sum else old) centres sums sizes

entry fit [n] (times: [n]f32) (values: [n]f32) (steps: i64) : (f32, f32) =
  let loss (height, rate) =
    f32.sum (map2 (\t y -> let e = height * f32.exp (-rate * t) - y in e * e) times values) / f32.i64 n
  in loop (height, rate) = (1, 1) for _i < steps do
       let (by_height, by_rate) = vjp loss (height, rate) 1
       in (height - 0.05 * by_height, rate - 0.05 * by_rate)
