//! Runs many operations in one function, and compares each with its reference.

use std::fmt::Debug;
use std::sync::LazyLock;

use fastrand::Rng;
use kenaz::{Backend, Buffer, Element, ErrorKind, Expr, Rank};
use ndarray::{Array2, ArrayBase, Data, Dimension};

/// OpenCL is left out where there is no device, unless `KENAZ_REQUIRE` lists it.
pub static BACKENDS: LazyLock<Vec<Backend>> = LazyLock::new(|| {
    let is_required = std::env::var("KENAZ_REQUIRE").is_ok_and(|names| names.contains("opencl"));
    let mut backends = vec![Backend::Interpreter, Backend::Multicore];
    match Backend::OpenCl.compile(|x: Expr<i32>| x) {
        Ok(_) => backends.push(Backend::OpenCl),
        Err(error) => assert!(!is_required && error.kind() == ErrorKind::Unavailable, "{error}"),
    }
    backends
});

/// Empty ones, those around a vector's width, and for compiled code some that threads share.
pub fn shapes(backend: Backend) -> Vec<(usize, usize)> {
    let small = [(0, 0), (0, 3), (2, 0), (1, 1), (1, 2), (3, 5), (2, 17), (18, 3)];
    let large = [(2, 9001), (700, 7)];
    small.into_iter().chain(large.into_iter().filter(|_| backend != Backend::Interpreter)).collect()
}

pub fn vector(random: &mut Rng, length: usize) -> Vec<i32> {
    (0..length).map(|_| random.i32(-99..100)).collect()
}

pub fn matrix(random: &mut Rng, shape: (usize, usize)) -> Array2<i32> {
    Array2::from_shape_simple_fn(shape, || random.i32(-99..100))
}

pub trait Contents<T> {
    /// The shape and the elements.
    fn contents(self) -> (Vec<usize>, Vec<T>);
}

impl<T: Element, R: Rank> Contents<T> for Buffer<T, R> {
    fn contents(self) -> (Vec<usize>, Vec<T>) {
        (self.shape().to_vec(), self.to_vec().unwrap())
    }
}

impl<T> Contents<T> for Vec<T> {
    fn contents(self) -> (Vec<usize>, Vec<T>) {
        (vec![self.len()], self)
    }
}

impl<T: Copy, S: Data<Elem = T>, D: Dimension> Contents<T> for ArrayBase<S, D> {
    fn contents(self) -> (Vec<usize>, Vec<T>) {
        (self.shape().to_vec(), self.iter().copied().collect())
    }
}

macro_rules! scalar_contents {
    ($($ty:ty),*) => {$(
        impl Contents<$ty> for $ty {
            fn contents(self) -> (Vec<usize>, Vec<$ty>) {
                (Vec::new(), vec![self])
            }
        }
    )*};
}

scalar_contents!(bool, i32, i64, f64, (i32, i32), (i64, i64));

pub fn equal<T: PartialEq>(a: &T, b: &T) -> bool {
    a == b
}

pub fn close(a: &f64, b: &f64) -> bool {
    a == b
        || (a.is_nan() && b.is_nan())
        || (b.is_finite() && (a - b).abs() <= 1e-9 * (1.0 + b.abs()))
}

pub fn compare<T: Debug>(
    ours: impl Contents<T>,
    theirs: impl Contents<T>,
    agree: fn(&T, &T) -> bool,
    case: &str,
) {
    let ((shape, ours), (wanted, theirs)) = (ours.contents(), theirs.contents());
    assert_eq!(shape, wanted, "the shape of {case}");
    for (position, (ours, theirs)) in ours.iter().zip(&theirs).enumerate() {
        assert!(agree(ours, theirs), "{case}: element {position} is {ours:?}, not {theirs:?}");
    }
}

macro_rules! nested {
    () => { true };
    ($first:expr, $($rest:expr,)*) => { ($first, $crate::support::nested!($($rest,)*)) };
}

/// `draw` makes the arguments. In each case, the left side sees them as values and the right as they are.
macro_rules! holds {
    ($agree:expr, $draw:expr, |$($name:ident: $ty:ty),*| { $($ours:expr => $theirs:expr,)* }) => {
        let draw: fn(&mut fastrand::Rng, (usize, usize)) -> _ = $draw;
        for &backend in $crate::support::BACKENDS.iter() {
            let definition = |$($name: $ty),*| $crate::support::nested!($($ours,)*);
            let function = backend.compile(definition).unwrap();
            for (seed, shape) in (0..).zip($crate::support::shapes(backend)) {
                let ($($name,)*) = draw(&mut fastrand::Rng::with_seed(seed), shape);
                let _rest = function.call($(&$name),*).unwrap_or_else(|error| {
                    panic!("on {backend}, for {shape:?}: {error}")
                });
                $(
                    let (ours, _rest) = _rest;
                    let case = format!("`{}` on {backend}, for {shape:?}", stringify!($ours));
                    $crate::support::compare(ours, $theirs, $agree, &case);
                )*
            }
        }
    };
}

pub(crate) use {holds, nested};
