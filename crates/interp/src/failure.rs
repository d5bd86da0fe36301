//! Run-time failures, and the chain of calls that led to one.

use std::fmt;

use kenaz_base::{Sources, Span};

/// More than this many frames, as runaway recursion leaves, help nobody.
const MAX_FRAMES: usize = 32;

/// Why a run stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub message: String,
    /// `file:line:column` of the failed check and of the calls around it, innermost first.
    pub frames: Vec<String>,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)?;
        self.frames.iter().try_for_each(|frame| write!(f, "\n  at {frame}"))
    }
}

impl std::error::Error for Failure {}

/// A failure on its way out of the calls.
pub(crate) struct Fault {
    message: String,
    frames: Vec<Span>,
}

pub(crate) type Outcome<T> = Result<T, Box<Fault>>;

#[cold]
pub(crate) fn fail<T>(message: impl Into<String>) -> Outcome<T> {
    Err(Box::new(Fault { message: message.into(), frames: Vec::new() }))
}

impl Fault {
    pub fn locate(self, sources: &Sources) -> Failure {
        let frames = self.frames.into_iter().map(|span| sources.position(span)).collect();
        Failure { message: self.message, frames }
    }
}

/// A place that a failure names as it passes. Those in the prelude have no span: its callers are
/// to blame.
#[derive(Clone, Copy)]
pub(crate) struct Site(pub Option<Span>);

impl Site {
    #[inline]
    pub fn blame<T>(self, outcome: Outcome<T>) -> Outcome<T> {
        outcome.map_err(|fault| self.add_to(fault))
    }

    #[cold]
    fn add_to(self, mut fault: Box<Fault>) -> Box<Fault> {
        if fault.frames.len() < MAX_FRAMES && fault.frames.last() != self.0.as_ref() {
            fault.frames.extend(self.0);
        }
        fault
    }
}
