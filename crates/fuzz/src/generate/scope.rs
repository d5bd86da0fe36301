//! What is known at the place where an expression is wanted.

use crate::types::{Size, Type};

/// About the most scalars that one expression may handle in a whole run.
const WORK_LIMIT: u64 = 25_000;

#[derive(Clone)]
pub(super) struct Scope {
    pub variables: Vec<(String, Type)>,
    pub sizes: Vec<Size>,
    /// How often the place is reached in a run, at most.
    pub trips: u64,
    pub depth: usize,
    /// Whether a result surely depends on every scalar of the value, so that a check may fail.
    pub demanded: bool,
}

impl Scope {
    pub fn new(sizes: Vec<Size>) -> Scope {
        Scope { variables: Vec::new(), sizes, trips: 1, depth: 0, demanded: false }
    }

    /// The scope of a body that runs up to `count` times.
    pub fn repeated(&self, count: u64) -> Scope {
        Scope { trips: self.trips * count.max(1), ..self.clone() }
    }

    pub fn affords(&self, work: u64) -> bool {
        self.trips * work <= WORK_LIMIT
    }
}
