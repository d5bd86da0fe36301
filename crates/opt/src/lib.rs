//! Simplifies, fuses and parallelises the IR.

mod ad;
mod aliases;
mod array_folds;
mod concat;
mod copies;
mod dead_code;
mod edit;
mod flatten;
mod fuse;
mod hoist;
mod inline;
mod inspect;
mod irregular;
mod nests;
mod parallelise;
mod products;
mod simplify;
mod small_arrays;
mod tail_calls;

use kenaz_base::Diagnostic;
use kenaz_ir::Program;

pub use ad::expand_derivatives;
pub use array_folds::remove_array_folds;
pub use copies::insert_copies;
pub use dead_code::remove_dead_code;
pub use flatten::flatten;
pub use fuse::fuse;
pub use hoist::hoist_invariants;
pub use inline::inline;
pub use irregular::flatten_irregular;
pub use nests::{join_nest, join_nests};
pub use parallelise::parallelise;
pub use products::expose_products;
pub use simplify::simplify;
pub use tail_calls::loop_tail_calls;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Cpu,
    Gpu,
}

/// A pass and its name.
pub type Pass = (&'static str, Box<dyn Fn(&mut Program) -> Result<(), Diagnostic>>);

/// A pass that accepts every program.
fn pass(name: &'static str, transform: fn(&mut Program)) -> Pass {
    let transform = move |program: &mut Program| {
        transform(program);
        Ok(())
    };
    (name, Box::new(transform))
}

/// The passes between lowering and memory planning, in order.
pub fn passes(target: Target) -> Vec<Pass> {
    let mut passes = vec![
        pass("inline", inline),
        pass("simplify", simplify),
        pass("tail-calls", loop_tail_calls),
        ("derivatives", Box::new(move |program| expand_derivatives(program, target))),
        pass("array-folds", remove_array_folds),
        pass("simplify", simplify),
        pass("fuse", fuse),
        pass("hoist", hoist_invariants),
        pass("simplify", simplify),
    ];
    passes.extend(match target {
        Target::Cpu => vec![pass("products", expose_products), pass("parallelise", parallelise)],
        Target::Gpu => vec![pass("irregular", flatten_irregular), pass("flatten", flatten)],
    });
    passes.push(pass("insert-copies", insert_copies));
    passes
}
