//! Hand-built programs that the verifier or the evaluator must accept or catch.

use kenaz_base::{EntryType, PrimOp, PrimType, Scalar, Sources, Span};
use kenaz_data::Value;
use kenaz_ir::*;

/// A program whose entry point takes nothing, and returns the `i64`s that `build` gives.
fn program(build: impl FnOnce(&mut Builder) -> Vec<Atom>) -> (Program, Sources) {
    let (mut program, mut sources) = (Program::default(), Sources::default());
    let span = Span { file: sources.add("test.fut", ""), start: 0, end: 0 };
    let origin = program.tables.origin(span, None);
    let body = Builder::new(&mut program.tables, origin).body(build);
    let count = body.results.len();
    let function = Function {
        name: "main".into(),
        origin,
        params: Vec::new(),
        consumed: Vec::new(),
        results: (0..count).map(|_| program.tables.var(Type::SIZE)).collect(),
        fresh: vec![false; count],
        no_inline: false,
        body,
    };
    let signature = kenaz_base::Signature {
        name: "main".into(),
        doc: String::new(),
        attributes: Vec::new(),
        params: Vec::new(),
        result: EntryType::tuple(vec![EntryType::plain(PrimType::I64, 0); count]),
        result_unique: false,
    };
    let id = FunctionId::from_u32(0);
    program.functions.insert(id, function);
    program.entries.push(Entry { signature, function: id });
    (program, sources)
}

#[track_caller]
fn rejects(stage: Stage, fault: &str, build: impl FnOnce(&mut Builder) -> Vec<Atom>) {
    let message = verify(&program(build).0, stage).unwrap_err();
    assert!(message.contains(fault), "{message}");
}

fn run(stage: Stage, build: impl FnOnce(&mut Builder) -> Vec<Atom>) -> Result<Vec<i64>, String> {
    let (program, sources) = program(build);
    verify(&program, stage)?;
    let results = evaluate(&program, &sources, &program.entries[0], &[], &mut |_| {})?;
    Ok(results.iter().flat_map(Value::scalars).map(Scalar::as_i64).collect())
}

fn iota(b: &mut Builder, size: i64) -> Var {
    b.tabulate(size.into(), |_, index| vec![index])[0]
}

#[test]
fn a_variable_ends_with_its_body() {
    rejects(Stage::Combinators, "not in scope", |b| {
        let mut escaped = Vec::new();
        b.tabulate(2.into(), |_, index| {
            escaped.push(index);
            vec![index]
        });
        escaped
    });
}

#[test]
fn sizes_and_certificates_must_be_in_scope() {
    rejects(Stage::Combinators, "in the type of", |b| {
        let size = b.tables.var(Type::SIZE);
        b.bind(Type::SIZE.lift(&[size.into()]), Op::Scratch);
        Vec::new()
    });
    rejects(Stage::Combinators, "not in scope", |b| {
        let (cert, result) = (b.tables.var(Type::Scalar(PrimType::Unit)), b.tables.var(Type::SIZE));
        b.push(vec![result], Op::Atom(1.into()), vec![cert]);
        Vec::new()
    });
}

#[test]
fn a_variable_is_bound_once() {
    rejects(Stage::Combinators, "bound twice", |b| {
        let var = b.bind(Type::SIZE, Op::Atom(1.into()));
        b.push(vec![var], Op::Atom(2.into()), Vec::new());
        Vec::new()
    });
}

#[test]
fn types_and_constant_sizes_must_agree() {
    rejects(Stage::Combinators, "has type bool, not i64", |b| {
        b.bind(Type::SIZE, Op::Prim(PrimOp::Add, PrimType::I64, vec![1.into(), true.into()]));
        Vec::new()
    });
    rejects(Stage::Combinators, "[2]i64 does not agree with [3]i64", |b| {
        let array = iota(b, 2);
        b.bind(Type::SIZE.lift(&[3.into()]), Op::Copy(array));
        Vec::new()
    });
}

#[test]
fn each_stage_has_its_own_forms() {
    rejects(Stage::Parallel, "still open", |b| {
        iota(b, 2);
        Vec::new()
    });
    rejects(Stage::Planned, "at this stage", |b| {
        b.bind(Type::SIZE.lift(&[1.into()]), Op::Scratch);
        Vec::new()
    });
}

#[test]
fn an_update_leaves_the_old_array_as_it_was() {
    let results = run(Stage::Combinators, |b| {
        let mut versions = vec![iota(b, 3)];
        for value in [7, 8] {
            let (array, view) = (versions[versions.len() - 1], View::row(&[1.into()], 1));
            let update = Op::Update { array, view, value: value.into() };
            versions.push(b.bind(b.tables.type_of(array), update));
        }
        versions.into_iter().map(|array| b.index(array, &[1.into()]).into()).collect()
    });
    assert_eq!(results, Ok(vec![1, 7, 8]));
}

#[test]
fn an_unchecked_index_is_an_internal_error() {
    let results = run(Stage::Combinators, |b| {
        let array = iota(b, 3);
        vec![b.index(array, &[3.into()]).into()]
    });
    assert!(results.unwrap_err().starts_with("internal error: an unchecked index [3]"));
}

#[test]
fn a_reduction_runs_along_the_last_axis() {
    let results = run(Stage::Parallel, |b| {
        let [row, column, left, right] = [(); 4].map(|()| b.tables.var(Type::SIZE));
        let lambda =
            Lambda { params: vec![left, right], body: b.body(|b| vec![b.add(left, right)]) };
        let operators = vec![Operator { lambda, neutral: vec![0.into()], commutative: true }];
        let seg = SegOp {
            level: Level::Parallel,
            space: vec![
                Axis { index: row, size: 2.into() },
                Axis { index: column, size: 3.into() },
            ],
            targets: Vec::new(),
            body: b.body(|b| vec![b.add(row, column)]),
            fold: Fold::Reduce { operators, finish: Lambda::default() },
        };
        let totals = b.bind(Type::SIZE.lift(&[2.into()]), Op::Seg(Box::new(seg)));
        (0..2).map(|row| b.index(totals, &[row.into()]).into()).collect()
    });
    assert_eq!(results, Ok(vec![3, 6]));
}
