//! The examples themselves, whose `main` goes unused here.
#![allow(dead_code)]

#[path = "../../../crates/kenaz/examples/black_scholes.rs"]
pub mod black_scholes;
#[path = "../../../crates/kenaz/examples/dot.rs"]
pub mod dot;
#[path = "../../../crates/kenaz/examples/edges.rs"]
pub mod edges;
#[path = "../../../crates/kenaz/examples/fit.rs"]
pub mod fit;
#[path = "../../../crates/kenaz/examples/kmeans.rs"]
pub mod kmeans;
#[path = "../../../crates/kenaz/examples/mandelbrot.rs"]
pub mod mandelbrot;
#[path = "../../../crates/kenaz/examples/nbody.rs"]
pub mod nbody;
#[path = "../../../crates/kenaz/examples/spmv.rs"]
pub mod spmv;
