//! Objects that wrap a C struct.

use lazuli_interp::Allocator;

use super::types::{self, Type};
use crate::convert;
use crate::prelude::*;
use crate::wrapped::{self, Data, DataType, Wrapped};

fn wrap(cx: &mut Cx, class: Value, fields: Wrapped) -> Result<Value> {
    let class: Option<Class> = match class {
        Value::FALSE => None,
        _ => Some(convert::checked(cx, class, Value::downcast, Type::Class)?),
    };
    // Ruby must not be able to make an instance that wraps nothing.
    if let Some(class) = class.filter(|&it| matches!(it.allocator(), Allocator::Plain) && !cx.is_core(it)) {
        super::class::rb_undef_alloc_func(cx, class);
    }
    // A struct that is given may not be filled in yet, and must not be marked before it is.
    let object = wrapped::new(cx, class, fields);
    if fields.data.is_null() {
        safepoint(cx);
    }
    Ok(object.value())
}

pub fn rb_data_object_wrap(
    cx: &mut Cx,
    class: Value,
    data: *mut c_void,
    mark: Option<Function>,
    free: Option<Function>,
) -> Result<Value> {
    wrap(cx, class, Wrapped::untyped(data, mark, free))
}

pub fn rb_data_typed_object_wrap(
    cx: &mut Cx,
    class: Value,
    data: *mut c_void,
    kind: &'static DataType,
) -> Result<Value> {
    wrap(cx, class, Wrapped::typed(data, kind))
}

/// Null for any other object.
pub fn lazuli_data(object: Value) -> *mut Wrapped {
    object.downcast::<Data>().map_or(std::ptr::null_mut(), |it| it.fields())
}

pub fn lazuli_not_data(cx: &mut Cx, object: Value) -> Result<Never> {
    Err(types::unexpected(cx, object, Type::Data as c_int))
}

#[inline]
pub fn rb_typeddata_inherited_p(kind: Option<&DataType>, ancestor: &DataType) -> bool {
    std::iter::successors(kind, |it| it.parent).any(|it| std::ptr::eq(it, ancestor))
}

pub fn rb_typeddata_is_kind_of(object: Value, kind: &DataType) -> bool {
    object.downcast::<Data>().is_some_and(|it| rb_typeddata_inherited_p(it.read().kind, kind))
}

#[inline]
pub fn rb_check_typeddata(cx: &mut Cx, object: Value, kind: &DataType) -> Result<*mut c_void> {
    match object.downcast::<Data>().map(|it| it.read()) {
        Some(fields) if rb_typeddata_inherited_p(fields.kind, kind) => Ok(fields.data),
        Some(Wrapped { kind: Some(actual), .. }) => {
            raise!(cx, TypeError, "wrong argument type {} (expected {})", actual.name(), kind.name())
        }
        _ => Err(cx.wrong_type(object, &kind.name())),
    }
}
