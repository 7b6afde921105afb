//! Defines the builtins that are written in Ruby, from the tables that the build script makes.

use std::sync::OnceLock;

use lazuli_interp::builtin::{FrameUse, Placement, RubyBuiltin};
use lazuli_interp::code::Scope;
use lazuli_interp::compile::Options;
use lazuli_interp::{Class, Core, Cx, MethodBody, Result, Value, Visibility};

enum Namespace {
    /// With the whole path of its superclass.
    Class(&'static str),
    Module,
}

enum Statement {
    Include(&'static str),
    Run { path: &'static str, line: i32, text: &'static str },
}

include!(concat!(env!("OUT_DIR"), "/prelude.rs"));

pub fn define(cx: &mut Cx) -> Result<()> {
    define_namespaces(cx);
    for methods in METHODS.chunk_by(|one, next| one.class == next.class) {
        let class = class_at(cx, methods[0].class)?;
        methods.iter().for_each(|it| cx.place_builtin(class, it.names, it.placement, MethodBody::Deferred(it)));
    }
    for test in METHODS.iter().filter(|it| it.class == "FileTest") {
        let placement = Placement::Singleton(Visibility::Public);
        cx.place_builtin(cx.core(Core::File), test.names, placement, MethodBody::Deferred(test));
    }
    STATEMENTS.iter().try_for_each(|(path, statement)| class_at(cx, path).and_then(|class| run(cx, class, statement)))
}

/// The path of an object that is not a class stands for its singleton class, or for its class if that is its own.
fn class_at(cx: &mut Cx, path: &str) -> Result<Class> {
    let object = cx.core(Core::Object);
    match cx.find_builtin_class(path) {
        None if !path.is_empty() => {
            let (value, _) = cx.scoped_constant(object, cx.intern(path))?;
            if cx.class_of(value) == object { cx.singleton_class(value) } else { Ok(cx.class_of(value)) }
        }
        found => Ok(found.unwrap_or(object)),
    }
}

/// Files come in no useful order, so one that needs another's class waits for it.
fn define_namespaces(cx: &Cx) {
    let mut waiting: Vec<_> = NAMESPACES.iter().collect();
    while let Some(&&(first, _)) = waiting.first() {
        let before = waiting.len();
        waiting.retain(|(path, kind)| {
            let has_owner = path.rsplit_once("::").is_none_or(|(owner, _)| cx.find_builtin_class(owner).is_some());
            match kind {
                _ if !has_owner => true,
                Namespace::Module => (cx.define_module(path), false).1,
                Namespace::Class(superclass) => {
                    cx.find_builtin_class(superclass).map(|it| cx.define_class(path, it)).is_none()
                }
            }
        });
        assert!(waiting.len() < before, "the superclass or the owner of {first} is never defined");
    }
}

fn run(cx: &mut Cx, class: Class, statement: &Statement) -> Result<()> {
    match *statement {
        Statement::Include(module) => cx.add_mixin(class, cx.builtin_class(module), false),
        Statement::Run { path, line, text } => {
            let body = cx.compile(text.as_bytes(), Options { line, is_builtin: true, ..Options::new(path) })?.body;
            let code = cx.new_code(body, Scope::top_level(cx).nested(cx, class), None, None);
            cx.run_code(code, class.value(), Value::FALSE)?;
        }
    }
    Ok(())
}
