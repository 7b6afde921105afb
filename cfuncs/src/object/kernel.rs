//! What every object can say about itself, and the conversion functions.

use lazuli_interp::{Array, Class, Cx, Hash, Result, Str, Sym, Value, Visibility, methods, raise, sym};

use super::{names, refinement};
use crate::base::guard_recursion;

pub(super) fn class_or_module(cx: &mut Cx, value: Value) -> Result<Class> {
    match value.downcast() {
        Some(class) => Ok(class),
        None => raise!(cx, TypeError, "class or module required"),
    }
}

#[methods("Kernel")]
impl Objects {
    #[method(pure, intrinsic = ClassOf)]
    fn class(cx: &Cx, this: Value) -> Class {
        cx.class_of(this)
    }

    #[method]
    fn singleton_class(cx: &mut Cx, this: Value) -> Result<Class> {
        let is_interned =
            |text: Str| this.is_frozen() && cx.interned_string(text.as_bytes(cx), text.encoding()) == text;
        if this.as_str().is_some_and(is_interned) {
            raise!(cx, TypeError, "can't define singleton");
        }
        this.as_str().map_or(Ok(()), |text| super::warn_if_chilled(cx, text))?;
        cx.exposed_singleton_class(this)
    }

    #[method("nil?", pure, intrinsic = AlwaysFalse)]
    fn is_nil(_: &Cx, _: Value) -> bool {
        false
    }

    #[method("is_a?", "kind_of?", intrinsic = IsA)]
    fn is_a(cx: &mut Cx, this: Value, class: Value) -> Result<bool> {
        let class = class_or_module(cx, class)?;
        Ok(cx.is_a(this, class))
    }

    #[method("instance_of?", intrinsic = InstanceOf)]
    fn is_instance_of(cx: &mut Cx, this: Value, class: Value) -> Result<bool> {
        Ok(class_or_module(cx, class)? == cx.class_of(this))
    }

    #[method(pure, intrinsic = Itself)]
    fn itself(_: &Cx, this: Value) -> Value {
        this
    }

    #[method("frozen?", pure, intrinsic = IsFrozen)]
    fn is_frozen(_: &Cx, this: Value) -> bool {
        this.is_frozen()
    }

    #[method(intrinsic = Freeze)]
    fn freeze(cx: &Cx, this: Value) -> Value {
        cx.freeze(this)
    }

    #[method("eql?", pure, intrinsic = Identical)]
    fn is_eql(_: &Cx, this: Value, other: Value) -> bool {
        this == other
    }

    #[method("===", intrinsic = CaseEqual)]
    fn case_equal(cx: &mut Cx, this: Value, other: Value) -> Result<bool> {
        cx.is_equal(this, other)
    }

    #[method("<=>")]
    fn compare(cx: &mut Cx, this: Value, other: Value) -> Result<Option<i64>> {
        Ok(cx.is_equal(this, other)?.then_some(0))
    }

    #[method("!~")]
    fn mismatches(cx: &mut Cx, this: Value, other: Value) -> Result<bool> {
        Ok(!cx.call(this, sym::MATCH, &[other])?.is_truthy())
    }

    #[method(pure)]
    fn hash(cx: &Cx, this: Value) -> Value {
        cx.hash_from_code(cx.plain_hash_code(this).unwrap_or_else(|| cx.hash_word(this.bits())))
    }

    #[method]
    fn object_id(cx: &Cx, this: Value) -> Value {
        super::object_id(cx, this)
    }

    #[method(pure)]
    fn to_s(cx: &Cx, this: Value) -> String {
        cx.default_to_s(this)
    }

    #[method]
    fn inspect(cx: &mut Cx, this: Value) -> Result<Str> {
        let names = variables_to_inspect(cx, this)?;
        let shown = cx.string(cx.default_to_s(this));
        if names.is_empty() {
            return Ok(shown);
        }
        shown.resize(cx, shown.len() - 1);
        guard_recursion(cx, sym::INSPECT, this, Value::NIL, |cx, is_recursive| {
            if is_recursive {
                shown.append(cx, b" ...");
                return Ok(());
            }
            for (index, name) in names.iter().filter_map(Value::as_symbol).enumerate() {
                let Some(value) = cx.ivar(this, name) else { continue };
                let value = cx.inspect(value)?;
                shown.append(cx, format!("{} {}=", if index > 0 { "," } else { "" }, names::text(cx, name)).as_bytes());
                shown.concat(cx, value)?;
            }
            Ok(())
        })?;
        shown.append(cx, b">");
        Ok(shown)
    }

    #[method(private, pure)]
    fn instance_variables_to_inspect(_: &Cx, _: Value) {}

    #[method("respond_to?", intrinsic = RespondTo)]
    fn responds_to(cx: &mut Cx, this: Value, name: Sym, includes_all: Option<bool>) -> Result<bool> {
        let includes_all = includes_all.unwrap_or(false);
        let refined = refinement::method_for_caller(cx, this, name);
        Ok(refined.is_some_and(|it| includes_all || it.visibility == Visibility::Public)
            || cx.has_method(this, name, includes_all)?)
    }

    /// Where the answer needs no `respond_to_missing?` of the program's.
    #[fast_path(responds_to, pure)]
    fn responds_to_symbol(cx: &Cx, this: Value, name: Value) -> Option<bool> {
        if cx.method_of(this, name.as_symbol()?).is_some_and(|it| it.visibility == Visibility::Public) {
            return Some(true);
        }
        cx.method_of(this, sym::RESPOND_TO_MISSING).is_none_or(|it| it.is_builtin()).then_some(false)
    }

    #[method("respond_to_missing?", private, pure)]
    fn responds_to_missing(_: &Cx, _: Value, _name: Value, _includes_all: Value) -> bool {
        false
    }

    #[method]
    fn extend(cx: &mut Cx, this: Value, modules: &[Value]) -> Result<Value> {
        super::module::mix(cx, this, modules, ["extend", "extend_object", "extended"])
    }

    #[method("Array", module_function)]
    fn array(cx: &mut Cx, _: Value, value: Value) -> Result<Array> {
        if let Some(array) = cx.try_to_ary(value)? {
            return Ok(array);
        }
        Ok(cx.try_convert(value, "Array", sym::TO_A, Value::as_array)?.unwrap_or_else(|| cx.array(&[value])))
    }

    #[method("String", module_function)]
    fn string(cx: &mut Cx, _: Value, value: Value) -> Result<Str> {
        cx.try_to_str(value)?.map_or_else(|| cx.convert(value, "String", sym::TO_S, Value::as_str), Ok)
    }

    #[method("Hash", module_function)]
    fn to_hash(cx: &mut Cx, _: Value, value: Value) -> Result<Hash> {
        if value.is_nil() || value.as_array().is_some_and(Array::is_empty) {
            return Ok(cx.hash());
        }
        match cx.try_to_hash(value)? {
            Some(hash) => Ok(hash),
            None => raise!(cx, TypeError, "can't convert {} into Hash", cx.type_name(value)),
        }
    }
}

/// An Array, which keeps the names alive while the values' own `inspect` runs.
fn variables_to_inspect(cx: &mut Cx, object: Value) -> Result<Array> {
    let chosen = cx.try_call(object, "instance_variables_to_inspect", &[])?.and_then(Value::non_nil);
    let mut names = names::instance_variables(cx, object);
    if let Some(chosen) = chosen {
        let Some(chosen) = chosen.as_array() else {
            let given = cx.type_name(chosen);
            let expected = "Expected #instance_variables_to_inspect to return an Array or nil";
            raise!(cx, TypeError, "{expected}, but it returned {given}");
        };
        names.retain(|name| chosen.iter().any(|it| it == name.value()));
    }
    Ok(cx.array_from(names))
}
