//! The input of each example, and its three implementations.

use fastrand::Rng;
use kenaz::{Backend, Buffer, Definition, Element, Function, Rank, Scalar};
use ndarray::Array2;

use crate::examples::black_scholes::{self, Contract};
use crate::examples::nbody::{self, Body, Vec3};
use crate::examples::{dot, edges, fit, kmeans, mandelbrot, spmv};
use crate::measure::{Measurement, measure};
use crate::rivals;

mod twins {
    kenaz::include_futhark!("twins");
}

#[derive(Clone, Copy, Debug)]
pub enum Side {
    Embedded,
    Futhark,
    Rayon,
}

pub type Workload = fn(Side, &mut Rng) -> Measurement;

pub const WORKLOADS: [(&str, Workload); 8] = [
    ("dot", dot),
    ("black_scholes", black_scholes),
    ("nbody", nbody),
    ("mandelbrot", mandelbrot),
    ("edges", edges),
    ("spmv", spmv),
    ("kmeans", kmeans),
    ("fit", fit),
];

/// Measures the side's call, and sums up its result with the closure beside it.
macro_rules! sides {
    ($side:ident, $definition:path, $entry:ident $arguments:tt $sum:expr, $rival:expr, $rival_sum:expr) => {
        match $side {
            Side::Embedded => {
                let function = compile($definition);
                measure(|| function.call $arguments.unwrap(), $sum)
            }
            Side::Futhark => {
                let program = futhark();
                measure(|| program.$entry $arguments.unwrap(), $sum)
            }
            Side::Rayon => measure(|| $rival, $rival_sum),
        }
    };
}

fn compile<P, V>(definition: impl Definition<P, V>) -> Function<P, V> {
    Backend::Multicore.compile(definition).unwrap()
}

fn futhark() -> twins::Program {
    twins::Program::load(Backend::Multicore).unwrap()
}

fn floats(random: &mut Rng, count: usize) -> Vec<f32> {
    (0..count).map(|_| random.f32()).collect()
}

fn sum<'a, T: Copy + Into<f64> + 'a>(elements: impl IntoIterator<Item = &'a T>) -> f64 {
    elements.into_iter().map(|&element| element.into()).sum()
}

fn total<T: Scalar + Into<f64>, R: Rank>(buffer: Buffer<T, R>) -> f64 {
    sum(buffer.as_slice().unwrap())
}

/// Kenaz holds structs as one array for each field, and is given them in that form.
fn by_field<T, U: Element>(structs: Vec<T>, convert: fn(T) -> U) -> Buffer<U> {
    let length = structs.len();
    Buffer::new(&structs.into_iter().map(convert).collect::<Vec<U>>(), &[length]).unwrap()
}

fn dot(side: Side, random: &mut Rng) -> Measurement {
    let (x, y) = (floats(random, 20_000_000), floats(random, 20_000_000));
    sides!(side, dot::dot, dot(&x, &y) f64::from, rivals::dot(&x, &y), f64::from)
}

fn black_scholes(side: Side, random: &mut Rng) -> Measurement {
    let mut between = |low: f32, high: f32| low + random.f32() * (high - low);
    let contract = |_| Contract {
        spot: between(50.0, 150.0),
        strike: between(50.0, 150.0),
        years: between(0.2, 3.0),
        volatility: between(0.1, 0.5),
    };
    let contracts: Vec<Contract> = (0..2_000_000).map(contract).collect();
    let both = |(calls, puts)| total(calls) + total(puts);
    match side {
        Side::Embedded => {
            let (function, contracts) =
                (compile(black_scholes::prices), by_field(contracts, |it| it));
            measure(|| function.call(0.05, &contracts).unwrap(), both)
        }
        Side::Futhark => {
            let twin = |Contract { spot, strike, years, volatility }| twins::Contract {
                spot,
                strike,
                years,
                volatility,
            };
            let (program, contracts) = (futhark(), by_field(contracts, twin));
            measure(|| program.prices(0.05, &contracts).unwrap(), both)
        }
        Side::Rayon => {
            measure(|| rivals::prices(0.05, &contracts), |(calls, puts)| sum(&calls) + sum(&puts))
        }
    }
}

fn nbody(side: Side, random: &mut Rng) -> Measurement {
    let mut point = || Vec3 { x: random.f32(), y: random.f32(), z: random.f32() };
    let bodies: Vec<Body> =
        (0..4096).map(|_| Body { position: point(), velocity: point(), mass: 0.01 }).collect();
    let speeds = |bodies: Vec<Body>| bodies.iter().map(|it| f64::from(it.velocity.x.abs())).sum();
    match side {
        Side::Embedded => {
            let (function, bodies) = (compile(nbody::simulate), by_field(bodies, |it| it));
            measure(|| function.call(3, 0.01, &bodies).unwrap(), |it| speeds(it.to_vec().unwrap()))
        }
        Side::Futhark => {
            let twin = |Body { position, velocity, mass }| {
                let [position, velocity] =
                    [position, velocity].map(|Vec3 { x, y, z }| twins::Vec3 { x, y, z });
                twins::Body { position, velocity, mass }
            };
            let (program, bodies) = (futhark(), by_field(bodies, twin));
            let speeds = |bodies: Vec<twins::Body>| {
                bodies.iter().map(|it| f64::from(it.velocity.x.abs())).sum()
            };
            measure(
                || program.simulate(3, 0.01, &bodies).unwrap(),
                |it| speeds(it.to_vec().unwrap()),
            )
        }
        Side::Rayon => measure(|| rivals::simulate(3, 0.01, &bodies), speeds),
    }
}

fn mandelbrot(side: Side, _: &mut Rng) -> Measurement {
    sides!(side, mandelbrot::escape_counts, escape_counts(1000, 1500, 256) total,
        rivals::escape_counts(1000, 1500, 256), |counts| sum(&counts))
}

fn edges(side: Side, random: &mut Rng) -> Measurement {
    let image = Array2::from_shape_simple_fn((2000, 3000), || random.u8(..));
    sides!(side, edges::edges, edges(&image, 100.0) total, rivals::edges(&image, 100.0), |it| sum(&it))
}

fn spmv(side: Side, random: &mut Rng) -> Measurement {
    let rows = 200_000;
    let mut starts = vec![0];
    (0..rows).for_each(|row| starts.push(starts[row] + random.i64(0..64)));
    let count = starts[rows] as usize;
    let columns: Vec<u32> = (0..count).map(|_| random.u32(..rows as u32)).collect();
    let (values, x) = (floats(random, count), floats(random, rows));
    sides!(side, spmv::multiply, multiply(&starts, &columns, &values, &x) total,
        rivals::multiply(&starts, &columns, &values, &x), |it| sum(&it))
}

fn kmeans(side: Side, random: &mut Rng) -> Measurement {
    let points = Array2::from_shape_simple_fn((100_000, 8), || random.f64());
    sides!(side, kmeans::kmeans, kmeans(&points, 16, 10) total, rivals::kmeans(&points, 16, 10), |it| it.sum())
}

fn fit(side: Side, random: &mut Rng) -> Measurement {
    let times: Vec<f32> = floats(random, 200_000).iter().map(|t| 4.0 * t).collect();
    let values: Vec<f32> = times.iter().map(|t| 3.0 * (-0.5 * t).exp()).collect();
    let both = |model: fit::Decay| f64::from(model.height + model.rate);
    match side {
        Side::Embedded => {
            let function = compile(fit::fit);
            measure(|| function.call(&times, &values, 100).unwrap(), both)
        }
        Side::Futhark => {
            let program = futhark();
            measure(
                || program.fit(&times, &values, 100).unwrap(),
                |(height, rate)| f64::from(height + rate),
            )
        }
        Side::Rayon => measure(|| rivals::fit(&times, &values, 100), both),
    }
}
