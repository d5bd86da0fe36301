//! The dot product: the multiplication and the sum become one pass over memory.

use kenaz::{Expr, Vector};

pub fn dot(x: Vector<f32>, y: Vector<f32>) -> Expr<f32> {
    (x * y).sum()
}

fn main() -> kenaz::Result<()> {
    let dot = kenaz::compile(dot)?;
    for length in [10, 1000, 1_000_000] {
        let wave: Vec<f32> = (0..length).map(|i| (i as f32).sin()).collect();
        println!(
            "The mean square of {length} sines is {:.4}.",
            dot.call(&wave, &wave)? / length as f32
        );
    }
    Ok(())
}
