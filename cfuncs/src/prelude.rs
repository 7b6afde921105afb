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
        let class = class_at(cx, methods[0].class);
        methods.iter().for_each(|it| cx.place_builtin(class, it.names, it.placement, MethodBody::Deferred(it)));
    }
    STATEMENTS.iter().try_for_each(|(class, statement)| run(cx, class_at(cx, class), statement))
}

fn class_at(cx: &Cx, path: &str) -> Class {
    if path.is_empty() { cx.core(Core::Object) } else { cx.builtin_class(path) }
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
