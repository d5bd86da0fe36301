//! An enum's expression is a `Choice`. Its scalars are a tag, and then the fields of every variant.

use proc_macro2::TokenStream;
use quote::quote;
use syn::DataEnum;

use crate::{Subject, fields};

/// A piece for each variant, of each thing that is generated.
#[derive(Default)]
struct Pieces {
    declared: Vec<TokenStream>,
    store: Vec<TokenStream>,
    load: Vec<TokenStream>,
    types: Vec<TokenStream>,
    put_together: Vec<TokenStream>,
    lift: Vec<TokenStream>,
}

/// Also gives the number of scalars.
fn pieces(subject: &Subject, data: &DataEnum) -> (Pieces, TokenStream) {
    let (mut pieces, mut end, twin) = (Pieces::default(), quote!(1), &subject.twin);
    for (number, variant) in data.variants.iter().enumerate() {
        let (name, own) = (&variant.ident, &variant.fields);
        let (offsets, pattern) = (fields::offsets(own, &end), fields::pattern(own));
        let (store, load) = (fields::store(own, &offsets), fields::load(own, &offsets));
        let (twins, put_together) = (fields::twins(own), fields::put_together(own));
        let (elements, variables) = (fields::elements(own), fields::variables(own));
        let docs = variant.attrs.iter().filter(|attribute| attribute.path().is_ident("doc"));
        let types = own.iter().map(|field| &field.ty);
        pieces.declared.push(quote!(#(#docs)* #name #twins));
        pieces.store.push(quote!(Self::#name #pattern => { words[0] = #number as u64; #store }));
        pieces.load.push(quote!(#number => Self::#name #load));
        pieces.types.push(quote!(
            <[::std::vec::Vec<::kenaz::__private::PrimType>]>::concat(&[#(::kenaz::__private::leaf_types::<#types>()),*])
        ));
        pieces.put_together.push(quote!(#number => #twin::#name #put_together));
        pieces.lift.push(quote!(Self::#name #pattern => ::kenaz::__private::choice(
            #number,
            &[#(::kenaz::__private::parts_of::<#elements::Expr>(#variables)),*],
        )));
        end = offsets[own.len()].clone();
    }
    (pieces, end)
}

pub fn expand(subject: &Subject, data: &DataEnum) -> TokenStream {
    let Subject { visibility, name, twin, generics } = subject;
    let (params, args, bounds) = generics.split_for_impl();
    let (Pieces { declared, store, load, types, put_together, lift }, leaves) =
        pieces(subject, data);
    let doc = format!("A variant of [`{name}`], whose fields a function computes.");
    quote! {
        #[doc = #doc]
        #[allow(missing_docs, dead_code)]
        #visibility enum #twin #generics #bounds {
            #(#declared),*
        }

        impl #params ::kenaz::Element for #name #args #bounds {
            type Expr = ::kenaz::Choice<Self>;
            const LEAVES: usize = #leaves;

            #[inline]
            fn store(self, words: &mut [u64]) {
                match self {
                    #(#store)*
                }
            }

            #[inline]
            fn load(words: &[u64]) -> Self {
                match words[0] as usize {
                    #(#load,)*
                    _ => ::core::unreachable!("a tag is the number of a variant"),
                }
            }
        }

        impl #params ::kenaz::Enum for #name #args #bounds {
            type Variant = #twin #args;

            fn variants() -> ::std::vec::Vec<::std::vec::Vec<::kenaz::__private::PrimType>> {
                ::std::vec![#(#types),*]
            }

            #[allow(unused_variables)]
            fn variant(number: usize, parts: &mut ::kenaz::__private::Parts) -> #twin #args {
                match number {
                    #(#put_together,)*
                    _ => ::core::unreachable!("a tag is the number of a variant"),
                }
            }
        }

        impl #params ::kenaz::Lift<::kenaz::Choice<#name #args>> for #twin #args #bounds {
            fn lift(self) -> ::kenaz::Choice<#name #args> {
                match self {
                    #(#lift,)*
                }
            }
        }
    }
}
