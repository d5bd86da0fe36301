-- | The types of the operations on arrays that are built into the compiler.
--
-- Besides these, `intrinsics` has the overloaded operators, and a module for each primitive type
-- with every operation at that type, such as `intrinsics.f32.sqrt`.

module type intrinsics = {
  val map [n] 'a 'b : (a -> b) -> [n]a -> *[n]b
  val flatmap [n] 'a 'b 'c : (a -> ?[k].([k]b, c)) -> [n]a -> ?[m].(*[n]i64, *[m]b, *[n]c)
  val reduce [n] 'a : (a -> a -> a) -> a -> [n]a -> a
  val reduce_comm [n] 'a : (a -> a -> a) -> a -> [n]a -> a
  val scan [n] 'a : (a -> a -> a) -> a -> [n]a -> *[n]a

  val hist [k] [n] 'a : *[k]a -> (a -> a -> a) -> a -> [n]i64 -> [n]a -> *[k]a
  val hist_2d [k] [l] [n] 'a : *[k][l]a -> (a -> a -> a) -> a -> [n](i64, i64) -> [n]a -> *[k][l]a
  val hist_3d [k] [l] [m] [n] 'a :
    *[k][l][m]a -> (a -> a -> a) -> a -> [n](i64, i64, i64) -> [n]a -> *[k][l][m]a
  val scatter [k] [n] 'a : *[k]a -> [n]i64 -> [n]a -> *[k]a
  val scatter_2d [k] [l] [n] 'a : *[k][l]a -> [n](i64, i64) -> [n]a -> *[k][l]a
  val scatter_3d [k] [l] [m] [n] 'a : *[k][l][m]a -> [n](i64, i64, i64) -> [n]a -> *[k][l][m]a

  val iota : (n: i64) -> *[n]i64
  val replicate 'a : (n: i64) -> a -> *[n]a
  val concat [n] [m] 'a : [n]a -> [m]a -> *[n + m]a
  val copy 'a : a -> *a
  val manifest 'a : a -> *a
  val flatten [n] [m] 'a : [n][m]a -> [n * m]a
  val unflatten 'a : (n: i64) -> (m: i64) -> [n * m]a -> [n][m]a
  val transpose [n] [m] 'a : [n][m]a -> [m][n]a

  val zip2 [n] 'a 'b : [n]a -> [n]b -> *[n](a, b)
  val zip3 [n] 'a 'b 'c : [n]a -> [n]b -> [n]c -> *[n](a, b, c)
  val zip4 [n] 'a 'b 'c 'd : [n]a -> [n]b -> [n]c -> [n]d -> *[n](a, b, c, d)
  val zip5 [n] 'a 'b 'c 'd 'e : [n]a -> [n]b -> [n]c -> [n]d -> [n]e -> *[n](a, b, c, d, e)
  val unzip2 [n] 'a 'b : [n](a, b) -> ([n]a, [n]b)
  val unzip3 [n] 'a 'b 'c : [n](a, b, c) -> ([n]a, [n]b, [n]c)
  val unzip4 [n] 'a 'b 'c 'd : [n](a, b, c, d) -> ([n]a, [n]b, [n]c, [n]d)
  val unzip5 [n] 'a 'b 'c 'd 'e : [n](a, b, c, d, e) -> ([n]a, [n]b, [n]c, [n]d, [n]e)

  -- An offset, then a length and a stride for each dimension.
  val flat_index_2d [n] 'a : [n]a -> i64 -> i64 -> i64 -> i64 -> i64 -> [][]a
  val flat_index_3d [n] 'a : [n]a -> i64 -> i64 -> i64 -> i64 -> i64 -> i64 -> i64 -> [][][]a
  val flat_index_4d [n] 'a :
    [n]a -> i64 -> i64 -> i64 -> i64 -> i64 -> i64 -> i64 -> i64 -> i64 -> [][][][]a

  -- An offset, then a stride for each dimension.
  val flat_update_2d [n] [k] [l] 'a : *[n]a -> i64 -> i64 -> i64 -> [k][l]a -> *[n]a
  val flat_update_3d [n] [k] [l] [m] 'a : *[n]a -> i64 -> i64 -> i64 -> i64 -> [k][l][m]a -> *[n]a
  val flat_update_4d [n] [k] [l] [m] [p] 'a :
    *[n]a -> i64 -> i64 -> i64 -> i64 -> i64 -> [k][l][m][p]a -> *[n]a

  type~ acc 'array
  val acc_write [k] 'a : *acc ([k]a) -> i64 -> a -> *acc ([k]a)
  val scatter_stream [k] [n] 'a 'b : *[k]a -> (*acc ([k]a) -> b -> acc ([k]a)) -> [n]b -> *[k]a
  val hist_stream [k] [n] 'a 'b :
    *[k]a -> (a -> a -> a) -> a -> (*acc ([k]a) -> b -> acc ([k]a)) -> [n]b -> *[k]a

  val jvp2 'a 'b : (a -> b) -> a -> a -> (b, b)
  val vjp2 'a 'b : (a -> b) -> a -> b -> (b, a)
  val with_vjp 'a 'b : (a -> b) -> (b -> b -> a) -> a -> b
}
