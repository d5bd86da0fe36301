//! Code for the fields of a struct or of one variant. An element's scalars are theirs, in order.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Fields, Ident};

/// Each field's type, as an `Element`. An error about it points at the field.
pub fn elements(fields: &Fields) -> Vec<TokenStream> {
    let types = fields.iter().map(|field| &field.ty);
    types.map(|ty| quote_spanned!(ty.span()=> <#ty as ::kenaz::Element>)).collect()
}

/// The variables that `pattern` binds.
pub fn variables(fields: &Fields) -> Vec<Ident> {
    (0..fields.len()).map(|position| format_ident!("field_{position}")).collect()
}

pub fn pattern(fields: &Fields) -> TokenStream {
    let (members, variables) = (fields.members(), variables(fields));
    quote!({ #(#members: #variables),* })
}

/// The same fields, as expressions.
pub fn twins(fields: &Fields) -> TokenStream {
    let declared = fields.iter().zip(elements(fields)).map(|(field, element)| {
        let docs = field.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
        let (visibility, name, colon) = (&field.vis, &field.ident, &field.colon_token);
        quote!(#(#docs)* #visibility #name #colon #element::Expr)
    });
    match fields {
        Fields::Named(_) => quote!({ #(#declared),* }),
        Fields::Unnamed(_) => quote!(( #(#declared),* )),
        Fields::Unit => quote!(),
    }
}

/// Where each field's scalars start, and then where they all end.
pub fn offsets(fields: &Fields, start: &TokenStream) -> Vec<TokenStream> {
    let elements = elements(fields);
    let offset = |count: usize| {
        let before = &elements[..count];
        quote!(#start #(+ #before::LEAVES)*)
    };
    (0..=elements.len()).map(offset).collect()
}

/// Writes the variables of `pattern` to `words`.
pub fn store(fields: &Fields, offsets: &[TokenStream]) -> TokenStream {
    let variables = variables(fields);
    quote!(#(::kenaz::Element::store(#variables, &mut words[#offsets..]);)*)
}

/// The fields of a literal, from `words`.
pub fn load(fields: &Fields, offsets: &[TokenStream]) -> TokenStream {
    let members = fields.members();
    quote!({ #(#members: ::kenaz::Element::load(&words[#offsets..])),* })
}

/// The fields of a twin's literal, from `parts`.
pub fn put_together(fields: &Fields) -> TokenStream {
    let members = fields.members();
    quote!({ #(#members: ::kenaz::Value::put_together(parts)),* })
}
