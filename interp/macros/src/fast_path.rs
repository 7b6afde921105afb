//! `#[fast_path]`: the entry that compiled code calls, and what it must check first.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Ident, Result, Signature, Token};

use crate::methods::{parameter_types, returns, text_of};

/// The function of the builtin that it belongs to, and its declaration.
pub fn declare(holder: &TokenStream, attribute: &Attribute, signature: &Signature) -> Result<(Ident, TokenStream)> {
    let options: Vec<_> =
        attribute.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated)?.into_iter().collect();
    let (builtin, effects) = match &options[..] {
        [builtin] => (builtin.clone(), quote!(Leaf)),
        [builtin, flag] if flag == "pure" => (builtin.clone(), quote!(Pure)),
        _ => return Err(Error::new_spanned(attribute, "name the builtin's function, and then perhaps `pure`")),
    };
    let (mut kinds, mut words, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    for (index, kind) in parameter_types(signature).iter().skip(2).enumerate() {
        let [word, second, third] = ["word", "second", "third"].map(|name| format_ident!("{name}{index}"));
        let (kind, declared, argument) = match kind.as_str() {
            "Value" => (quote!(Value), quote!(#word: Value), quote!(#word)),
            "i64" => (quote!(Integer), quote!(#word: i64), quote!(#word)),
            "Str" => (quote!(String), quote!(#word: ::lazuli_interp::Str), quote!(#word)),
            "Extent" => (
                quote!(Range),
                quote!(#word: Value, #second: Value, #third: Value),
                quote!(::lazuli_interp::position::Extent::of_fields(#word, #second, #third)?),
            ),
            _ => return Err(Error::new_spanned(signature, "a fast path takes `Value`, `i64`, `Str` or `Extent`")),
        };
        kinds.push(kind);
        words.push(declared);
        arguments.push(argument);
    }
    let output = text_of(&signature.output);
    let Some(result) = output.strip_prefix("->Option<").and_then(|rest| rest.strip_suffix('>')) else {
        return Err(Error::new_spanned(signature, "a fast path gives `None` to decline"));
    };
    // Only an array's or a string's own methods get such a receiver, so that needs no check.
    let Some(syn::FnArg::Typed(receiver)) = signature.inputs.iter().nth(1) else {
        return Err(Error::new_spanned(signature, "a fast path takes the context and its receiver first"));
    };
    let (function, receiver) = (&signature.ident, &receiver.ty);
    let (returns, value) = match result {
        "()" => (quote!(Receiver), quote!(this)),
        _ => (returns(result), quote!(result)),
    };
    let declaration = quote!({
        use ::lazuli_interp::abi::{Effects, FastPath, Parameter, Returns};
        use ::lazuli_interp::{Cx, IntoValue, Value};

        #[allow(unused_variables, clippy::let_unit_value)]
        extern "C" fn #function(cx: &mut Cx, this: #receiver, #(#words),*) -> Value {
            FastPath::run(cx, |cx| {
                let result = #holder::#function(cx, this, #(#arguments),*)?;
                Some(IntoValue::into_value(#value, cx))
            })
        }
        FastPath {
            name: stringify!(#function),
            function: #function as *const (),
            parameters: &[#(Parameter::#kinds),*],
            effects: Effects::#effects,
            returns: Returns::#returns,
        }
    });
    Ok((builtin, declaration))
}
