-- The Mandelbrot set, smoothly coloured.
--
--   kenaz run examples/mandelbrot.fut 800 1200 -o mandelbrot.png
--
-- ==
-- entry: escape_time
-- input { -1f32 0f32 } output { f32.inf }
-- input { 1f32 0f32 } output { 2.7667f32 }

-- ==
-- input { 1i64 1i64 } output { [[0u32]] }

def limit : i32 = 400

-- How many steps the orbit of x + yi takes to escape, with a fraction for how far it overshoots.
entry escape_time (x: f32) (y: f32) : f32 =
  let (re, im, steps) =
    loop (re, im, steps) = (0, 0, 0) while steps < limit && re * re + im * im < 256 do
      (re * re - im * im + x, 2 * re * im + y, steps + 1)
  in if steps == limit
     then f32.inf
     else f32.i32 steps + 1 - f32.log2 (f32.log2 (re * re + im * im) / 2)

-- As 0xRRGGBB. The three channels are waves that run a little out of step.
def colour (time: f32) : u32 =
  let channel phase = u32.f32 (127.5 - 127.5 * f32.cos (0.9 * f32.sqrt (f32.max 0 time) + phase))
  in if f32.isinf time then 0 else channel (-1.2) << 16 | channel (-0.7) << 8 | channel (-0.1)

def main (height: i64) (width: i64) : [height][width]u32 =
  let from_centre pixel size = (f32.i64 pixel + 0.5 - f32.i64 size / 2) * 3.6 / f32.i64 width
  in tabulate_2d height width (\row column ->
       colour (escape_time (from_centre column width - 0.7) (from_centre row height)))
