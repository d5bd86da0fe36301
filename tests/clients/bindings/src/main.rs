#[allow(warnings)]
mod points {
    include!(concat!(env!("OUT_DIR"), "/points.rs"));
}

use points::{ArrayF32D1, Context, Error, Point};

fn main() -> Result<(), Error> {
    let context = Context::new()?;
    let xs = ArrayF32D1::new(&context, [3], [3.0, 5.0, 1.0])?;
    let ys = ArrayF32D1::new(&context, [3], [4.0, 12.0, 0.0])?;
    assert!(matches!(context.element(&xs, 3), Err(Error::Code(2))));
    assert!(context.get_error().is_some_and(|message| message.contains("out of bounds")));
    assert_eq!(context.norms(&xs, &ys)?.get()?, [5.0, 13.0, 1.0]);
    assert_eq!(context.extremes(&xs)?, (1.0, 5.0));
    assert_eq!(context.centre(&xs, &ys)?.get_x()?, 3.0);
    assert_eq!(context.across(&Point::new(&context, 7.0, 8.0)?)?, 7.0);
    Ok(())
}
