//! Drops the definitions that no entry point reaches, and numbers the rest again.

use cranelift_entity::{EntityRef, PrimaryMap};

use crate::typed::{Def, DefId, Exp, ExpKind, Index, LoopForm, Program, Size, StaticArg, Type};

/// For each definition, whether it is one of `roots` or is needed by one.
pub fn reached(defs: &mut PrimaryMap<DefId, Def>, roots: impl Iterator<Item = DefId>) -> Vec<bool> {
    let mut reached = vec![false; defs.len()];
    roots.for_each(|root| reached[root.index()] = true);
    for (id, def) in defs.iter_mut().rev() {
        if reached[id.index()] {
            in_def(def, &mut |used| reached[used.index()] = true);
        }
    }
    reached
}

pub fn keep_reachable(mut program: Program) -> Program {
    let reached = reached(&mut program.defs, program.entries.iter().map(|entry| entry.def));
    let (mut defs, mut new_ids) = (PrimaryMap::new(), Vec::new());
    for (id, mut def) in program.defs {
        new_ids.push(defs.next_key());
        if reached[id.index()] {
            in_def(&mut def, &mut |used| *used = new_ids[used.index()]);
            defs.push(def);
        }
    }
    program.entries.iter_mut().for_each(|entry| entry.def = new_ids[entry.def.index()]);
    Program { defs, ..program }
}

type Visit<'a> = &'a mut dyn FnMut(&mut DefId);

fn in_def(def: &mut Def, visit: Visit) {
    in_exp(&mut def.function.body, visit);
    in_type(&mut def.result, visit);
}

fn in_size(size: &mut Size, visit: Visit) {
    if let Size::Exp(exp) = size {
        in_exp(exp, visit);
    }
}

fn in_type(ty: &mut Type, visit: Visit) {
    match ty {
        Type::Prim(_) | Type::Function | Type::Param(_) => {}
        Type::Array(size, row) => {
            in_size(size, visit);
            in_type(row, visit);
        }
        Type::Record(fields) => fields.iter_mut().for_each(|(_, field)| in_type(field, visit)),
        Type::Sum(all) => {
            all.iter_mut().flat_map(|(_, parts)| parts).for_each(|part| in_type(part, visit))
        }
        Type::Acc(array) => in_type(array, visit),
    }
}

fn in_exp(exp: &mut Exp, visit: Visit) {
    match &mut exp.kind {
        ExpKind::Global(def, _) => visit(def),
        ExpKind::Hole(ty)
        | ExpKind::EmptyArray(ty)
        | ExpKind::Construct { ty, .. }
        | ExpKind::Intrinsic(_, _, ty)
        | ExpKind::Coerce { ty, .. } => in_type(ty, visit),
        ExpKind::Loop(parts) => in_type(&mut parts.ty, visit),
        _ => {}
    }
    if let ExpKind::Local(_, args) | ExpKind::Global(_, args) = &mut exp.kind {
        args.iter_mut().for_each(|arg| match arg {
            StaticArg::Type(ty) => in_type(ty, visit),
            StaticArg::Size(size) => in_size(size, visit),
        });
    }
    subexpressions(&mut exp.kind).into_iter().for_each(|inner| in_exp(inner, visit));
}

fn index_parts(indices: &mut [Index]) -> impl Iterator<Item = &mut Exp> {
    let parts = indices.iter_mut().flat_map(|index| match index {
        Index::At(at) => [Some(at), None, None],
        Index::Slice { start, end, stride } => [start.as_mut(), end.as_mut(), stride.as_mut()],
    });
    parts.flatten()
}

fn subexpressions(kind: &mut ExpKind) -> Vec<&mut Exp> {
    use ExpKind::*;
    match kind {
        Literal(_) | Literals(..) | Local(..) | Global(..) | Hole(_) | EmptyArray(_) => Vec::new(),
        Record(all)
        | Array(all)
        | Construct { payload: all, .. }
        | Prim(_, _, all)
        | Intrinsic(_, all, _) => all.iter_mut().collect(),
        Project(only, _) | Coerce { value: only, .. } | Attributed(_, only) => vec![only],
        UpdateField { record: a, value: b, .. }
        | Equal(a, b)
        | Assert { condition: a, body: b, .. } => vec![a, b],
        Range { start, second, end, .. } => {
            [Some(&mut **start), second.as_deref_mut(), Some(end)].into_iter().flatten().collect()
        }
        Index(array, indices) => index_parts(indices).chain([&mut **array]).collect(),
        Update { indices, value, array } => {
            index_parts(indices).chain([&mut **value, array]).collect()
        }
        Apply(function, args) => args.iter_mut().chain([&mut **function]).collect(),
        Lambda(function) => vec![&mut function.body],
        Block(pairs, other) | Match(other, pairs) => {
            pairs.iter_mut().map(|(_, exp)| exp).chain([&mut **other]).collect()
        }
        If(condition, then, otherwise) => vec![condition, then, otherwise],
        Loop(parts) => {
            let (LoopForm::For { bound: control, .. }
            | LoopForm::ForIn { array: control, .. }
            | LoopForm::While(control)) = &mut parts.form;
            vec![&mut parts.init, control, &mut parts.body]
        }
    }
}
