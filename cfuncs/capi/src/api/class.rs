//! Classes and modules, their methods and their allocators.

use lazuli_interp::builtin::FrameUse;
use lazuli_interp::model::class::ClassData;
use lazuli_interp::model::constant::Reach;
use lazuli_interp::{Allocator, MethodBody, Visibility};

use super::gc::rb_gc_register_mark_object as keep;
use super::symbol::{intern, lasting};
use crate::library::{ARITIES, Loading, runtime};
use crate::prelude::*;

pub type AllocatorFunction = Option<Function>;

fn existing(cx: &mut Cx, outer: Class, name: Sym, is_module: bool) -> Result<Option<Class>> {
    let Some(found) = cx.find_constant(outer, name, Reach::Own, true)? else { return Ok(None) };
    if let Some(class) = found.value.downcast::<ClassData>().filter(|it| it.is_module() == is_module) {
        keep(cx, class.value());
        return Ok(Some(class));
    }
    let kind = if is_module { "module" } else { "class" };
    raise!(cx, TypeError, "{} is not a {kind} ({})", cx.constant_path(outer, name), cx.type_name(found.value))
}

pub fn rb_define_class_id_under(cx: &mut Cx, outer: Class, name: Sym, superclass: Value) -> Result<Class> {
    if let Some(class) = existing(cx, outer, name, false)? {
        if class.superclass().map(Class::value) != Some(superclass) {
            raise!(cx, TypeError, "superclass mismatch for class {}", cx.constant_path(outer, name));
        }
        return Ok(class);
    }
    if superclass == Value::FALSE {
        raise!(cx, ArgumentError, "no super class for '{}'", cx.constant_path(outer, name));
    }
    let class = rb_class_new(cx, superclass)?;
    keep(cx, class.value());
    cx.store_constant(outer, name, class.value())?;
    cx.call(superclass, "inherited", &[class.value()])?;
    cx.constant_added(outer, name).map(|()| class)
}

pub fn rb_define_class_under(cx: &mut Cx, outer: Class, name: &CStr, superclass: Value) -> Result<Class> {
    rb_define_class_id_under(cx, outer, intern(cx, name), superclass)
}

pub fn rb_define_class(cx: &mut Cx, name: &CStr, superclass: Value) -> Result<Class> {
    rb_define_class_under(cx, cx.core(Core::Object), name, superclass)
}

pub fn rb_define_module_id_under(cx: &mut Cx, outer: Class, name: Sym) -> Result<Class> {
    if let Some(module) = existing(cx, outer, name, true)? {
        return Ok(module);
    }
    let module = rb_module_new(cx);
    keep(cx, module.value());
    cx.set_constant(outer, name, module.value()).map(|()| module)
}

pub fn rb_define_module_under(cx: &mut Cx, outer: Class, name: &CStr) -> Result<Class> {
    rb_define_module_id_under(cx, outer, intern(cx, name))
}

pub fn rb_define_module(cx: &mut Cx, name: &CStr) -> Result<Class> {
    rb_define_module_under(cx, cx.core(Core::Object), name)
}

pub fn rb_class_new(cx: &mut Cx, superclass: Value) -> Result<Class> {
    cx.check_inheritable(superclass).map(|superclass| cx.new_class(Some(superclass)))
}

/// The class gets its name from the constant that it is put in.
pub fn rb_define_class_id(cx: &mut Cx, _: Id, superclass: Value) -> Result<Class> {
    rb_class_new(cx, if superclass == Value::FALSE { cx.core(Core::Object).value() } else { superclass })
}

pub fn rb_define_module_id(cx: &Cx, _: Id) -> Class {
    rb_module_new(cx)
}

pub fn rb_module_new(cx: &Cx) -> Class {
    cx.new_module(cx.core(Core::Module))
}

pub fn rb_include_module(cx: &mut Cx, class: Class, module: Class) -> Result<()> {
    cx.mix_in(class, module, false)
}

pub fn rb_prepend_module(cx: &mut Cx, class: Class, module: Class) -> Result<()> {
    cx.mix_in(class, module, true)
}

pub fn rb_class_real(class: Value) -> Value {
    class.downcast::<ClassData>().map_or(Value::FALSE, |it| it.real().value())
}

pub fn rb_class_get_superclass(class: Value) -> Value {
    class.downcast::<ClassData>().and_then(|it| it.superclass()).map_or(Value::FALSE, Class::value)
}

/// C: rb_class_path_cached
pub fn rb_class_path(cx: &mut Cx, class: Class) -> Str {
    cx.string(cx.class_name(class))
}

pub fn rb_class_name(cx: &mut Cx, class: Class) -> Str {
    rb_class_path(cx, class.real())
}

pub fn rb_class2name(cx: &mut Cx, class: Class) -> *const c_char {
    lasting(cx, cx.class_name(class.real()).as_bytes())
}

fn define(
    cx: &mut Cx,
    owner: Class,
    name: Sym,
    function: Function,
    arity: c_int,
    visibility: Visibility,
) -> Result<()> {
    let Some(at) = ARITIES.into_iter().position(|it| it == arity) else {
        raise!(cx, ArgumentError, "arity out of range: {arity} for -2..15");
    };
    if function == runtime().not_implemented {
        return Ok(());
    }
    let builtin = &runtime().builtins[at][usize::from(cx.state::<Loading>().reaches_locals.get())];
    let method = cx.new_method(owner, name, MethodBody::Builtin(builtin), visibility);
    cx.warn_of_redefinition(owner, name)?;
    // What a method needs when it is added holds for every call of its name whose callee is not known. That would slow
    // the whole program if the name is a common one.
    if cx.method_version(name) != 0 {
        method.frame_use.set(FrameUse::None);
    }
    cx.add_method(cx.copy_method(method, |entry| entry.host_function = function.to_integer()))
}

pub fn rb_define_method_id(cx: &mut Cx, class: Class, name: Sym, function: Function, arity: c_int) -> Result<()> {
    define(cx, class, name, function, arity, Visibility::Public)
}

pub fn rb_define_method(cx: &mut Cx, class: Class, name: &CStr, function: Function, arity: c_int) -> Result<()> {
    define(cx, class, intern(cx, name), function, arity, Visibility::Public)
}

pub fn rb_define_private_method(
    cx: &mut Cx,
    class: Class,
    name: &CStr,
    function: Function,
    arity: c_int,
) -> Result<()> {
    define(cx, class, intern(cx, name), function, arity, Visibility::Private)
}

pub fn rb_define_protected_method(
    cx: &mut Cx,
    class: Class,
    name: &CStr,
    function: Function,
    arity: c_int,
) -> Result<()> {
    define(cx, class, intern(cx, name), function, arity, Visibility::Protected)
}

pub fn rb_define_singleton_method(
    cx: &mut Cx,
    object: Value,
    name: &CStr,
    function: Function,
    arity: c_int,
) -> Result<()> {
    let singleton = cx.singleton_class(object)?;
    rb_define_method(cx, singleton, name, function, arity)
}

pub fn rb_define_module_function(
    cx: &mut Cx,
    module: Class,
    name: &CStr,
    function: Function,
    arity: c_int,
) -> Result<()> {
    rb_define_private_method(cx, module, name, function, arity)?;
    rb_define_singleton_method(cx, module.value(), name, function, arity)
}

pub fn rb_define_global_function(cx: &mut Cx, name: &CStr, function: Function, arity: c_int) -> Result<()> {
    rb_define_module_function(cx, cx.core(Core::Kernel), name, function, arity)
}

/// The last argument asks for the caller's default visibility, which C does not have.
pub fn rb_attr(cx: &mut Cx, class: Class, name: Sym, reads: bool, writes: bool, _: bool) -> Result<()> {
    let text = cx.text(name);
    let variable = cx.intern(&format!("@{text}"));
    if reads {
        cx.add_method(cx.new_method(class, name, MethodBody::Reader(variable), Visibility::Public))?;
    }
    if writes {
        let name = cx.intern(&format!("{text}="));
        cx.add_method(cx.new_method(class, name, MethodBody::Writer(variable), Visibility::Public))?;
    }
    Ok(())
}

pub fn rb_define_attr(cx: &mut Cx, class: Class, name: &CStr, reads: bool, writes: bool) -> Result<()> {
    rb_attr(cx, class, intern(cx, name), reads, writes, false)
}

pub fn rb_alias(cx: &mut Cx, class: Class, new: Sym, old: Sym) -> Result<()> {
    cx.alias_method(class, new, old)
}

pub fn rb_define_alias(cx: &mut Cx, class: Class, new: &CStr, old: &CStr) -> Result<()> {
    cx.alias_method(class, intern(cx, new), intern(cx, old))
}

pub fn rb_undef(cx: &mut Cx, class: Class, name: Sym) -> Result<()> {
    cx.undefine_method(class, name)
}

pub fn rb_undef_method(cx: &mut Cx, class: Class, name: &CStr) -> Result<()> {
    cx.check_modifiable(class)?;
    cx.install_method(cx.new_method(class, intern(cx, name), MethodBody::Undefined, Visibility::Public));
    Ok(())
}

pub fn rb_method_boundp(cx: &mut Cx, class: Class, name: Sym, excludes_private: bool) -> bool {
    cx.find_method(class, name).is_some_and(|it| !excludes_private || it.visibility != Visibility::Private)
}

pub fn rb_method_basic_definition_p(cx: &mut Cx, class: Class, name: Sym) -> bool {
    cx.is_builtin_method(class, name)
}

fn lineage(class: Class) -> impl Iterator<Item = Class> {
    std::iter::successors(Some(class), |it| it.superclass())
}

/// What an extension has set for this class or the nearest above it: an address, which is 0 for none.
fn allocator_setting(cx: &Cx, class: Class) -> Option<Value> {
    let name = cx.intern("allocator");
    lineage(class).find_map(|it| cx.ivar(it.value(), name))
}

fn allocate(cx: &mut Cx, class: Class) -> Result<Value> {
    let function = allocator_setting(cx, class).and_then(Function::from_integer);
    let Some(function) = function else { raise!(cx, TypeError, "allocator undefined for {}", cx.class_name(class)) };
    // SAFETY: an allocator takes the class, and gives an object.
    let object = unsafe { Call::detached(class.value()).enter_for_value(cx, function, &[class.value().bits()]) }?;
    if cx.class_of(object) != class {
        raise!(cx, TypeError, "wrong instance allocation");
    }
    Ok(object)
}

fn set_allocator(cx: &Cx, class: Class, function: Option<Function>) {
    cx.init_ivar(class.value(), cx.intern("allocator"), function.map_or(Value::fixnum(0), Function::to_integer));
    // Each class then finds its own function, or that it has none.
    cx.set_allocator(class, Allocator::Custom(allocate));
    if cx.has_had_instances(class) {
        cx.announce(lazuli_interp::abi::Change::Everything);
    }
}

pub fn rb_define_alloc_func(cx: &mut Cx, class: Class, function: Function) {
    set_allocator(cx, class, Some(function));
}

pub fn rb_undef_alloc_func(cx: &mut Cx, class: Class) {
    set_allocator(cx, class, None);
}

pub fn rb_get_alloc_func(cx: &mut Cx, class: Class) -> AllocatorFunction {
    match allocator_setting(cx, class) {
        Some(address) => Function::from_integer(address),
        None if matches!(class.allocator(), Allocator::None) => None,
        None => Some(runtime().allocate_builtin),
    }
}

/// Makes an instance as the nearest class does that no extension has given an allocator.
pub fn lazuli_allocate_builtin(cx: &mut Cx, class: Class) -> Result<Value> {
    match lineage(class).find(|&it| allocator_setting(cx, it).is_none()).map(|it| it.allocator()) {
        Some(Allocator::Custom(allocate)) => allocate(cx, class),
        Some(Allocator::Plain) => Ok(cx.new_object(class).value()),
        _ => raise!(cx, TypeError, "allocator undefined for {}", cx.class_name(class)),
    }
}

/// C: rb_struct_alloc_noinit
pub fn rb_obj_alloc(cx: &mut Cx, class: Class) -> Result<Value> {
    safepoint(cx);
    cx.allocate(class)
}
