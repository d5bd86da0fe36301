//! Programs that are loaded into this process.

use std::sync::LazyLock;

use kenaz_driver::{
    Argument, Backend, Build, Error, Files, Leaf, Library, Options, PrimType, Scalar, read_values,
};

const PROGRAM: &str = "\
def primes : [3]u8 = [2, 3, 5]
entry constant = primes
entry twice (xs: []u8) = (xs, xs)
entry bump (xs: *[]u8) (i: i64) = xs with [i] = xs[i] + 1
entry total (xs: []u16) (n: i64) = i64.sum (tabulate n (\\i -> i64.u16 xs[i % length xs]))
";

fn load(text: &str) -> Library {
    let files = Files { main: "p.fut".into(), texts: [("p.fut".into(), text.into())].into() };
    let options = Options { backend: Backend::Multicore, safe: false };
    Build::library(files, options).unwrap().load().unwrap()
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| load(PROGRAM));

fn call(name: &str, arguments: Vec<Argument>) -> Result<Vec<Leaf>, Error> {
    LIBRARY.entry(name)?.call(arguments)
}

fn three(bytes: &[u8; 3]) -> Argument<'_> {
    Argument::Host { element: PrimType::U8, shape: &[3], bytes }
}

fn index(index: i64) -> Argument<'static> {
    Argument::Scalar(Scalar::from(index))
}

fn arrays(leaves: Vec<Leaf>) -> Vec<kenaz_driver::Array> {
    let array = |leaf| if let Leaf::Array(array) = leaf { array } else { panic!("a scalar") };
    leaves.into_iter().map(array).collect()
}

#[test]
fn results_share_memory_with_nothing() {
    let given = [1, 2, 3];
    let mut both = arrays(call("twice", vec![three(&given)]).unwrap());
    both[0].bytes_mut().unwrap().fill(9);
    assert_eq!((both[1].bytes().unwrap(), given), (&[1, 2, 3][..], [1, 2, 3]));
    arrays(call("constant", vec![]).unwrap())[0].bytes_mut().unwrap().fill(9);
    assert_eq!(arrays(call("constant", vec![]).unwrap())[0].bytes().unwrap(), [2, 3, 5]);
}

#[test]
fn only_an_array_that_is_given_away_is_overwritten() {
    let given = [1, 2, 3];
    let first = arrays(call("bump", vec![three(&given), index(0)]).unwrap()).remove(0);
    let second = arrays(call("bump", vec![Argument::Array(&first), index(1)]).unwrap()).remove(0);
    assert_eq!((given, first.bytes().unwrap()), ([1, 2, 3], &[2, 2, 3][..]));
    let address = second.address();
    let third = arrays(call("bump", vec![Argument::Given(second), index(2)]).unwrap()).remove(0);
    assert_eq!((third.address(), third.bytes().unwrap()), (address, &[2, 3, 4][..]));
}

#[test]
fn a_failure_names_its_line_and_leaves_the_program_usable() {
    let message = |arguments| call("bump", arguments).err().unwrap().to_string();
    assert!(message(vec![three(&[0; 3]), index(3)]).contains("p.fut:4:"));
    assert!(message(vec![index(3)]).contains("takes ([]u8, i64), but was given (i64)"));
    let short = Argument::Host { element: PrimType::U8, shape: &[4], bytes: &[0; 3] };
    assert!(message(vec![short, index(0)]).contains("[4] cannot be made of 3 elements"));
    assert!(call("bump", vec![three(&[0; 3]), index(2)]).is_ok());
}

#[test]
fn an_array_outlives_its_program_and_passes_to_another() {
    let made =
        load("entry main (n: i64) = replicate n 7u8").entry("main").unwrap().call(vec![index(2)]);
    let results = call("twice", made.unwrap().iter().map(Argument::from).collect()).unwrap();
    assert_eq!([results[1].to_value().unwrap()], *read_values(b"[7u8, 7u8]").unwrap());
}

#[test]
fn threads_can_call_at_once_with_input_at_any_address() {
    std::thread::scope(|scope| {
        for start in 0..4 {
            scope.spawn(move || {
                kenaz_driver::set_threads(start);
                let bytes = &[1; 8][start..][..4];
                let xs = Argument::Host { element: PrimType::U16, shape: &[2], bytes };
                let total = call("total", vec![xs, index(1_000_000)]).unwrap();
                assert_eq!(total[0].to_value().unwrap().get(0).as_i64(), 257_000_000);
            });
        }
    });
}
