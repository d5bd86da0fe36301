module counter : {
  type t [n]
  val start : (n: i64) -> t [n]
  val count [n] : i64 -> t [n] -> t [n]
  val counts [n] : t [n] -> [n]i32
} = {
  type t [n] = {counts: [n]i32, last: i64}
  def start n = {counts = replicate n 0i32, last = -1i64}
  def count [n] (i: i64) (it: t [n]) =
    {counts = copy it.counts with [i] = it.counts[i] + 1, last = i}
  def counts [n] (it: t [n]) = it.counts
}
