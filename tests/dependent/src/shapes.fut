-- An entry point for each kind of type that a Rust module can have.

type point = {x: f32, y: f32}
type shape = #empty | #circle point u32 | #step i32 bool
type~ polygon = {corners: []point, closed: bool}

module counter : {type t  val start : t  val next : t -> t  val count : t -> i64} = {
  type t = i64
  def start = 0i64
  def next (n: t) = n + 1
  def count (n: t) = n
}

-- | The sum of each row.
entry row_sums (m: [][]i32) : []i32 = map i32.sum m
entry mirror (p: polygon) : polygon =
  {corners = map (\(c: point) -> {x = c.y, y = c.x}) p.corners, closed = !p.closed}
entry grow (s: shape) : shape =
  match s
  case #empty -> #step (-1) true
  case #step n _ -> #circle {x = 1, y = 2} (u32.i32 n)
  case #circle _ _ -> #empty
entry start () : counter.t = counter.start
entry next (c: counter.t) : (counter.t, i64) = (counter.next c, counter.count c)
entry move (xs: *[]u8) (ref: i64) : []u8 = #[unsafe] xs with [ref] = 0
entry halve (pair: (f16, [](u8, bool))) : (f16, (), []u8) = (pair.0 / 2, (), map (.0) pair.1)
