//! What goes into a call and what comes out, across back ends and threads.

use kenaz::{Backend, Matrix, Vector};
use ndarray::{array, s};

use crate::support::BACKENDS;

#[test]
fn a_result_stays_on_its_device_and_goes_to_any_other() {
    let steps: Vec<_> =
        BACKENDS.iter().map(|it| it.compile(|xs: Vector<u8>| xs + 1).unwrap()).collect();
    for (&backend, first) in BACKENDS.iter().zip(&steps) {
        let result = first.call([1, 2]).unwrap();
        assert_eq!(result.is_on_device(), backend == Backend::OpenCl);
        std::thread::scope(|scope| {
            for second in &steps {
                scope.spawn(|| {
                    assert_eq!(second.call(&result).unwrap().as_slice().unwrap(), [3, 4])
                });
            }
        });
        assert_eq!(result.as_slice().unwrap(), [2, 3]);
    }
}

#[test]
fn an_ndarray_is_read_in_any_layout() {
    let same = Backend::Multicore.compile(|m: Matrix<i16>| m).unwrap();
    let m = array![[1, 2, 3], [4, 5, 6]];
    for view in
        [m.view(), m.t(), m.slice(s![..;-1, ..;2]), m.slice(s![1.., ..]), m.slice(s![..0, ..])]
    {
        assert_eq!(same.call(view).unwrap().to_ndarray().unwrap(), view);
    }
}

#[test]
fn a_closure_that_differs_only_in_a_captured_constant_is_compiled_again() {
    for zero in [0.0f32, -0.0] {
        let constant = Backend::Multicore.compile(|| Vector::from_slice(&[zero])).unwrap();
        assert_eq!(constant.call().unwrap().as_slice().unwrap()[0].to_bits(), zero.to_bits());
    }
}

#[test]
fn a_closure_that_panics_leaves_nothing_behind() {
    let outer = Backend::Interpreter.compile(|xs: Vector<i32>| {
        let broken = || {
            xs.map(
                |x| if size_of_val(&x) > 0 { std::panic::resume_unwind(Box::new(())) } else { x },
            )
        };
        assert!(std::panic::catch_unwind(broken).is_err());
        let inner = Backend::Interpreter.compile(|ys: Vector<i32>| ys.sum()).unwrap();
        xs * inner.call([1, 2]).unwrap()
    });
    assert_eq!(outer.unwrap().call([5]).unwrap().to_vec().unwrap(), [15]);
}
