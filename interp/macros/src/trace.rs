//! `#[derive(Trace)]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Attribute, Data, DeriveInput, Fields, Ident};

pub fn expand(item: &DeriveInput) -> TokenStream {
    let arms: Vec<_> = match &item.data {
        Data::Struct(data) => vec![arm(quote!(Self), &data.fields)],
        Data::Enum(data) => {
            data.variants.iter().map(|syn::Variant { ident, fields, .. }| arm(quote!(Self::#ident), fields)).collect()
        }
        Data::Union(_) => return quote!(compile_error!("a union cannot be traced");),
    };
    let (name, (generics, arguments, bounds)) = (&item.ident, item.generics.split_for_impl());
    quote! {
        // SAFETY: it reports every field, but for those that the type answers for.
        unsafe impl #generics ::lazuli_interp::Trace for #name #arguments #bounds {
            #[allow(unused_variables)]
            fn trace(&self, tracer: &mut ::lazuli_interp::Tracer) {
                match self { #(#arms)* }
            }
        }
    }
}

fn arm(path: TokenStream, fields: &Fields) -> TokenStream {
    let is_skip =
        |it: &Attribute| it.path().is_ident("trace") && it.parse_args::<Ident>().is_ok_and(|it| it == "unsafe_skip");
    let traced = fields.members().zip(fields).filter(|(_, field)| !field.attrs.iter().any(is_skip));
    let members: Vec<_> = traced.map(|(member, _)| member).collect();
    let names: Vec<_> = (0..members.len()).map(|index| format_ident!("field{index}")).collect();
    quote!(#path { #(#members: #names,)* .. } => { #(::lazuli_interp::Trace::trace(#names, tracer);)* })
}
