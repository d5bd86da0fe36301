//! Records a closure as a program with one entry point.

use std::panic::Location;

use kenaz_base::{EntryParam, EntryType, PrimType, Signature, Sources};
use kenaz_ir::{Atom, Body, Entry, Function, FunctionId, Program, Substitution, Tables, Type, Var};

use super::checks::{SHAPES_DISAGREE, conform};
use super::narrow::narrow;
use super::tensor::{Kind, Tensor, leaves_of};
use super::trace::{self, Trace, var, vars};

pub const NAME: &str = "function";

/// Fails with the first misuse of an expression.
pub fn record(
    location: &Location,
    params: &[Kind],
    function: impl FnOnce(Vec<Tensor>) -> Vec<Tensor>,
) -> Result<(Program, Sources), String> {
    let mut given = Vec::new();
    let (mut trace, (origin, returned)) = trace::record(location, || {
        let origin = trace::with(|trace| trace.origin);
        let arguments = params.iter().map(|kind| parameter(kind, &mut given)).collect();
        (origin, leaves_of(&function(arguments)))
    });
    if let Some(fault) = trace.fault.take() {
        return Err(fault);
    }
    let params = with_sizes(&given, &trace.tables);
    let body = finish_body(&mut trace, &given, &returned);
    let Trace { mut tables, sources, .. } = trace;
    let signature = signature(&given, &returned, &tables);
    let results: Vec<Atom> = returned.iter().map(|&leaf| of_any_size(leaf, &mut tables)).collect();
    let results = vars(&with_sizes(&results, &tables));
    let function = Function {
        name: NAME.into(),
        origin,
        consumed: vec![false; params.len()],
        params: vars(&params),
        fresh: vec![false; results.len()],
        results,
        no_inline: false,
        body,
    };
    let id = FunctionId::from_u32(0);
    let (functions, entries) = ([(id, function)].into(), vec![Entry { signature, function: id }]);
    Ok((Program { tables, functions, entries, ..Program::default() }, sources))
}

/// Each leaf comes with sizes of its own, and is added to `given`.
fn parameter(kind: &Kind, given: &mut Vec<Atom>) -> Tensor {
    let leaf = |&element: &PrimType| {
        let sizes: Vec<Var> = (0..kind.rank).map(|_| var(Type::SIZE)).collect();
        trace::with(|trace| trace.argument_sizes.extend(sizes.iter().map(|&size| (size, size))));
        Tensor::fresh(&[element], &trace::atoms(&sizes))
    };
    let leaves: Vec<Tensor> = kind.elements.iter().map(leaf).collect();
    given.extend(leaves_of(&leaves));
    let shape = &leaves[0].shape;
    let alike: Vec<Tensor> = leaves.iter().map(|it| conform(it, shape, SHAPES_DISAGREE)).collect();
    Tensor::new(shape, leaves_of(&alike))
}

fn finish_body(trace: &mut Trace, given: &[Atom], returned: &[Atom]) -> Body {
    let results = with_sizes(returned, &trace.tables);
    let mut body = Body { stmts: std::mem::take(trace.statements()), results };
    let mut same_sizes = Substitution::default();
    trace.argument_sizes.iter().for_each(|&(size, same)| same_sizes.insert(size, same));
    given.iter().for_each(|leaf| same_sizes.apply_to_type(leaf.array(), &mut trace.tables));
    same_sizes.apply(&mut body, &mut trace.tables);
    narrow(&mut body, &mut trace.tables);
    body.stmts.splice(0..0, trace.opening_checks.drain(..));
    body
}

/// In the order of an entry point's parameters and results.
fn with_sizes(leaves: &[Atom], tables: &Tables) -> Vec<Atom> {
    leaves.iter().flat_map(|&leaf| tables.shape(leaf)).chain(leaves).copied().collect()
}

fn of_any_size(leaf: Atom, tables: &mut Tables) -> Atom {
    let mut ty = tables.type_of(leaf);
    ty.shape_mut().iter_mut().for_each(|size| *size = tables.var(Type::SIZE).into());
    tables.var(ty).into()
}

fn signature(given: &[Atom], returned: &[Atom], tables: &Tables) -> Signature {
    let ty = |&leaf: &Atom| EntryType::plain(tables.element(leaf), tables.shape(leaf).len());
    let param = |leaf: &Atom| EntryParam { name: leaf.to_string(), ty: ty(leaf), consumed: false };
    Signature {
        name: NAME.into(),
        doc: String::new(),
        attributes: Vec::new(),
        params: given.iter().map(param).collect(),
        result: EntryType::tuple(returned.iter().map(ty).collect()),
        result_unique: false,
    }
}
