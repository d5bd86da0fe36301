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
mod nests;
mod parallelise;
mod simplify;
mod small_arrays;
mod tail_calls;

use kenaz_ir::Program;

pub use ad::expand_derivatives;
pub use array_folds::remove_array_folds;
pub use copies::insert_copies;
pub use dead_code::remove_dead_code;
pub use flatten::flatten;
pub use fuse::fuse;
pub use hoist::hoist_invariants;
pub use inline::inline;
pub use nests::{join_nest, join_nests};
pub use parallelise::parallelise;
pub use simplify::simplify;
pub use tail_calls::loop_tail_calls;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Cpu,
    Gpu,
}

/// A pass and its name.
pub type Pass = (&'static str, fn(&mut Program));

/// The passes between lowering and memory planning, in order.
pub fn passes(target: Target) -> Vec<Pass> {
    let place: Pass = match target {
        Target::Cpu => ("parallelise", parallelise),
        Target::Gpu => ("flatten", flatten),
    };
    vec![
        ("inline", inline),
        ("simplify", simplify),
        ("tail-calls", loop_tail_calls),
        ("array-folds", remove_array_folds),
        ("simplify", simplify),
        ("fuse", fuse),
        ("hoist", hoist_invariants),
        ("simplify", simplify),
        place,
        ("insert-copies", insert_copies),
    ]
}
