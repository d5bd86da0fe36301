//! Prints a catalogue as the tables of `api/interface.h`.

use kenaz_base::{Leaf, PrimType, Role};

use super::Abi;
use super::catalogue::{Catalogue, Entry, Kind, Type, TypeId};
use crate::c::{Writer, emit, text};

pub fn reference(ty: TypeId) -> String {
    format!("&kz_types[{ty}]")
}

pub fn tables(catalogue: &Catalogue) -> String {
    let mut out = Writer::default();
    let count = catalogue.types.len();
    emit!(out, "\nstatic const kz_type kz_types[{count}];");
    out.open(&format!("static const kz_type kz_types[{count}] ="));
    catalogue.types.iter().for_each(|ty| type_row(&mut out, ty, catalogue.abi));
    out.close_with(";");
    out.open("\nstatic const kz_entry_types kz_types_of_entries[] =");
    catalogue.entries.iter().for_each(|entry| entry_row(&mut out, entry));
    emit!(out, "{{0}}");
    out.close_with(";");
    out.open("\nconst kz_interface *kz_compiled_interface(void)");
    emit!(out, "static const kz_interface interface = {{{count}, kz_types, kz_types_of_entries}};");
    emit!(out, "return &interface;");
    out.close();
    out.finish()
}

/// A pointer to the items, which last.
fn list(ty: &str, items: impl Iterator<Item = String>) -> String {
    let items: Vec<String> = items.collect();
    if items.is_empty() { "NULL".into() } else { format!("(const {ty}[]){{{}}}", items.join(", ")) }
}

fn type_row(out: &mut Writer, ty: &Type, abi: Abi) {
    let kind = match ty.kind {
        Kind::Primitive => "KZ_PRIMITIVE",
        Kind::Array => "KZ_ARRAY",
        Kind::Record => "KZ_RECORD",
        Kind::Sum => "KZ_SUM",
    };
    let (name, element) = (text::string(&ty.name), reference(ty.element));
    let (rank, leaves, variants) = (ty.rank, ty.leaves.len(), ty.variants.len());
    emit!(out, "{{{name}, {kind}, {rank}, {element}, {leaves}, {variants},");
    let leaves = (0..leaves).map(|at| leaf(ty.leaves[at], ty.leaves.get(at + 1), abi));
    emit!(out, " {},", list("kz_leaf", leaves));
    let variants = ty.variants.iter().map(|variant| {
        let parts = variant.members.iter().map(|member| {
            let leaves = list("int", member.leaves.iter().map(usize::to_string));
            format!("{{{}, {}, {leaves}}}", text::string(&member.name), reference(member.ty))
        });
        let (name, count) = (text::string(&variant.name), variant.members.len());
        format!("{{{name}, {count}, {}}}", list("kz_part", parts))
    });
    emit!(out, " {}}},", list("kz_variant", variants));
}

fn leaf(Leaf { element, rank, role }: Leaf, next: Option<&Leaf>, abi: Abi) -> String {
    let stored = match (element, role) {
        (PrimType::Unit, _) => PrimType::Bool,
        (_, Role::Slot) => element.signed(),
        _ => element,
    };
    let constructors = if let Role::Tag { constructors } = role { constructors } else { 0 };
    let has_payload = next.is_some_and(|next| next.role == Role::Slot);
    let omitted = constructors == 1 && has_payload && abi != Abi::V0_25;
    let [element, stored] = [element, stored].map(text::element_tag);
    format!("{{{element}, {stored}, {rank}, {constructors}, {omitted}}}")
}

fn entry_row(out: &mut Writer, entry: &Entry) {
    fn lines<'a>(items: impl Iterator<Item = &'a str>) -> String {
        text::string(&items.flat_map(|item| [item, "\n"]).collect::<String>())
    }
    let signature = entry.signature;
    let attributes = lines(signature.attributes.iter().map(String::as_str));
    let tuning = lines(entry.tuning_parameters.iter().copied());
    let typed = |ty: TypeId, unique: bool| format!("{{{}, {unique}}}", reference(ty));
    let params = entry.params.iter().zip(&signature.params);
    let params = list("kz_entry_type", params.map(|(&ty, param)| typed(ty, param.consumed)));
    let (count, result) = (entry.params.len(), typed(entry.result, signature.result_unique));
    emit!(out, "{{{attributes}, {tuning}, {count}, {params}, {result}, {}}},", entry.splits);
}
