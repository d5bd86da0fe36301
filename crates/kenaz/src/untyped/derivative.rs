//! Derivatives, which the optimiser expands.

use kenaz_ir::{Atom, Body, Derivative, Lambda, Mode, Op, Type};

use super::checks::conform;
use super::tensor::{Tensor, leaves_of};
use super::trace::{self, push, scoped, var, vars};

fn like(tensors: &[Tensor]) -> Vec<Tensor> {
    tensors.iter().map(|tensor| Tensor::fresh(&tensor.elements(), &tensor.shape)).collect()
}

fn conform_all(tensors: &[Tensor], to: &[Tensor], template: &str) -> Vec<Tensor> {
    tensors.iter().zip(to).map(|(tensor, to)| conform(tensor, &to.shape, template)).collect()
}

/// The function's value, and the adjoint of its argument.
pub fn reverse(
    function: impl FnOnce(Vec<Tensor>) -> Vec<Tensor>,
    argument: &[Tensor],
    adjoint: &[Tensor],
) -> [Vec<Tensor>; 2] {
    let params = like(argument);
    let template = "An adjoint of shape {} does not fit a result of shape {}.";
    let body =
        trace::body(|| leaves_of(&conform_all(&function(params.clone()), adjoint, template)));
    let function = Lambda { params: vars(&leaves_of(&params)), body };
    let mode = Mode::Reverse(leaves_of(adjoint));
    let results = [like(adjoint), like(argument)];
    let derivative = Derivative { function, args: leaves_of(argument), mode };
    push(vars(&leaves_of(&results.concat())), Op::Derivative(Box::new(derivative)), &[]);
    results
}

/// The function's value, and its tangent.
pub fn forward(
    function: impl FnOnce(Vec<Tensor>) -> Vec<Tensor>,
    argument: &[Tensor],
    tangent: &[Tensor],
) -> [Vec<Tensor>; 2] {
    let template = "An argument of shape {} has a tangent of shape {}.";
    let mode = Mode::Forward(leaves_of(&conform_all(tangent, argument, template)));
    let params = like(argument);
    let first = params[0].leaves[0].array();
    let (stmts, mut value) = scoped(|| function(params.clone()));
    // The function returns the sizes that it binds, before the leaves.
    let (mut inner_sizes, mut sizes) = (Vec::new(), Vec::new());
    for size in value.iter_mut().flat_map(|tensor| &mut tensor.shape) {
        if size.as_var().is_some_and(|var| var >= first) {
            inner_sizes.push(std::mem::replace(size, var(Type::SIZE).into()));
            sizes.push(*size);
        }
    }
    let body = Body { stmts, results: [inner_sizes, leaves_of(&value)].concat() };
    let function = Lambda { params: vars(&leaves_of(&params)), body };
    let results = [like(&value), like(&value)];
    let unused: Vec<Atom> = sizes.iter().map(|_| var(Type::SIZE).into()).collect();
    let bound = [sizes, leaves_of(&results[0]), unused, leaves_of(&results[1])].concat();
    let derivative = Derivative { function, args: leaves_of(argument), mode };
    push(vars(&bound), Op::Derivative(Box::new(derivative)), &[]);
    results
}
