//! `#[derive(Element)]`, which the crate `kenaz` exports and documents.

mod enums;
mod fields;
mod structs;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Data, DeriveInput, Error, Generics, Ident, Visibility, parse_quote};

#[proc_macro_derive(Element)]
pub fn derive_element(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as DeriveInput);
    expand(&input).unwrap_or_else(Error::into_compile_error).into()
}

/// The type that derives `Element`.
struct Subject<'a> {
    visibility: &'a Visibility,
    name: &'a Ident,
    /// That of its twin, whose fields are expressions.
    twin: Ident,
    /// Each type parameter must be an element.
    generics: Generics,
}

fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let (name, mut generics) = (&input.ident, input.generics.clone());
    generics.type_params_mut().for_each(|param| param.bounds.push(parse_quote!(::kenaz::Element)));
    let subject =
        Subject { visibility: &input.vis, name, twin: format_ident!("{name}Expr"), generics };
    let refuse = |message| Err(Error::new(name.span(), message));
    let own = match &input.data {
        Data::Struct(data) if data.fields.is_empty() => return refuse("an element needs a field"),
        Data::Struct(data) => structs::expand(&subject, &data.fields),
        Data::Enum(data) if !(1..=256).contains(&data.variants.len()) => {
            return refuse("an element can have from 1 to 256 variants");
        }
        Data::Enum(data) => enums::expand(&subject, data),
        Data::Union(_) => return refuse("a union cannot be an element"),
    };
    let (twin, (params, args, bounds)) = (&subject.twin, subject.generics.split_for_impl());
    let expr = match input.data {
        Data::Enum(_) => quote!(::kenaz::Choice<#name #args>),
        _ => quote!(#twin #args),
    };
    Ok(quote! {
        #own

        impl #params ::core::marker::Copy for #twin #args #bounds {}

        impl #params ::core::clone::Clone for #twin #args #bounds {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl #params ::kenaz::Lift<#expr> for #name #args #bounds {
            fn lift(self) -> #expr {
                ::kenaz::__private::constant(self)
            }
        }

        impl #params ::kenaz::Argument<#expr> for #name #args #bounds {
            fn pass<'a>(
                &'a self,
                arguments: &mut ::kenaz::__private::Arguments<'a>,
            ) -> ::kenaz::Result<()> {
                arguments.element(*self)
            }
        }
    })
}
