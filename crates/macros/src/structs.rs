//! A struct's expression is its twin.

use proc_macro2::TokenStream;
use quote::quote;
use syn::Fields;

use crate::{Subject, fields};

pub fn expand(subject: &Subject, fields: &Fields) -> TokenStream {
    let Subject { visibility, name, twin, generics } = subject;
    let (params, args, bounds) = generics.split_for_impl();
    let declared = match (fields::twins(fields), fields) {
        (twins, Fields::Named(_)) => quote!(#bounds #twins),
        (twins, _) => quote!(#twins #bounds;),
    };
    let doc = format!("A [`{name}`] that a function computes.");
    let offsets = fields::offsets(fields, &quote!(0));
    let (store, load) = (fields::store(fields, &offsets), fields::load(fields, &offsets));
    let (leaves, pattern) = (&offsets[fields.len()], fields::pattern(fields));
    let (elements, members) = (fields::elements(fields), fields.members());
    let put_together = fields::put_together(fields);
    quote! {
        #[doc = #doc]
        #[allow(missing_docs, dead_code)]
        #visibility struct #twin #generics #declared

        impl #params ::kenaz::Element for #name #args #bounds {
            type Expr = #twin #args;
            const LEAVES: usize = #leaves;

            #[inline]
            fn store(self, words: &mut [u64]) {
                let Self #pattern = self;
                #store
            }

            #[inline]
            fn load(words: &[u64]) -> Self {
                Self #load
            }
        }

        impl #params ::kenaz::Value for #twin #args #bounds {
            type Output = #name #args;

            fn describe(kinds: &mut ::std::vec::Vec<::kenaz::__private::Kind>) {
                #(<#elements::Expr as ::kenaz::Value>::describe(kinds);)*
            }

            fn take_apart(self, parts: &mut ::std::vec::Vec<::kenaz::__private::Tensor>) {
                #(::kenaz::Value::take_apart(self.#members, parts);)*
            }

            fn put_together(parts: &mut ::kenaz::__private::Parts) -> Self {
                Self #put_together
            }

            fn output(results: &mut ::kenaz::__private::Results) -> ::kenaz::Result<Self::Output> {
                ::core::result::Result::Ok(results.element())
            }
        }

        impl #params ::kenaz::ElementExpr for #twin #args #bounds {}

        impl #params ::kenaz::Row for #twin #args #bounds {
            type Stacked = ::kenaz::Vector<#name #args>;
        }

        impl #params ::kenaz::Lift<Self> for #twin #args #bounds {
            fn lift(self) -> Self {
                self
            }
        }
    }
}
