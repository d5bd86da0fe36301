-- What the programs in this folder share. Each is an example, flattened by hand.

def segmented_scan [n] 't (op: t -> t -> t) (neutral: t) (heads: [n]bool) (xs: [n]t) : [n]t =
  let extend (a_head, a) (b_head, b) = (a_head || b_head, if b_head then b else op a b)
  in map (.1) (scan extend (false, neutral) (zip heads xs))
