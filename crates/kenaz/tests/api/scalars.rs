//! Operators and methods mean what they do in Rust.

use fastrand::Rng;
use kenaz::{Expr, Vector};

use crate::support::{close, equal, holds};

fn floats(random: &mut Rng, length: usize) -> Vec<f64> {
    let edges = [0.0, 0.5, -0.5, 2.5, 0.49999999999999994, 3e9, -3e19, f64::INFINITY, f64::NAN];
    let mut float = || match random.u8(..4) {
        0 => edges[random.usize(..edges.len())],
        _ => random.f64() * 8.0 - 4.0,
    };
    (0..length.min(400)).map(|_| float()).collect()
}

/// One map, whose rows hold each expression: on values, and then as it stands.
macro_rules! both {
    ($test:ident, $agree:expr, $ty:ty, $draw:expr, |$x:ident, $y:ident| [$($ours:expr => $theirs:expr,)*] [$($same:expr,)*]) => {
        #[test]
        fn $test() {
            holds!($agree, |r, (h, w)| ($draw(r, h * w), $draw(r, h * w)), |xs: Vector<$ty>, ys: Vector<$ty>| {
                $(xs.zip_with(ys, |$x, $y| { let _ = $y; $ours })
                    => xs.iter().zip(&ys).map(|(&$x, &$y)| { let _ = $y; $theirs }).collect::<Vec<_>>(),)*
                $(xs.zip_with(ys, |$x, $y| { let _ = $y; $same })
                    => xs.iter().zip(&ys).map(|(&$x, &$y)| { let _ = $y; $same }).collect::<Vec<_>>(),)*
            });
        }
    };
}

fn as_f64<T: kenaz::Scalar>(x: Expr<T>) -> Expr<f64> {
    x.cast()
}

both!(float_arithmetic, close, f64, floats, |x, y| [
    as_f64(x.cast::<i32>()) => f64::from(x as i32),
    as_f64(x.cast::<u8>()) => f64::from(x as u8),
    as_f64(x.cast::<f32>().cast::<i64>()) => x as f32 as i64 as f64,
    as_f64(x.cast::<f32>().cast::<u32>()) => f64::from(x as f32 as u32),
    as_f64(x.is_nan() ^ y.is_infinite()) => f64::from(x.is_nan() ^ y.is_infinite()),
    x.ge(y).select(x, 1.0) => if x >= y { x } else { 1.0 },
] [
    (1.0 - x) / y * -x + 2.0,
    x % y,
    x.rem_euclid(y),
    x.min(y) + 2.0 * x.abs().max(y),
    x.signum(),
    x.round() + 8.0 * y.round_ties_even(),
    x.floor() + 8.0 * y.ceil() + 64.0 * x.trunc(),
    x.powi(5) + y.powi(-2) + x.powi(0),
    x.mul_add(y, 3.0) + x.recip(),
    x.abs().powf(y) + x.sqrt() + y.cbrt(),
    x.atan2(y) + x.hypot(y) + x.copysign(y),
    x.exp() + y.ln() + x.ln_1p() + y.log2() + 2.0 * y.log10(),
    x.sin() + 2.0 * x.cos() + y.tan() + y.atan(),
    x.asin() + 2.0 * x.acos() + x.atanh(),
    x.sinh() + y.cosh() + x.tanh() + y.asinh() + x.acosh(),
]);

fn integers(random: &mut Rng, length: usize) -> Vec<i32> {
    (0..length.min(400)).map(|_| random.i32(-999..999)).collect()
}

both!(integer_arithmetic, equal, i32, integers, |x, y| [
    (x.eq(y), x.ne(y), x.lt(y), x.le(y), x.gt(y), !x.ge(y) | x.cast::<bool>())
        => (x == y, x != y, x < y, x <= y, x > y, x < y || x != 0),
    x * i32::MAX => x.wrapping_mul(i32::MAX),
    x.div_floor(7) => x.div_euclid(7),
    (x.cast::<u8>(), x.cast::<u64>(), x.cast::<f32>()) => (x as u8, x as u64, x as f32),
] [
    (x / (y | 1), x % (y | 1), x.rem_euclid(y | 1), 1000 / (x | 1)),
    (x & y, x ^ !y, x << (y & 7), x >> (y & 7)),
    (x.abs(), x.signum(), x.pow(3), x.clamp(-5, 50)),
    (x.count_ones(), x.leading_zeros(), x.trailing_zeros()),
]);

#[test]
fn functions_that_rust_lacks_have_their_known_values() {
    let special = |x: Expr<f64>| (x.erf(), x.erfc(), (x + 4.0).gamma(), (x + 4.0).ln_gamma());
    let found: [f64; 4] =
        kenaz::Backend::Interpreter.compile(special).unwrap().call(1.0).unwrap().into();
    let known = [0.8427007929497149, 0.15729920705028513, 24.0, 24f64.ln()];
    assert!(found.iter().zip(&known).all(|(a, b)| close(a, b)), "{found:?}");
}
