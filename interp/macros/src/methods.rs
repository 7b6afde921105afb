//! `#[methods]`: arity, conversions and the JIT's facts, all from one signature.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::punctuated::Punctuated;
use syn::{Attribute, Error, Expr, FnArg, ImplItem, ItemImpl, LitStr, Meta, Result, Signature, Token};

const FLAGS: &[&str] =
    &["singleton", "module_function", "private", "protected", "primitive", "scope", "frame", "hidden", "pure"];

pub fn expand(class: &LitStr, mut item: ItemImpl) -> Result<TokenStream> {
    let holder = item.self_ty.to_token_stream();
    let (mut declarations, mut fast_paths) = (Vec::new(), Vec::new());
    for member in &mut item.items {
        let ImplItem::Fn(function) = member else { continue };
        for attribute in function.attrs.extract_if(.., |it| it.path().is_ident("fast_path")).collect::<Vec<_>>() {
            function.attrs.push(syn::parse_quote!(#[inline(always)]));
            fast_paths.push(crate::fast_path::declare(&holder, &attribute, &function.sig)?);
        }
    }
    for member in &mut item.items {
        let ImplItem::Fn(function) = member else { continue };
        for attribute in function.attrs.extract_if(.., |it| it.path().is_ident("method")).collect::<Vec<_>>() {
            let own = fast_paths
                .extract_if(.., |(builtin, _)| *builtin == function.sig.ident)
                .map(|(_, path)| path)
                .collect();
            declarations.push(declare(class, &holder, &Options::parse(&attribute)?, &function.sig, own)?);
        }
    }
    if let Some((builtin, _)) = fast_paths.first() {
        return Err(Error::new_spanned(builtin, "this block has no such builtin"));
    }
    Ok(quote! {
        pub struct #holder;

        #[allow(clippy::wrong_self_convention, clippy::should_implement_trait, clippy::new_ret_no_self)]
        #item

        impl #holder {
            pub const METHODS: &'static [::lazuli_interp::builtin::Builtin] = &[#(#declarations),*];
        }
    })
}

#[derive(Default)]
struct Options {
    names: Vec<TokenStream>,
    flags: Vec<String>,
    intrinsic: Option<TokenStream>,
}

impl Options {
    fn parse(attribute: &Attribute) -> Result<Options> {
        let mut options = Options::default();
        if let Meta::Path(_) = attribute.meta {
            return Ok(options);
        }
        for option in attribute.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated)? {
            let text = option.to_token_stream().to_string();
            match option {
                Expr::Lit(name) => options.names.push(name.to_token_stream()),
                Expr::Assign(pair) if text.starts_with("intrinsic") => {
                    options.intrinsic = Some(pair.right.to_token_stream())
                }
                _ if FLAGS.contains(&text.as_str()) => options.flags.push(text),
                other => return Err(Error::new_spanned(other, "unknown option")),
            }
        }
        Ok(options)
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|it| it == flag)
    }

    fn placement(&self) -> TokenStream {
        let visibility = match () {
            () if self.has("private") => quote!(Private),
            () if self.has("protected") => quote!(Protected),
            () => quote!(Public),
        };
        match (self.has("singleton"), self.has("primitive")) {
            _ if self.has("module_function") => quote!(ModuleFunction),
            (true, true) => quote!(SingletonPrimitive),
            (false, true) => quote!(Primitive),
            (true, false) => quote!(Singleton(::lazuli_interp::Visibility::#visibility)),
            (false, false) => quote!(Instance(::lazuli_interp::Visibility::#visibility)),
        }
    }
}

#[derive(Default)]
struct Parameters {
    /// An expression for each, after the context and the receiver.
    values: Vec<TokenStream>,
    required: usize,
    positional: usize,
    has_rest: bool,
    takes_keywords: bool,
    may_raise: bool,
}

impl Parameters {
    fn add(&mut self, kind: &str) {
        let index = self.positional;
        let (value, may_raise) = match kind {
            "Option<Block>" => (quote!(block), false),
            "Block" => (quote!(Incoming::block(cx, block)?), true),
            "Keywords" => (quote!(incoming.keywords), false),
            "Args" | "Args<'_>" => (quote!(incoming.rest(#index)), false),
            "&[Value]" => (quote!(incoming.rest(#index).values()), false),
            _ => {
                let is_optional = kind.starts_with("Option<");
                self.positional += 1;
                self.required += usize::from(!is_optional);
                let take = if is_optional { quote!(optional) } else { quote!(required) };
                (
                    quote!(incoming.#take(cx, #index)?),
                    !matches!(kind, "Value" | "Option<Value>" | "bool" | "Option<bool>"),
                )
            }
        };
        self.has_rest |= matches!(kind, "Args" | "Args<'_>" | "&[Value]");
        self.takes_keywords |= kind == "Keywords";
        self.may_raise |= may_raise;
        self.values.push(value);
    }
}

pub fn text_of(tokens: &impl ToTokens) -> String {
    tokens.to_token_stream().to_string().replace(' ', "")
}

pub fn parameter_types(signature: &Signature) -> Vec<String> {
    signature
        .inputs
        .iter()
        .filter_map(|input| if let FnArg::Typed(it) = input { Some(text_of(&it.ty)) } else { None })
        .collect()
}

pub fn returns(result: &str) -> TokenStream {
    match result {
        "bool" => quote!(Boolean),
        "u8" | "u16" | "u32" | "i32" => quote!(Integer),
        "f64" => quote!(Float),
        _ => quote!(Anything),
    }
}

fn declare(
    class: &LitStr,
    holder: &TokenStream,
    options: &Options,
    signature: &Signature,
    fast_paths: Vec<TokenStream>,
) -> Result<TokenStream> {
    let types = parameter_types(signature);
    let [context, receiver, others @ ..] = &types[..] else {
        return Err(Error::new_spanned(signature, "a builtin takes the context and its receiver first"));
    };
    let mut parameters = Parameters::default();
    others.iter().for_each(|kind| parameters.add(kind));
    let Parameters { values, required, positional, takes_keywords, .. } = &parameters;

    // A native receiver may be an uninitialized object of another kind, which raises.
    let is_sure_receiver =
        matches!(receiver.as_str(), "Value" | "Str" | "Array" | "Hash" | "Class" | "Sym" | "f64" | "Proc");
    let is_leaf =
        context == "&Cx" && is_sure_receiver && !parameters.may_raise && !options.has("scope") && !options.has("frame");
    let effects = match (is_leaf, options.has("pure")) {
        (true, true) => quote!(Pure),
        (true, false) => quote!(Leaf),
        (false, false) => quote!(Any),
        (false, true) => {
            return Err(Error::new_spanned(signature, "a pure builtin takes `&Cx` and converts no argument"));
        }
    };
    let frame_use = match () {
        () if options.has("frame") => quote!(Locals),
        () if options.has("scope") => quote!(Scope),
        () => quote!(None),
    };
    let function = &signature.ident;
    let own_name = function.to_string().trim_start_matches("r#").to_token_stream();
    let names = if options.names.is_empty() { &[own_name][..] } else { &options.names };
    let most = if parameters.has_rest { quote!(None) } else { quote!(Some(#positional as _)) };
    let output = text_of(&signature.output);
    let fallible = output.strip_prefix("->Result<").and_then(|rest| rest.strip_suffix('>'));
    let (unwrap, returns) = (fallible.map(|_| quote!(?)), returns(fallible.unwrap_or(output.trim_start_matches("->"))));
    let locals: Vec<_> = (0..values.len()).map(|index| format_ident!("argument{index}")).collect();
    let intrinsic = options.intrinsic.as_ref().map_or(quote!(None), |name| quote!(Some(Intrinsic::#name)));
    let (placement, is_hidden) = (options.placement(), options.has("hidden"));

    Ok(quote!({
        use ::lazuli_interp::builtin::*;
        use ::lazuli_interp::{Block, Cx, FromValue, IntoValue, Value};

        #[allow(unused_variables, clippy::let_unit_value, clippy::undocumented_unsafe_blocks)]
        unsafe extern "C" fn #function(
            cx: &mut Cx, this: Value, values: *const Value, count: usize, block: Option<Block>, _: Value,
        ) -> Value {
            let run = |cx: &mut Cx| -> ::lazuli_interp::Result<Value> {
                let incoming = unsafe { Incoming::new(cx, values, count, #required, #most, #takes_keywords)? };
                let this = FromValue::from_value(cx, this)?;
                #(let #locals = #values;)*
                let result = #holder::#function(cx, this, #(#locals),*) #unwrap;
                Ok(IntoValue::into_value(result, cx))
            };
            cx.run_contained((Effects::#effects == Effects::Pure).then(|| Returns::#returns.placeholder(this)), run)
        }
        Builtin {
            class: #class,
            names: &[#(#names),*],
            placement: Placement::#placement,
            required: #required as _,
            most: #most,
            takes_keywords: #takes_keywords,
            function: #function,
            effects: Effects::#effects,
            frame_use: FrameUse::#frame_use,
            is_hidden: #is_hidden,
            intrinsic: #intrinsic,
            returns: Returns::#returns,
            fast_paths: &[#(#fast_paths),*],
        }
    }))
}
