-- | A file may open with one,

-- | and a declaration may have one.
#[inline]
local def one = 1i32

module type sized = {
  -- | So may a specification.
  val size : i64
}

def two =
  -- | An expression may not.
  one + one
