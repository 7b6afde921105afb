//! `json`: a parser that builds Ruby values directly, and a generator.

mod generate;
mod parse;
mod state;
mod strings;

use lazuli_interp::{Allocator, Core, Cx, Result};

pub fn define(cx: &mut Cx) -> Result<()> {
    for path in ["JSON", "JSON::Ext", "JSON::Ext::Generator", "JSON::Ext::Generator::GeneratorMethods"] {
        cx.define_module(path);
    }
    for name in ["Object", "Hash", "Array", "String", "Integer", "Float", "NilClass", "TrueClass", "FalseClass"] {
        let module = cx.define_module(&format!("JSON::Ext::Generator::GeneratorMethods::{name}"));
        let methods = if name == "Object" { generate::Anything::METHODS } else { generate::Basics::METHODS };
        for method in methods {
            cx.place_builtin(module, method.names, method.placement, lazuli_interp::MethodBody::Builtin(method));
        }
    }
    cx.define_class("JSON::Ext::Parser", Core::Object);
    let class = cx.define_class(state::PATH, Core::Object);
    cx.set_allocator(class, Allocator::Custom(|cx, class| Ok(cx.new_mutable(class, state::State::default()).value())));
    for methods in [parse::Parsing::METHODS, state::States::METHODS, generate::Generating::METHODS] {
        cx.define_builtins(methods);
    }
    Ok(())
}
