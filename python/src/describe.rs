//! Entry points and their types, as the JSON that `_types.py` reads.

use kenaz_base::{EntryStructure, EntryType, Part, PrimType, Signature};
use serde_json::{Value, json};

/// `()` has no bytes. An array of them is stood in for by one of booleans.
pub fn dtype_name(element: PrimType) -> &'static str {
    use PrimType::*;
    match element {
        I8 => "int8",
        I16 => "int16",
        I32 => "int32",
        I64 => "int64",
        U8 => "uint8",
        U16 => "uint16",
        U32 => "uint32",
        U64 => "uint64",
        F16 => "float16",
        F32 => "float32",
        F64 => "float64",
        Bool | Unit => "bool",
    }
}

pub fn signature(signature: &Signature) -> Value {
    let params: Vec<_> = signature.params.iter().map(|it| json!([it.name, ty(&it.ty)])).collect();
    let result = ty(&signature.result);
    json!({"name": signature.name, "doc": signature.doc, "params": params, "result": result})
}

fn ty(whole: &EntryType) -> Value {
    let part = |part: &Part| json!([ty(part.ty), part.leaves]);
    let (kind, parts) = match &whole.structure {
        _ if whole.is_abstract => ("opaque", Value::Null),
        _ if whole.as_plain().is_some() => ("plain", Value::Null),
        _ if whole.is_unit() => ("unit", Value::Null),
        EntryStructure::Array(row) => ("array", ty(row)),
        EntryStructure::Sum(_) => {
            let constructors = whole.constructors();
            let described = constructors
                .iter()
                .map(|(name, payload)| json!([name, payload.iter().map(part).collect::<Value>()]));
            ("sum", described.collect())
        }
        _ => {
            let kind = if whole.is_tuple() { "tuple" } else { "record" };
            (kind, whole.fields().iter().map(|(name, field)| json!([name, part(field)])).collect())
        }
    };
    let leaves: Vec<_> =
        whole.leaves().iter().map(|leaf| (dtype_name(leaf.element), leaf.rank)).collect();
    json!({"name": whole.name, "kind": kind, "parts": parts, "leaves": leaves})
}
