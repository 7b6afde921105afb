//! The functions of the API that are written in Ruby. Each is a primitive of one module, and compiled at its first call.

use std::cell::OnceCell;
use std::sync::{LazyLock, OnceLock};

use lazuli_interp::builtin::{FrameUse, Placement, RubyBuiltin};
use lazuli_interp::{Block, Extension, Method, MethodBody, Trace, Visibility};

use crate::closure::Closures;
use crate::prelude::*;

include!(concat!(env!("OUT_DIR"), "/ruby.rs"));

static BUILTINS: LazyLock<Vec<RubyBuiltin>> = LazyLock::new(|| {
    let builtin = |(name, path, line, text): &'static (&str, &str, i32, &str)| RubyBuiltin {
        class: "",
        names: std::slice::from_ref(name),
        placement: Placement::SingletonPrimitive,
        frame_use: FrameUse::None,
        path,
        line: *line,
        text,
        body: OnceLock::new(),
    };
    SOURCES.iter().map(builtin).collect()
});

#[derive(Default, Trace)]
struct Methods(OnceCell<(Class, Vec<Method>)>);

impl Extension for Methods {}

fn define(cx: &Cx) -> (Class, Vec<Method>) {
    let module = cx.new_module(cx.core(Core::Module));
    let owner = cx.lookup_class(module.value());
    let add = |name, body| {
        let method = cx.new_method(owner, cx.intern(name), body, Visibility::Public);
        cx.add_primitive(owner, method.name, method);
        method
    };
    for builtin in Closures::METHODS {
        add(builtin.names[0], MethodBody::Builtin(builtin));
    }
    (module, BUILTINS.iter().map(|builtin| add(builtin.names[0], MethodBody::Deferred(builtin))).collect())
}

/// `method` is one of this module's constants.
pub fn call_with(cx: &mut Cx, method: usize, values: &[Value], block: Option<Block>) -> Result<Value> {
    let (module, methods) = cx.state::<Methods>().0.get_or_init(|| define(cx));
    cx.compile_if_deferred(methods[method]);
    cx.invoke(methods[method], module.value(), Args::new(values), block)
}

pub fn call(cx: &mut Cx, method: usize, values: &[Value]) -> Result<Value> {
    call_with(cx, method, values, None)
}
