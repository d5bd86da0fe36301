//! What can go wrong.

use std::fmt;

/// A result whose error is an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// A failure to compile or to call. A [`Function`](crate::Function) can be called again after one.
///
/// The text says what went wrong and, for an operation that failed, its file and line.
///
/// ```
/// use kenaz::{ErrorKind, Vector};
///
/// let tenth = kenaz::compile(|xs: Vector<u8>| xs.at(9))?;
/// let error = tenth.call(&[1, 2, 3]).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Failure);
/// assert!(error.to_string().starts_with("Index 9 is out of bounds for an array of shape 3."));
/// # kenaz::Result::Ok(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// Where the fault of an [`Error`] lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The closure or the Futhark program cannot be compiled.
    Definition,
    /// An argument is wrong in itself, as is a slice that does not fill its shape.
    Argument,
    /// The call failed as it ran: shapes disagreed, an index was bad, or memory ran out.
    Failure,
    /// A device, its driver, the C compiler or a file is missing or broken.
    Unavailable,
    /// A bug in Kenaz.
    Internal,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error { kind, message: message.into() }
    }

    /// Not `From`, which would put the driver's type in our interface.
    pub(crate) fn of(error: kenaz_driver::Error) -> Error {
        let kind = match error {
            kenaz_driver::Error::Source(_) => ErrorKind::Definition,
            kenaz_driver::Error::Input(_) => ErrorKind::Argument,
            kenaz_driver::Error::Failure(_) => ErrorKind::Failure,
            kenaz_driver::Error::System(_) => ErrorKind::Unavailable,
            kenaz_driver::Error::Internal(_) => ErrorKind::Internal,
        };
        Error::new(kind, error.to_string())
    }

    /// Where the fault lies.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The text, since this is what `unwrap` and `main` show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
