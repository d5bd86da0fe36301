//! Fits a decay curve by gradient descent. Kenaz derives the gradient of the loss.

use kenaz::{Element, Expr, Vector};

#[derive(Clone, Copy, Debug, Element)]
pub struct Decay {
    pub height: f32,
    pub rate: f32,
}

pub const GUESS: Decay = Decay { height: 1.0, rate: 1.0 };
pub const STEP: f32 = 0.05;

fn loss(model: DecayExpr, samples: Vector<(f32, f32)>) -> Expr<f32> {
    let errors = samples.map(|(t, y)| model.height * (-model.rate * t).exp() - y);
    (errors * errors).sum() / samples.len().cast::<f32>()
}

pub fn fit(times: Vector<f32>, values: Vector<f32>, steps: Expr<i64>) -> DecayExpr {
    let samples = times.zip_exact(values);
    kenaz::for_loop(steps, GUESS, |_, model| {
        let slope = kenaz::gradient(model, |model| loss(model, samples));
        DecayExpr {
            height: model.height - STEP * slope.height,
            rate: model.rate - STEP * slope.rate,
        }
    })
}

fn main() -> kenaz::Result<()> {
    let times: Vec<f32> = (0..100).map(|i| i as f32 / 25.0).collect();
    let values: Vec<f32> = times.iter().map(|t| 3.0 * (-0.5 * t).exp()).collect();
    let Decay { height, rate } = kenaz::compile(fit)?.call(&times, &values, 2000)?;
    println!("y = {height:.2} exp(-{rate:.2} t)");
    Ok(())
}
