-- A signed number is extended with zeros to a wider unsigned type, and with its sign otherwise.
-- ==
-- input { -1i8 -2i32 } output { 255u16 -1i16 4294967294u64 254u8 }

def main (x: i8) (y: i32) = (u16.i8 x, i16.i8 x, u64.i32 y, u8.i32 y)
