-- An unlifted abstract type can be in an array even if its argument hides a size.
-- ==
-- input { 2i64 2i64 } output { 2i64 }
-- input { 2i64 3i64 } error: cannot match shape

module type boxes = {
  type~ item
  type box 'a
  val make : i64 -> box item
}

module flags : boxes with item = ?[k].[k]bool = {
  type~ item = ?[k].[k]bool
  type box 'a = (i64, a)
  def make (n: i64) = (n, replicate n true)
}

def main (n: i64) (m: i64) = length [flags.make n, flags.make m]
