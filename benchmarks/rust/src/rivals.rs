//! The examples in plain Rust, on all cores with rayon and ndarray.

use std::f32::consts::FRAC_1_SQRT_2;

use ndarray::{Array1, Array2, ArrayView1, Axis, Zip, s};
use rayon::prelude::*;

use crate::examples::black_scholes::Contract;
use crate::examples::fit::{Decay, GUESS, STEP};
use crate::examples::nbody::{Body, SOFTENING, Vec3};

pub fn dot(x: &[f32], y: &[f32]) -> f32 {
    let chunks = x.par_chunks(1 << 16).zip(y.par_chunks(1 << 16));
    chunks.map(|(x, y)| ArrayView1::from(x).dot(&ArrayView1::from(y))).sum()
}

pub fn prices(rate: f32, contracts: &[Contract]) -> (Vec<f32>, Vec<f32>) {
    let normal_cdf = |x: f32| 0.5 * libm::erfcf(-x * FRAC_1_SQRT_2);
    let price = |&Contract { spot, strike, years, volatility }| {
        let spread = volatility * f32::sqrt(years);
        let d1 = (f32::ln(spot / strike) + rate * years) / spread + spread / 2.0;
        let discounted = strike * f32::exp(-rate * years);
        let call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
        (call, call - spot + discounted)
    };
    contracts.par_iter().map(price).unzip()
}

fn along(from: Vec3, step: Vec3, factor: f32) -> Vec3 {
    Vec3 { x: from.x + step.x * factor, y: from.y + step.y * factor, z: from.z + step.z * factor }
}

pub fn simulate(steps: i64, dt: f32, bodies: &[Body]) -> Vec<Body> {
    (0..steps).fold(bodies.to_vec(), |bodies, _| {
        let advance = |body: &Body| {
            let acceleration = bodies.iter().fold(Vec3::default(), |sum, other| {
                let r = along(other.position, body.position, -1.0);
                let inverse = (r.x * r.x + r.y * r.y + r.z * r.z + SOFTENING).sqrt().recip();
                along(sum, r, other.mass * inverse.powi(3))
            });
            let velocity = along(body.velocity, acceleration, dt);
            Body { position: along(body.position, velocity, dt), velocity, ..*body }
        };
        bodies.par_iter().map(advance).collect()
    })
}

pub fn escape_counts(rows: i64, columns: i64, limit: i32) -> Array2<i32> {
    let pixel = 3.0 / columns as f32;
    Zip::from(ndarray::indices((rows as usize, columns as usize))).par_map_collect(|(i, j)| {
        let re = (j as i64 - columns / 2) as f32 * pixel - 0.75;
        let im = (i as i64 - rows / 2) as f32 * pixel;
        let (mut x, mut y, mut count) = (re, im, 0);
        while count < limit && x * x + y * y <= 4.0 {
            (x, y, count) = (x * x - y * y + re, 2.0 * x * y + im, count + 1);
        }
        count
    })
}

fn clamped<T: Copy + Into<f32>>(
    image: &Array2<T>,
    (i, j): (usize, usize),
    di: isize,
    dj: isize,
) -> f32 {
    let (i, j) = (i.saturating_add_signed(di), j.saturating_add_signed(dj));
    image[(i.min(image.nrows() - 1), j.min(image.ncols() - 1))].into()
}

fn blur<T: Copy + Into<f32> + Sync>(image: &Array2<T>, down: isize, right: isize) -> Array2<f32> {
    Zip::indexed(image).par_map_collect(|at, _| {
        let taps = (-2..3).zip([1.0, 4.0, 6.0, 4.0, 1.0]);
        taps.map(|(k, weight)| clamped(image, at, k * down, k * right) * (weight / 16.0)).sum()
    })
}

pub fn edges(image: &Array2<u8>, threshold: f32) -> Array2<bool> {
    let smooth = blur(&blur(image, 0, 1), 1, 0);
    Zip::indexed(&smooth).par_map_collect(|at, _| {
        let near = |di, dj| clamped(&smooth, at, di, dj);
        let column = |dj| near(-1, dj) + 2.0 * near(0, dj) + near(1, dj);
        let row = |di| near(di, -1) + 2.0 * near(di, 0) + near(di, 1);
        let (dx, dy) = (column(1) - column(-1), row(1) - row(-1));
        (dx * dx + dy * dy).sqrt() > threshold
    })
}

pub fn multiply(starts: &[i64], columns: &[u32], values: &[f32], x: &[f32]) -> Vec<f32> {
    let row = |ends: &[i64]| {
        let range = ends[0] as usize..ends[1] as usize;
        let entries = columns[range.clone()].iter().zip(&values[range]);
        entries.map(|(&column, value)| value * x[column as usize]).sum()
    };
    starts.par_windows(2).map(row).collect()
}

fn nearest(centres: &Array2<f64>, point: ArrayView1<f64>) -> usize {
    let distance =
        |centre| Zip::from(centre).and(point).fold(0.0, |sum, a: &f64, b| sum + (a - b).powi(2));
    let distances = centres.rows().into_iter().map(distance).enumerate();
    distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(label, _)| label)
}

pub fn kmeans(points: &Array2<f64>, k: usize, rounds: i64) -> Array2<f64> {
    let mut centres = points.slice(s![..k, ..]).to_owned();
    for _ in 0..rounds {
        let empty = || (Array2::<f64>::zeros(centres.dim()), Array1::<f64>::zeros(k));
        let partial = points.axis_iter(Axis(0)).into_par_iter().fold(
            empty,
            |(mut sums, mut sizes), point| {
                let label = nearest(&centres, point);
                sums.row_mut(label).scaled_add(1.0, &point);
                sizes[label] += 1.0;
                (sums, sizes)
            },
        );
        let (sums, sizes) = partial.reduce(empty, |a, b| (a.0 + b.0, a.1 + b.1));
        for (label, &size) in sizes.iter().enumerate().filter(|(_, size)| **size > 0.0) {
            centres.row_mut(label).assign(&(&sums.row(label) / size));
        }
    }
    centres
}

/// With a gradient that is derived by hand.
pub fn fit(times: &[f32], values: &[f32], steps: i64) -> Decay {
    (0..steps).fold(GUESS, |Decay { height, rate }, _| {
        let slopes = times.par_iter().zip(values).map(|(t, y)| {
            let decayed = (-rate * t).exp();
            let weight = 2.0 * (height * decayed - y) * decayed;
            (weight, -weight * height * t)
        });
        let (by_height, by_rate) = slopes.reduce(|| (0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        let step = STEP / times.len() as f32;
        Decay { height: height - step * by_height, rate: rate - step * by_rate }
    })
}
