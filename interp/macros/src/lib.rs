//! Declares the builtins of Lazuli from their Rust signatures, and derives tracing.

mod fast_path;
mod methods;
mod trace;

use proc_macro::TokenStream;

/// Turns `#[methods("Class")] impl Name { … }` into a struct `Name` with a `METHODS` table.
///
/// Each function marked `#[method]` takes the context, the receiver, and then in any sensible order:
///
/// | Type            | Meaning                                                      |
/// |-----------------|--------------------------------------------------------------|
/// | `T: FromValue`  | a required argument, converted as Ruby does, left to right   |
/// | `Option<T>`     | an optional one                                              |
/// | `&[Value]`      | the rest                                                     |
/// | `Args`          | the rest, still knowing whether its last is keywords         |
/// | `Keywords`      | the keywords                                                 |
/// | `Option<Block>` | the block; a bare `Block` is required                        |
///
/// It returns a `T: IntoValue`, or a `Result` of one. `#[method(…)]` takes:
///
/// - Ruby's names for it, such as `"empty?"`; the function's own name is the default;
/// - `singleton`, `module_function`, `private`, `protected` or `primitive`;
/// - `scope` if it looks at its caller's block, method or default visibility, and `frame` if at its locals;
/// - `hidden`, to leave it out of backtraces;
/// - `pure`, if it writes to nothing, and `intrinsic = Name`, both for the JIT.
///
/// A pure function takes `&Cx` and converts no argument, so it can neither raise nor run Ruby. Compiled code calls it
/// without saving its PC, and keeps what it knows of memory. It also relies on a result of `bool`, `f64` or a small integer.
///
/// A function marked `#[fast_path(builtin)]` is a part of the builtin of that function's name, which compiled code calls
/// directly. Its receiver is a `Value`, `Str`, `Array` or `Hash`, and its arguments are `Value`, `i64`, `Str`, or `Extent`
/// for a Range. It runs no Ruby, and writes only to its receiver. It gives `None`, having changed nothing, to leave the
/// call to the builtin, and `Some(())` for its receiver. With `#[fast_path(builtin, pure)]` it writes nothing. A `Str`
/// argument, and the receiver of a pure one, may be a literal's template, so it must neither keep nor give back those.
#[proc_macro_attribute]
pub fn methods(class: TokenStream, item: TokenStream) -> TokenStream {
    let (class, item) = (syn::parse_macro_input!(class as syn::LitStr), syn::parse_macro_input!(item as syn::ItemImpl));
    methods::expand(&class, item).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Traces every field of a struct or enum, except those marked `#[trace(unsafe_skip)]`.
#[proc_macro_derive(Trace, attributes(trace))]
pub fn derive_trace(item: TokenStream) -> TokenStream {
    trace::expand(&syn::parse_macro_input!(item as syn::DeriveInput)).into()
}
