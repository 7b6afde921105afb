//! What Procs, Methods and Bindings have in common: parameters, source locations, and being copied whole.

use lazuli_interp::call::block::ProcData;
use lazuli_interp::eval::Binding;
use lazuli_interp::{Array, Code, Cx, Native, Sym, Value};

/// One entry of `parameters`: its kind and its name.
pub type Parameter = (&'static str, Option<Sym>);

/// The core library shows no names, and only counts of required parameters.
pub fn anonymous_parameters(arity: i64) -> Vec<Parameter> {
    usize::try_from(arity).map_or(vec![("rest", None)], |count| vec![("req", None); count])
}

pub fn parameters_of(cx: &Cx, code: Code, is_strict: bool) -> Vec<Parameter> {
    let described = code.body.params.description.iter();
    let mut all: Vec<_> = described
        .map(|(kind, name)| {
            (if *kind == "req" && !is_strict { "opt" } else { kind }, name.as_ref().map(|it| it.intern(cx)))
        })
        .collect();
    if code.is_ruby2_keywords.get() {
        all.insert(all.len() - usize::from(code.body.params.block.is_some()), ("keyrest", Some(cx.intern("**"))));
    }
    all
}

pub fn parameter_list(cx: &Cx, parameters: Vec<Parameter>) -> Array {
    cx.array_from(parameters.into_iter().map(|(kind, name)| cx.array_from([cx.intern(kind)].into_iter().chain(name))))
}

pub fn location_of(code: Code) -> Option<(String, i32)> {
    (!code.body.is_hidden()).then(|| (code.body.source.path.clone(), code.body.line))
}

/// A copy of an object that has no allocator.
pub fn copy_of(cx: &Cx, original: Value) -> Option<Value> {
    fn copy<T: Native + Clone>(cx: &Cx, original: Value) -> Option<Value> {
        original.downcast::<T>().map(|data| cx.new_native(cx.class_of(original), T::clone(&data)).value())
    }
    copy::<ProcData>(cx, original)
        .or_else(|| copy::<super::method::MethodObject>(cx, original))
        .or_else(|| copy::<Binding>(cx, original))
}
