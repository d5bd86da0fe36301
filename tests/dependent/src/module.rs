//! Calls a Futhark file that the build script has made a module of.
#![forbid(unsafe_code)]
#![deny(warnings)]

mod shapes {
    kenaz::include_futhark!("shapes");
}

use kenaz::{Backend, Buffer, ErrorKind};
use shapes::{Point, Polygon, Program, Shape};

fn main() -> kenaz::Result<()> {
    let program = Program::load(Backend::from_env()?)?;
    assert_eq!(program.row_sums((&[1, 2, 3, 4][..], [2, 2]))?.as_slice()?, [3, 7]);

    let corners = Buffer::new(&[Point { x: 1.0, y: 2.0 }], &[1])?;
    let mirrored = program.mirror(Polygon { corners, closed: false })?;
    assert_eq!(
        (mirrored.corners.to_vec()?, mirrored.closed),
        (vec![Point { x: 2.0, y: 1.0 }], true)
    );

    assert_eq!(program.grow(Shape::Empty)?, Shape::Step(-1, true));
    assert_eq!(
        program.grow(Shape::Step(-1, true))?,
        Shape::Circle(Point { x: 1.0, y: 2.0 }, u32::MAX)
    );

    let (counter, _) = program.next(program.start(())?)?;
    assert_eq!([program.next(&counter)?.1, program.next(&counter)?.1], [1, 1]);

    let given = [1, 2];
    assert_eq!((program.move_(&given, 1)?.to_vec()?, given), (vec![1, 0], [1, 2]));
    assert!(program.move_(&given, 2).unwrap_err().to_string().contains("shapes.fut:"));

    let (half, (), firsts) = program.halve((half::f16::ONE, [(7, true)]))?;
    assert_eq!((half.to_f32(), firsts.to_vec()?), (0.5, vec![7]));

    assert_eq!(
        Program::load(Backend::Cuda).err().map(|it| it.kind()),
        Some(ErrorKind::Unavailable)
    );
    Ok(())
}
