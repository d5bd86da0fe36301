//! Gravitating bodies: structs as elements, a fold inside a map, and a loop around both.

use std::ops::{Add, Mul, Sub};

use kenaz::{Element, Expr, Vector};

#[derive(Clone, Copy, Debug, Default, Element)]
pub struct Vec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

#[derive(Clone, Copy, Debug, Element)]
pub struct Body {
    pub position: Vec3,
    pub velocity: Vec3,
    pub mass: f32,
}

impl Add for Vec3Expr {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

impl Sub for Vec3Expr {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y, z: self.z - other.z }
    }
}

impl Mul<Expr<f32>> for Vec3Expr {
    type Output = Self;

    fn mul(self, factor: Expr<f32>) -> Self {
        Self { x: self.x * factor, y: self.y * factor, z: self.z * factor }
    }
}

/// Keeps close encounters finite, and makes a body's pull on itself zero.
pub const SOFTENING: f32 = 0.01;

fn pull(on: BodyExpr, by: BodyExpr) -> Vec3Expr {
    let r = by.position - on.position;
    let inverse = (r.x * r.x + r.y * r.y + r.z * r.z + SOFTENING).sqrt().recip();
    r * (by.mass * inverse.powi(3))
}

pub fn simulate(steps: Expr<i64>, dt: Expr<f32>, bodies: Vector<Body>) -> Vector<Body> {
    kenaz::for_loop(steps, bodies, |_, bodies| {
        bodies.map(|body| {
            let acceleration =
                bodies.map(|other| pull(body, other)).fold(Vec3::default(), Add::add);
            let velocity = body.velocity + acceleration * dt;
            BodyExpr { position: body.position + velocity * dt, velocity, ..body }
        })
    })
}

fn main() -> kenaz::Result<()> {
    let body = |x, speed, mass| Body {
        position: Vec3 { x, y: 0.0, z: 0.0 },
        velocity: Vec3 { x: 0.0, y: speed, z: 0.0 },
        mass,
    };
    let simulate = kenaz::compile(simulate)?;
    let mut bodies = simulate.call(0, 0.0, [body(0.0, 0.0, 100.0), body(4.0, 5.0, 0.001)])?;
    for quarter in 1..=4 {
        bodies = simulate.call(1257, 0.001, &bodies)?;
        let Vec3 { x, y, .. } = bodies.to_vec()?[1].position;
        println!("After {quarter}/4 of a year, the planet is at ({x:4.1}, {y:4.1}).");
    }
    Ok(())
}
