//! The Mandelbrot set, with a `while` loop for each pixel. The argument names the picture.

use std::error::Error;
use std::fs::File;

use kenaz::{Expr, Matrix};

pub fn escape_counts(rows: Expr<i64>, columns: Expr<i64>, limit: Expr<i32>) -> Matrix<i32> {
    let pixel = 3.0 / columns.cast::<f32>();
    Matrix::from_fn((rows, columns), |(i, j)| {
        let re = (j - columns / 2).cast::<f32>() * pixel - 0.75;
        let im = (i - rows / 2).cast::<f32>() * pixel;
        let (_, _, count) = kenaz::while_loop(
            (re, im, 0),
            |(x, y, count)| count.lt(limit) & (x * x + y * y).le(4.0),
            |(x, y, count)| (x * x - y * y + re, 2.0 * x * y + im, count + 1),
        );
        count
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let draw = kenaz::compile(|rows: Expr<i64>, columns: Expr<i64>, limit: Expr<i32>| {
        let shade = |count: Expr<i32>| (count.cast::<f32>().sqrt() * 32.0).cast::<u8>();
        escape_counts(rows, columns, limit).map(|count| count.lt(limit).select(shade(count), 0))
    })?;
    let picture = draw.call(800, 1200, 256)?;

    let path = std::env::args().nth(1).unwrap_or("mandelbrot.png".into());
    let mut png = png::Encoder::new(File::create(&path)?, 1200, 800).write_header()?;
    png.write_image_data(picture.as_slice()?)?;
    png.finish()?;
    println!("Wrote {path}.");
    Ok(())
}
