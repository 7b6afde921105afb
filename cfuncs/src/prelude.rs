//! Defines the builtins that are written in Ruby, from the tables that the build script makes.

use std::sync::OnceLock;

use lazuli_interp::builtin::{FrameUse, Placement, RubyBuiltin};
use lazuli_interp::model::library::Group;
use lazuli_interp::{Class, Core, Cx, Result, Visibility};

enum Namespace {
    /// With the whole path of its superclass.
    Class(&'static str),
    Module,
}

include!(concat!(env!("OUT_DIR"), "/prelude.rs"));

pub fn define(cx: &mut Cx) -> Result<()> {
    define_namespaces(cx);
    for methods in METHODS.chunk_by(|one, next| one.class == next.class) {
        let class = class_at(cx, methods[0].class)?;
        cx.define_group(class, Group::Ruby(methods));
        if methods[0].class == "FileTest" {
            cx.define_functions_of(cx.core(Core::File), Group::Ruby(methods));
        }
    }
    INCLUDES.iter().try_for_each(|(path, module)| {
        class_at(cx, path).map(|class| cx.add_mixin(class, cx.builtin_class(module), false))
    })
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
            if cx.find_builtin_class(path).is_some() {
                return false;
            }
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
