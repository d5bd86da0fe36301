-- Module types, abstract types, and parametric modules of first and higher order.

module type monoid = {
  type t
  val zero : t
  val (+) : t -> t -> t
}

module total (M: monoid) = {
  def of [n] (xs: [n]M.t) : M.t = reduce (M.+) M.zero xs
}

module pairs (A: monoid) (B: monoid) : monoid with t = (A.t, B.t) = {
  type t = (A.t, B.t)
  def zero = (A.zero, B.zero)
  def (+) (a, b) (c, d) = (a A.+ c, b B.+ d)
}

module integers = {type t = i32 def zero = 0i32 def (+) (x: t) (y: t) = x + y}
module with_integers = pairs integers
module pair_total = total (with_integers integers)

def revealed : (i32, i32) = pair_total.of [(1, 2)]

module twice (F: (M: monoid) -> monoid with t = M.t) (M: monoid) = F (F M)
module same = twice (\(M: monoid) -> M) integers

def through_both : i32 = same.zero + 1

module stack : {
  type~ t 'a
  val empty 'a : () -> t a
  val push 'a : a -> t a -> t a
  val depth 'a : t a -> i64
} = {
  type~ t 'a = []a
  def empty () = []
  def push x xs = xs ++ [x]
  def depth = length
}

def hidden_size : i64 = stack.(depth (loop s = empty () for i < 3 do push i s))

module sized : {val n : i64 type row = [n]f32 val ones : row} = {
  def n = 4i64
  type row = [n]f32
  def ones : row = rep 1
}

def closes_over_size : [0][sized.n]f32 = [] : [0]sized.row

module type again = {type t include monoid with t = t}
module included : again with t = i32 = integers
