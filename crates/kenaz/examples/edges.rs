//! An edge detector, as a chain of stencils: a blur along each axis, and Sobel's gradient.

use kenaz::{Expr, Matrix};
use ndarray::Array2;

fn blur(image: Matrix<f32>, (down, right): (i64, i64)) -> Matrix<f32> {
    image.clamped().stencil(|near| {
        let taps = (-2..=2).zip([1.0, 4.0, 6.0, 4.0, 1.0]);
        taps.map(|(k, weight)| near.at((k * down, k * right)) * (weight / 16.0)).sum::<Expr<f32>>()
    })
}

pub fn edges(image: Matrix<u8>, threshold: Expr<f32>) -> Matrix<bool> {
    let smooth = blur(blur(image.map(|pixel| pixel.cast::<f32>()), (0, 1)), (1, 0));
    smooth.clamped().stencil(|near| {
        let column = |j: i64| near.at((-1, j)) + 2.0 * near.at((0, j)) + near.at((1, j));
        let row = |i: i64| near.at((i, -1)) + 2.0 * near.at((i, 0)) + near.at((i, 1));
        let (dx, dy) = (column(1) - column(-1), row(1) - row(-1));
        (dx * dx + dy * dy).sqrt().gt(threshold)
    })
}

fn main() -> kenaz::Result<()> {
    let disc = Array2::from_shape_fn((22, 22), |(i, j)| {
        if (i as f32 - 10.5).hypot(j as f32 - 10.5) < 8.0 { 255 } else { 0 }
    });
    let outline = kenaz::compile(edges)?.call(&disc, 500.0)?;
    for row in outline.view()?.rows() {
        println!(
            "{}",
            row.iter().map(|&is_edge| if is_edge { "##" } else { ". " }).collect::<String>()
        );
    }
    Ok(())
}
