//! The C API's functions for each type and entry point, and the manifest's account of them.
//!
//! Each passes its arguments on to a function of `api/values.c`, which works from the tables.

use serde_json::{Value, json};

use super::catalogue::{Catalogue, Entry, Kind, Member, Type, TypeId};
use super::tables::reference;
use super::{Abi, names};
use crate::Backend;

pub struct Functions<'a> {
    catalogue: &'a Catalogue<'a>,
    /// The C type of the memory behind an array.
    raw: &'static str,
    pub declarations: String,
    pub definitions: String,
}

/// `stem0`, `stem1` and so on.
fn numbered(stem: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{stem}{number}")).collect()
}

/// The parameters for a shape or an index, and an array of their values.
fn sizes(stem: &str, rank: usize) -> (String, String) {
    let names = numbered(stem, rank);
    let params = names.iter().map(|name| format!(", int64_t {name}")).collect();
    (params, format!("(const int64_t[]){{{}}}", names.join(", ")))
}

impl<'a> Functions<'a> {
    pub fn new(catalogue: &'a Catalogue<'a>, backend: Backend) -> Self {
        let raw = match backend {
            Backend::OpenCl => "struct _cl_mem *",
            Backend::Cuda => "unsigned long long ",
            Backend::Hip => "void *",
            Backend::C | Backend::Multicore => "unsigned char *",
        };
        let structures =
            catalogue.structures().map(|it| format!("struct futhark_{};\n", it.1.c_name));
        Functions { catalogue, raw, declarations: structures.collect(), definitions: String::new() }
    }

    /// It ends in a space or a star, so that a name can follow.
    fn c_type(&self, ty: TypeId) -> String {
        match &self.catalogue.types[ty] {
            Type { kind: Kind::Primitive, leaves, .. } => names::scalar(leaves[0].element) + " ",
            Type { c_name, .. } => format!("struct futhark_{c_name} *"),
        }
    }

    fn name_of(&self, ty: TypeId) -> &'a str {
        &self.catalogue.types[ty].name
    }

    /// Parameters for values, and an array of their places.
    fn inputs(&self, stem: &str, types: &[TypeId]) -> (String, String) {
        let names = numbered(stem, types.len());
        let params = types
            .iter()
            .zip(&names)
            .map(|(&ty, name)| format!(", const {}{name}", self.c_type(ty)));
        let places: String = names.iter().map(|name| format!("&{name}, ")).collect();
        (params.collect(), format!("(const void *[]){{{places}NULL}}"))
    }

    /// Likewise for results.
    fn outputs(&self, stem: &str, types: &[TypeId]) -> (String, String) {
        let names = numbered(stem, types.len());
        let params =
            types.iter().zip(&names).map(|(&ty, name)| format!(", {}*{name}", self.c_type(ty)));
        let places: String = names.iter().map(|name| format!("{name}, ")).collect();
        (params.collect(), format!("(void *[]){{{places}NULL}}"))
    }

    /// Gives the function's whole name.
    fn add(&mut self, result: &str, name: &str, params: &str, value: &str) -> String {
        let head = format!("{result}futhark_{name}(struct futhark_context *ctx{params})");
        self.declarations += &format!("{head};\n");
        self.definitions += &format!("\n{head} {{\n  return {value};\n}}\n");
        format!("futhark_{name}")
    }

    /// Adds a type's functions, and gives its part of the manifest.
    pub fn of_type(&mut self, id: TypeId, ty: &Type) -> Value {
        self.declarations += &format!("\n// {}\n", ty.name);
        let (own, name) = (self.c_type(id), &ty.c_name);
        let free = self.add(
            "int ",
            &format!("free_{name}"),
            &format!(", {own}obj"),
            "kz_api_free(ctx, obj)",
        );
        if !self.catalogue.is_opaque(ty) {
            let mut ops = self.of_plain_array(id, ty);
            ops["free"] = free.into();
            let (rank, elemtype) = (ty.rank, self.name_of(ty.element));
            return json!({"kind": "array", "ctype": own, "rank": rank, "elemtype": elemtype, "ops": ops});
        }
        let params = format!(", const {own}obj, void **p, size_t *n");
        let store =
            self.add("int ", &format!("store_{name}"), &params, "kz_api_store(ctx, obj, p, n)");
        let value = format!("kz_api_restore(ctx, {}, p)", reference(id));
        let restore = self.add(&own, &format!("restore_{name}"), ", const void *p", &value);
        let (key, structure) = match ty.kind {
            Kind::Sum => ("sum", self.of_sum(id, ty)),
            Kind::Record => {
                let new = self.joiner(&format!("new_{name}"), id, 0);
                ("record", json!({"new": new, "fields": self.projections(id, ty)}))
            }
            _ => self.of_opaque_array(id, ty),
        };
        let ops = json!({"free": free, "store": store, "restore": restore});
        json!({"kind": "opaque", "ctype": own, "ops": ops, key: structure})
    }

    /// What every array has.
    fn of_array(&mut self, id: TypeId, ty: &Type) -> Value {
        let (own, name, element) = (self.c_type(id), &ty.c_name, self.c_type(ty.element));
        let (params, indices) = sizes("i", ty.rank);
        let params = format!(", {element}*out, {own}arr{params}");
        let value = format!("kz_api_index(ctx, arr, {indices}, out)");
        let index = self.add("int ", &format!("index_{name}"), &params, &value);
        let params = format!(", {own}arr");
        let shape = self.add(
            "const int64_t *",
            &format!("shape_{name}"),
            &params,
            "kz_api_shape(ctx, arr)",
        );
        json!({"index": index, "shape": shape})
    }

    fn of_plain_array(&mut self, id: TypeId, ty: &Type) -> Value {
        let (own, name, element) = (self.c_type(id), &ty.c_name, self.c_type(ty.element));
        let ((dims, shape), raw, table) = (sizes("dim", ty.rank), self.raw, reference(id));
        let mut ops = self.of_array(id, ty);
        let mut add = |op: &str, result: &str, params: String, value: String| {
            ops[op] = self.add(result, &format!("{op}_{name}"), &params, &value).into();
        };
        let new = |data: &str, wrap| format!("kz_api_new(ctx, {table}, {data}, {shape}, {wrap})");
        add("new", &own, format!(", const {element}*data{dims}"), new("data", false));
        add("new_raw", &own, format!(", {raw}data{dims}"), new("(void *)(uintptr_t)data", true));
        add(
            "values",
            "int ",
            format!(", {own}arr, {element}*data"),
            "kz_api_values(ctx, arr, data)".into(),
        );
        add(
            "values_raw",
            raw,
            format!(", {own}arr"),
            format!("({})kz_api_raw(ctx, arr)", raw.trim_end()),
        );
        ops
    }

    fn of_opaque_array(&mut self, id: TypeId, ty: &Type) -> (&'static str, Value) {
        let (own, name, element) = (self.c_type(id), &ty.c_name, self.c_type(ty.element));
        let mut ops = self.of_array(id, ty);
        (ops["rank"], ops["elemtype"]) = (ty.rank.into(), self.name_of(ty.element).into());
        if self.catalogue.abi != Abi::V0_25 {
            let (dims, shape) = sizes("dim", ty.rank);
            let params = format!(", {own}*out, {element}*elems{dims}");
            let value = format!("kz_api_gather(ctx, {}, {shape}, elems, out)", reference(id));
            ops["new"] = self.add("int ", &format!("new_{name}"), &params, &value).into();
            let (params, indices) = sizes("i", ty.rank);
            let params = format!(", {own}arr, {element}elem{params}");
            let value = format!("kz_api_set(ctx, arr, {indices}, &elem)");
            ops["set"] = self.add("int ", &format!("set_{name}"), &params, &value).into();
        }
        if ty.variants.is_empty() {
            return ("opaque_array", ops);
        }
        ops["zip"] = self.joiner(&format!("zip_{name}"), id, 0).into();
        ops["fields"] = self.projections(id, ty);
        ("record_array", ops)
    }

    fn member_types(&self, id: TypeId, variant: usize) -> Vec<TypeId> {
        self.catalogue.types[id].variants[variant].members.iter().map(|member| member.ty).collect()
    }

    fn joiner(&mut self, name: &str, id: TypeId, variant: usize) -> String {
        let (params, places) = self.inputs("v", &self.member_types(id, variant));
        let value = format!("kz_api_join(ctx, {}, {variant}, {places}, out)", reference(id));
        self.add("int ", name, &format!(", {}*out{params}", self.c_type(id)), &value)
    }

    fn projections(&mut self, id: TypeId, ty: &Type) -> Value {
        let fields = ty.variants[0].members.iter().enumerate();
        let fields = fields.map(|(at, Member { name, ty: field, .. })| {
            let function = format!("project_{}_{}", ty.c_name, names::escaped(name));
            let params = format!(", {}*out, const {}obj", self.c_type(*field), self.c_type(id));
            let project = self.add(
                "int ",
                &function,
                &params,
                &format!("kz_api_project(ctx, obj, {at}, out)"),
            );
            json!({"name": name, "type": self.name_of(*field), "project": project})
        });
        fields.collect()
    }

    fn of_sum(&mut self, id: TypeId, ty: &Type) -> Value {
        let object = format!(", const {}obj", self.c_type(id));
        let variants = ty.variants.iter().enumerate().map(|(number, variant)| {
            let name = format!("{}_{}", ty.c_name, names::escaped(&variant.name));
            let construct = self.joiner(&format!("new_{name}"), id, number);
            let types = self.member_types(id, number);
            let (params, places) = self.outputs("v", &types);
            let value = format!("kz_api_destruct(ctx, obj, {number}, {places})");
            let destruct = self.add("int ", &format!("destruct_{name}"), &(params + &object), &value);
            let payload: Value = types.iter().map(|&ty| self.name_of(ty)).collect();
            json!({"name": variant.name, "construct": construct, "destruct": destruct, "payload": payload})
        });
        let variants: Value = variants.collect();
        let variant = self.add(
            "int ",
            &format!("variant_{}", ty.c_name),
            &object,
            "kz_api_variant(ctx, obj)",
        );
        json!({"variant": variant, "variants": variants})
    }

    /// Adds an entry point's function, and gives its part of the manifest.
    pub fn of_entry(&mut self, number: usize, entry: &Entry) -> Value {
        let (signature, results) = (entry.signature, self.catalogue.outputs(entry));
        self.declarations += "\n";
        for line in signature.doc.lines() {
            // A backslash or its trigraph would continue the comment, and cffi heeds `/*` in one.
            let line = line.trim_end_matches([' ', '\t', '\\', '/']).replace("/*", "/ *");
            self.declarations += &format!("// {line}\n");
        }
        let (out_params, outs) = self.outputs("out", &results);
        let (in_params, ins) = self.inputs("in", &entry.params);
        let value =
            format!("kz_api_call(ctx, {number}, {ins}, {}, {outs})", self.catalogue.splits(entry));
        let name = format!("entry_{}", names::escaped(&signature.name));
        let function = self.add("int ", &name, &(out_params + &in_params), &value);

        let inputs = signature.params.iter().zip(&entry.params).map(|(param, &ty)| {
            json!({"name": param.name, "type": self.name_of(ty), "unique": param.consumed})
        });
        let mut described = json!({
            "cfun": function,
            "inputs": inputs.collect::<Value>(),
            "tuning_params": entry.tuning_parameters,
            "attributes": signature.attributes,
        });
        let output =
            |&ty: &TypeId| json!({"type": self.name_of(ty), "unique": signature.result_unique});
        match self.catalogue.abi {
            Abi::V0_25 => described["outputs"] = results.iter().map(output).collect(),
            Abi::V0_27 => described["output"] = output(&entry.result),
        }
        if !signature.doc.is_empty() {
            described["doc"] = signature.doc.clone().into();
        }
        described
    }
}
