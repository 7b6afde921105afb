//! Constants, and instance, class and global variables. A name that Ruby could not write is hidden from it.

use lazuli_interp::model::class::ClassData;
use lazuli_interp::model::constant::Reach;

use super::gc;
use super::hash::{Verdict, verdict};
use super::symbol::intern;
use crate::closure::new_proc;
use crate::convert;
use crate::prelude::*;

fn constant(cx: &mut Cx, class: Class, name: Sym, reach: Reach) -> Result<Value> {
    let found = cx.find_constant(class, name, reach, true)?;
    cx.constant_or_missing(found, class, name)
}

pub fn rb_const_get(cx: &mut Cx, class: Class, name: Sym) -> Result<Value> {
    constant(cx, class, name, Reach::Inherited)
}

pub fn rb_const_get_from(cx: &mut Cx, class: Class, name: Sym) -> Result<Value> {
    constant(cx, class, name, Reach::Scoped)
}

pub fn rb_const_get_at(cx: &mut Cx, class: Class, name: Sym) -> Result<Value> {
    constant(cx, class, name, Reach::Own)
}

pub fn rb_const_defined(cx: &mut Cx, class: Class, name: Sym) -> Result<bool> {
    Ok(cx.find_constant(class, name, Reach::Inherited, false)?.is_some())
}

pub fn rb_const_defined_from(cx: &mut Cx, class: Class, name: Sym) -> Result<bool> {
    Ok(cx.find_constant(class, name, Reach::Scoped, false)?.is_some())
}

pub fn rb_const_defined_at(cx: &mut Cx, class: Class, name: Sym) -> Result<bool> {
    Ok(cx.find_constant(class, name, Reach::Own, false)?.is_some())
}

pub fn rb_const_set(cx: &mut Cx, class: Class, name: Sym, value: Value) -> Result<()> {
    cx.set_constant(class, name, value)
}

pub fn rb_define_const(cx: &mut Cx, class: Class, name: &CStr, value: Value) -> Result<()> {
    gc::rb_gc_register_mark_object(cx, value);
    cx.set_constant(class, intern(cx, name), value)
}

pub fn rb_define_global_const(cx: &mut Cx, name: &CStr, value: Value) -> Result<()> {
    rb_define_const(cx, cx.core(Core::Object), name, value)
}

/// C: rb_attr_get
pub fn rb_ivar_get(cx: &Cx, object: Value, name: Sym) -> Option<Value> {
    cx.ivar(object, name)
}

pub fn rb_ivar_set(cx: &mut Cx, object: Value, name: Sym, value: Value) -> Result<Value> {
    cx.set_ivar(object, name, value).map(|()| value)
}

pub fn rb_iv_get(cx: &mut Cx, object: Value, name: &CStr) -> Option<Value> {
    cx.ivar(object, intern(cx, name))
}

pub fn rb_iv_set(cx: &mut Cx, object: Value, name: &CStr, value: Value) -> Result<Value> {
    rb_ivar_set(cx, object, intern(cx, name), value)
}

pub fn rb_ivar_defined(cx: &Cx, object: Value, name: Sym) -> Value {
    Value::bool(cx.ivar(object, name).is_some())
}

/// Without the fields of the core library.
fn variables(cx: &Cx, object: Value) -> Vec<(Sym, Value)> {
    let mut all = cx.ivars(object);
    all.retain(|(name, _)| !cx.class_of(object).fields.contains(name));
    all
}

pub fn rb_ivar_count(cx: &Cx, object: Value) -> usize {
    variables(cx, object).len()
}

pub fn rb_ivar_foreach(cx: &mut Cx, call: &Call, object: Value, visit: Function, data: Word) -> Result<()> {
    let shared = object.downcast::<ClassData>().into_iter().flat_map(|it| it.get().class_variables.iter());
    let pairs = cx.array_from(shared.chain(variables(cx, object)).flat_map(|(name, value)| [name.value(), value]));
    for at in (0..pairs.len() as i64).step_by(2) {
        let name = cx.to_sym(pairs.at(at))?;
        let words = [convert::id(cx, name), pairs.at(at + 1).bits(), data];
        // SAFETY: the function takes an ID, a value and the data.
        if verdict(unsafe { call.enter(cx, visit, &words) }?) == Verdict::Stop {
            break;
        }
    }
    Ok(())
}

pub fn rb_copy_generic_ivar(cx: &mut Cx, target: Value, source: Value) -> Result<()> {
    cx.check_mutable(target)?;
    rb_free_generic_ivar(cx, target);
    variables(cx, source).into_iter().for_each(|(name, value)| cx.init_ivar(target, name, value));
    Ok(())
}

pub fn rb_free_generic_ivar(cx: &Cx, object: Value) {
    variables(cx, object).into_iter().for_each(|(name, _)| _ = cx.remove_ivar(object, name));
}

pub fn rb_cvar_get(cx: &mut Cx, class: Class, name: Sym) -> Result<Value> {
    cx.class_variable(class, name)
}

pub fn rb_cvar_set(cx: &mut Cx, class: Class, name: Sym, value: Value) -> Result<()> {
    cx.set_class_variable(class, name, value)
}

/// CRuby keeps a class's own variables in the same table.
pub fn rb_cvar_defined(cx: &mut Cx, class: Class, name: Sym) -> Result<Value> {
    Ok(Value::bool(cx.class_variable_owner(class, name)?.is_some() || cx.ivar(class.value(), name).is_some()))
}

fn class_variable_name(cx: &mut Cx, class: Class, text: &CStr) -> Result<Sym> {
    let name = intern(cx, text);
    if text.to_bytes().starts_with(b"@@") {
        return Ok(name);
    }
    Err(cx.name_error(
        Core::NameError,
        format!("'{}' is not a class variable name", cx.text(name)),
        name,
        class.value(),
    ))
}

pub fn rb_cv_get(cx: &mut Cx, class: Class, name: &CStr) -> Result<Value> {
    class_variable_name(cx, class, name).and_then(|name| cx.class_variable(class, name))
}

/// C: rb_define_class_variable
pub fn rb_cv_set(cx: &mut Cx, class: Class, name: &CStr, value: Value) -> Result<()> {
    class_variable_name(cx, class, name).and_then(|name| cx.set_class_variable(class, name, value))
}

fn global_name(name: &CStr) -> String {
    let name = name.to_string_lossy();
    if name.starts_with('$') { name.into() } else { format!("${name}") }
}

pub fn rb_gv_get(cx: &mut Cx, name: &CStr) -> Result<Value> {
    cx.global(global_name(name).as_str())
}

pub fn rb_gv_set(cx: &mut Cx, name: &CStr, value: Value) -> Result<Value> {
    cx.set_global(global_name(name).as_str(), value).map(|()| value)
}

/// A global variable that lives in C.
#[derive(Clone, Copy)]
struct Hooked {
    name: Sym,
    place: *mut Value,
    getter: Option<Function>,
    setter: Option<Function>,
    is_read_only: bool,
    /// What a read gives with neither a getter nor a place.
    otherwise: Value,
}

impl Hooked {
    fn access(self, cx: &mut Cx, assigned: Option<Value>) -> Result<Value> {
        let (call, id, place) = (Call::detached(Value::NIL), convert::id(cx, self.name), self.place as Word);
        // SAFETY: the place is static or null, and those are the arguments of a getter and a setter.
        unsafe {
            match (assigned, self.getter, self.setter) {
                (None, Some(getter), _) => return call.enter_for_value(cx, getter, &[id, place]),
                (None, None, _) => return Ok(self.place.as_ref().copied().unwrap_or(self.otherwise)),
                (Some(value), _, Some(setter)) => _ = call.enter(cx, setter, &[value.bits(), id, place])?,
                (Some(value), ..) if self.is_read_only => {
                    _ = lazuli_interp::model::global::read_only(cx, self.name, value)?
                }
                (Some(value), ..) => self.place.as_mut().into_iter().for_each(|place| *place = value),
            }
        }
        Ok(Value::NIL)
    }

    fn define(self, cx: &mut Cx) -> Result<()> {
        let accessor = new_proc(cx, &[], move |cx, yielded| self.access(cx, yielded.args.first().copied()))?;
        cx.define_global_with(&cx.text(self.name), accessor);
        Ok(())
    }

    /// # Safety
    /// The place must be null, or hold a value for good.
    unsafe fn at(cx: &Cx, name: &CStr, place: *mut Value) -> Hooked {
        let name = cx.intern(&global_name(name));
        cx.pin_symbol(name);
        if !place.is_null() {
            // SAFETY: the caller's promise.
            unsafe { gc::rb_gc_register_address(cx, place) };
        }
        Hooked { name, place, getter: None, setter: None, is_read_only: false, otherwise: Value::NIL }
    }
}

/// # Safety
/// As for `Hooked::at`.
pub unsafe fn rb_define_hooked_variable(
    cx: &mut Cx,
    name: &CStr,
    place: *mut Value,
    getter: Option<Function>,
    setter: Option<Function>,
) -> Result<()> {
    // SAFETY: the caller's promise.
    Hooked { getter, setter, ..unsafe { Hooked::at(cx, name, place) } }.define(cx)
}

/// # Safety
/// As for `Hooked::at`.
pub unsafe fn rb_define_variable(cx: &mut Cx, name: &CStr, place: *mut Value) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { Hooked::at(cx, name, place) }.define(cx)
}

/// # Safety
/// As for `Hooked::at`.
pub unsafe fn rb_define_readonly_variable(cx: &mut Cx, name: &CStr, place: *const Value) -> Result<()> {
    // SAFETY: the caller's promise.
    Hooked { is_read_only: true, ..unsafe { Hooked::at(cx, name, place.cast_mut()) } }.define(cx)
}

pub fn rb_define_virtual_variable(
    cx: &mut Cx,
    name: &CStr,
    getter: Option<Function>,
    setter: Option<Function>,
) -> Result<()> {
    // SAFETY: it has no place.
    let bare = unsafe { Hooked::at(cx, name, std::ptr::null_mut()) };
    Hooked { getter, setter, is_read_only: true, otherwise: Value::FALSE, ..bare }.define(cx)
}

pub fn rb_backref_get(cx: &mut Cx) -> Result<Value> {
    cx.global("$~")
}

pub fn rb_backref_set(cx: &mut Cx, found: Value) {
    cx.set_last_match(found);
}

pub fn rb_lastline_get(cx: &mut Cx) -> Result<Value> {
    cx.global("$_")
}

pub fn rb_lastline_set(cx: &mut Cx, line: Value) {
    lazuli_cfuncs::system::set_last_line(cx, line);
}
