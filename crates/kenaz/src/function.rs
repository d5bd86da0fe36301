//! Compiled closures.

use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::sync::Arc;

use kenaz_driver::{Callable, Embedded, Evaluator};

use crate::argument::{Arguments, Results};
use crate::untyped::entry;
use crate::untyped::tensor::{Kind, Tensor};
use crate::value::{Parts, parts_of};
use crate::{Argument, Error, ErrorKind, Lift, Result, Value};

/// A closure or a function that can be compiled: it takes up to eight [`Value`]s, whose types are the
/// tuple `P`, and returns the value `V`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be compiled",
    note = "give each parameter a type, such as `Expr<f32>` or `Vector<f32>`, and return such a value"
)]
pub trait Definition<P, V> {
    #[doc(hidden)]
    fn params() -> Vec<Kind>;
    #[doc(hidden)]
    fn record(self, arguments: &mut Parts) -> Vec<Tensor>;
}

/// A compiled closure, whose parameters are the tuple `P` and whose result is `V`.
///
/// It is `Send` and `Sync`, and a clone shares the code. Each call uses all of its back end, so calls
/// from several threads take turns.
///
/// ```
/// use kenaz::{Expr, Function, Vector};
///
/// let scale: Function<(Expr<f32>, Vector<f32>), Vector<f32>> = kenaz::compile(|k, xs| k * xs)?;
/// let doubled = scale.call(2.0, vec![1.0, 2.0])?;
/// let result = std::thread::spawn(move || scale.call(10.0, doubled)).join().unwrap()?;
/// assert_eq!(result.as_slice()?, [20.0, 40.0]);
/// # kenaz::Result::Ok(())
/// ```
pub struct Function<P, V> {
    code: Arc<Code>,
    types: PhantomData<fn(P) -> V>,
}

enum Code {
    Compiled(Callable),
    Interpreted(Box<Evaluator>),
}

impl Code {
    fn new(program: Embedded, backend: Option<kenaz_driver::Backend>) -> Result<Code> {
        let code = match backend {
            Some(backend) => {
                program.load(backend).and_then(|it| it.entry(entry::NAME)).map(Code::Compiled)
            }
            None => program.evaluator().map(|it| Code::Interpreted(it.into())),
        };
        code.map_err(Error::of)
    }

    fn call(&self, arguments: Arguments) -> Result<Results> {
        arguments.give(|arguments| match self {
            Code::Compiled(callable) => callable.call(arguments),
            Code::Interpreted(evaluator) => evaluator.call(&arguments),
        })
    }
}

impl<P, V> Function<P, V> {
    #[track_caller]
    pub(crate) fn new<D: Definition<P, V>>(
        backend: Option<kenaz_driver::Backend>,
        definition: D,
    ) -> Result<Self> {
        let run = |arguments: Vec<Tensor>| definition.record(&mut arguments.into_iter());
        let (program, sources) = entry::record(Location::caller(), &D::params(), run)
            .map_err(|fault| Error::new(ErrorKind::Definition, fault))?;
        let code = Code::new(Embedded::new(program, sources), backend)?;
        Ok(Function { code: Arc::new(code), types: PhantomData })
    }
}

impl<P, V> Clone for Function<P, V> {
    fn clone(&self) -> Self {
        Function { code: self.code.clone(), types: PhantomData }
    }
}

impl<P, V> fmt::Debug for Function<P, V> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Function").finish_non_exhaustive()
    }
}

macro_rules! arity {
    ($($P:ident $name:ident)*) => {
        impl<Closure, V: Value, L: Lift<V>, $($P: Value),*> Definition<($($P,)*), V> for Closure
        where
            Closure: FnOnce($($P),*) -> L,
        {
            fn params() -> Vec<Kind> {
                let each: &[Vec<Kind>] = &[$(crate::value::kinds_of::<$P>()),*];
                each.concat()
            }

            fn record(self, _arguments: &mut Parts) -> Vec<Tensor> {
                parts_of(self($($P::put_together(_arguments)),*))
            }
        }

        impl<V: Value, $($P),*> Function<($($P,)*), V> {
            /// Runs it, with an [`Argument`] for each parameter.
            #[allow(unused_mut, clippy::too_many_arguments)]
            pub fn call(&self, $($name: impl Argument<$P>),*) -> Result<V::Output> {
                let mut arguments = Arguments::default();
                $($name.pass(&mut arguments)?;)*
                V::output(&mut self.code.call(arguments)?)
            }
        }
    };
}

arity!();
arity!(A a);
arity!(A a B b);
arity!(A a B b C c);
arity!(A a B b C c D d);
arity!(A a B b C c D d E e);
arity!(A a B b C c D d E e F f);
arity!(A a B b C c D d E e F f G g);
arity!(A a B b C c D d E e F f G g H h);
