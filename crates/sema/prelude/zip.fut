-- | Between tuples of arrays and arrays of tuples. Neither direction moves any data.

-- | Pairs the elements of two arrays.
def zip [n] 'a 'b (as: [n]a) (bs: [n]b) : *[n](a, b) =
  intrinsics.zip2 as bs

-- | Another name for `zip`.
def zip2 [n] 'a 'b (as: [n]a) (bs: [n]b) : *[n](a, b) =
  intrinsics.zip2 as bs

-- | As `zip`, for three arrays.
def zip3 [n] 'a 'b 'c (as: [n]a) (bs: [n]b) (cs: [n]c) : *[n](a, b, c) =
  intrinsics.zip3 as bs cs

-- | As `zip`, for four arrays.
def zip4 [n] 'a 'b 'c 'd (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d)
         : *[n](a, b, c, d) =
  intrinsics.zip4 as bs cs ds

-- | As `zip`, for five arrays.
def zip5 [n] 'a 'b 'c 'd 'e (as: [n]a) (bs: [n]b) (cs: [n]c) (ds: [n]d) (es: [n]e)
         : *[n](a, b, c, d, e) =
  intrinsics.zip5 as bs cs ds es

-- | The first and the second components of an array of pairs.
def unzip [n] 'a 'b (tuples: [n](a, b)) : ([n]a, [n]b) =
  intrinsics.unzip2 tuples

-- | Another name for `unzip`.
def unzip2 [n] 'a 'b (tuples: [n](a, b)) : ([n]a, [n]b) =
  intrinsics.unzip2 tuples

-- | As `unzip`, for three components.
def unzip3 [n] 'a 'b 'c (tuples: [n](a, b, c)) : ([n]a, [n]b, [n]c) =
  intrinsics.unzip3 tuples

-- | As `unzip`, for four components.
def unzip4 [n] 'a 'b 'c 'd (tuples: [n](a, b, c, d)) : ([n]a, [n]b, [n]c, [n]d) =
  intrinsics.unzip4 tuples

-- | As `unzip`, for five components.
def unzip5 [n] 'a 'b 'c 'd 'e (tuples: [n](a, b, c, d, e)) : ([n]a, [n]b, [n]c, [n]d, [n]e) =
  intrinsics.unzip5 tuples
