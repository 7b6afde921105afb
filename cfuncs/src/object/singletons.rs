//! nil, true, false, the top-level object, and the constants that name this Ruby.

use lazuli_interp::{Array, Core, Cx, Encoding, Hash, MethodBody, Str, Value, Visibility, methods, sym};

fn ascii(cx: &Cx, text: &str) -> Str {
    cx.string_in(text.as_bytes(), Encoding::US_ASCII)
}

fn frozen(cx: &Cx, text: &str) -> Str {
    cx.interned_string(text.as_bytes(), Encoding::US_ASCII)
}

#[methods("NilClass")]
impl Nil {
    #[method("nil?", pure, intrinsic = AlwaysTrue)]
    fn is_nil(_: &Cx, _: Value) -> bool {
        true
    }

    #[method(pure)]
    fn to_s(cx: &Cx, _: Value) -> Str {
        frozen(cx, "")
    }

    #[method(pure)]
    fn inspect(cx: &Cx, _: Value) -> Str {
        ascii(cx, "nil")
    }

    #[method(pure)]
    fn to_a(cx: &Cx, _: Value) -> Array {
        cx.array(&[])
    }

    #[method(pure)]
    fn to_h(cx: &Cx, _: Value) -> Hash {
        cx.hash()
    }

    #[method(pure)]
    fn to_i(_: &Cx, _: Value) -> i64 {
        0
    }

    #[method(pure)]
    fn to_f(_: &Cx, _: Value) -> f64 {
        0.0
    }

    #[method("=~", pure)]
    fn matches(_: &Cx, _: Value, _: Value) {}
}

#[methods("TrueClass")]
impl Booleans {
    #[method("to_s", "inspect", pure)]
    fn to_s(cx: &Cx, this: Value) -> Str {
        frozen(cx, if this.is_truthy() { "true" } else { "false" })
    }

    #[method("!", pure, intrinsic = Not)]
    fn not(_: &Cx, this: Value) -> bool {
        !this.is_truthy()
    }
}

#[methods("TrueClass")]
impl True {
    #[method("&", pure)]
    fn and(_: &Cx, _: Value, other: bool) -> bool {
        other
    }

    #[method("|", pure)]
    fn or(_: &Cx, _: Value, _: Value) -> bool {
        true
    }

    #[method("^", pure)]
    fn xor(_: &Cx, _: Value, other: bool) -> bool {
        !other
    }
}

#[methods("FalseClass")]
impl Falsy {
    #[method("&", pure)]
    fn and(_: &Cx, _: Value, _: Value) -> bool {
        false
    }

    #[method("|", "^", pure)]
    fn or(_: &Cx, _: Value, other: bool) -> bool {
        other
    }
}

#[methods("Object")]
impl Main {
    #[method("to_s", "inspect", pure)]
    fn to_s(_: &Cx, _: Value) -> &'static str {
        "main"
    }
}

pub fn define(cx: &mut Cx) {
    let main = cx.singleton_class(cx.main).expect("main is an ordinary object");
    let shared = [
        (cx.core(Core::FalseClass), Booleans::METHODS),
        (cx.core(Core::NilClass), Falsy::METHODS),
        (main, Main::METHODS),
        (main, super::definition::TopLevel::METHODS),
    ];
    for (class, builtins) in shared {
        crate::base::define_in(cx, class, builtins);
    }
    for class in [Core::NilClass, Core::TrueClass, Core::FalseClass, Core::Method, Core::UnboundMethod, Core::Binding] {
        let singleton = cx.lookup_class(cx.core(class).value());
        cx.install_method(cx.new_method(singleton, sym::NEW, MethodBody::Undefined, Visibility::Public));
    }
    define_identity(cx);
}

fn define_identity(cx: &Cx) {
    let (version, platform) =
        (env!("CARGO_PKG_VERSION"), format!("{}-{}", std::env::consts::ARCH, std::env::consts::OS));
    let texts = [
        ("VERSION", crate::base::version::RUBY_VERSION),
        // Gems choose their code by these, and fall back on something slow or broken for a name that they do not know.
        ("ENGINE", "ruby"),
        ("ENGINE_VERSION", crate::base::version::RUBY_VERSION),
        ("PLATFORM", &platform),
        ("RELEASE_DATE", "2026-12-25"),
        ("REVISION", version),
        ("COPYRIGHT", "lazuli - Copyright (C) 2026 the Lazuli authors"),
        ("DESCRIPTION", &crate::base::version::description()),
    ];
    cx.define_module("Lazuli");
    cx.name_builtin("Lazuli::VERSION", frozen(cx, version).value());
    cx.define_module("Ruby");
    let values = texts.into_iter().map(|(name, text)| (name, frozen(cx, text).value()));
    for (name, value) in values.chain([("PATCHLEVEL", Value::fixnum(0))]) {
        cx.name_builtin(&format!("RUBY_{name}"), value);
        cx.name_builtin(&format!("Ruby::{name}"), value);
    }
}
