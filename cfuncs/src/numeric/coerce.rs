//! The `coerce` protocol, by which a number operates on one of a kind that it does not know.

use lazuli_interp::{Core, Cx, Name, Result, Sym, Thrown, Value, methods, raise, sym};

use super::comparable::comparison_failed;

pub fn describe_class(cx: &mut Cx, operand: Value) -> Result<String> {
    Ok(cx.to_s(cx.class_of(operand).value())?.lossy())
}

/// How messages about an operand speak of it: by its value if it is immediate, and otherwise by its class.
pub fn describe_operand(cx: &mut Cx, operand: Value) -> Result<String> {
    if operand.is_cell() && operand.as_float().is_none() {
        return describe_class(cx, operand);
    }
    Ok(cx.inspect(operand)?.lossy())
}

fn not_coercible(cx: &mut Cx, this: Value, other: Value) -> Thrown {
    match describe_operand(cx, other) {
        Ok(shown) => cx.error(Core::TypeError, format!("{shown} can't be coerced into {}", cx.type_name(this))),
        Err(thrown) => thrown,
    }
}

fn as_pair(cx: &mut Cx, coerced: Value) -> Result<(Value, Value)> {
    match coerced.as_array().filter(|pair| pair.len() == 2) {
        Some(pair) => Ok((pair.at(0), pair.at(1))),
        None => raise!(cx, TypeError, "coerce must return [x, y]"),
    }
}

fn coerce(cx: &mut Cx, this: Value, other: Value) -> Result<(Value, Value)> {
    let coerced = cx.try_call(other, sym::COERCE, &[this])?.ok_or_else(|| not_coercible(cx, this, other))?;
    as_pair(cx, coerced)
}

#[cold]
pub fn coerce_and_apply(cx: &mut Cx, this: Value, operator: impl Name, other: Value) -> Result<Value> {
    let (left, right) = coerce(cx, this, other)?;
    cx.call(left, operator, &[right])
}

/// Gives nil where the operands have nothing in common.
#[cold]
pub fn coerce_and_compare(cx: &mut Cx, this: Value, operator: Sym, other: Value) -> Result<Value> {
    let Some(coerced) = cx.try_call(other, sym::COERCE, &[this])?.and_then(Value::non_nil) else {
        return Ok(Value::NIL);
    };
    let (left, right) = as_pair(cx, coerced)?;
    cx.call(left, operator, &[right])
}

/// For `<` and its kin, which raise where the operands have nothing in common.
#[cold]
pub fn coerce_and_relate(cx: &mut Cx, this: Value, operator: Sym, other: Value) -> Result<Value> {
    coerce_and_compare(cx, this, operator, other)?.non_nil().ok_or_else(|| comparison_failed(cx, this, other))
}

/// For `&`, `|` and `^`, which most numbers lack.
#[cold]
pub fn coerce_bits(cx: &mut Cx, this: Value, operator: Sym, other: Value) -> Result<Value> {
    let (left, right) = coerce(cx, this, other)?;
    cx.check_stack()?;
    cx.try_call(left, operator, &[right])?.and_then(Value::non_nil).ok_or_else(|| not_coercible(cx, this, other))
}

#[methods("Numeric")]
impl Coercion {
    #[method(primitive)]
    fn coerce_and_apply(cx: &mut Cx, this: Value, operator: Sym, other: Value) -> Result<Value> {
        coerce_and_apply(cx, this, operator, other)
    }

    #[method(primitive)]
    fn coerce_and_compare(cx: &mut Cx, this: Value, other: Value) -> Result<Value> {
        coerce_and_compare(cx, this, sym::COMPARE, other)
    }

    #[method(primitive)]
    fn coerce_pair(cx: &mut Cx, this: Value, other: Value) -> Result<(Value, Value)> {
        coerce(cx, this, other)
    }

    #[method]
    fn singleton_method_added(cx: &mut Cx, this: Value, name: Sym) -> Result<()> {
        cx.existing_singleton(this).and_then(|singleton| cx.uninstall_method(singleton, name));
        raise!(cx, TypeError, "can't define singleton method \"{}\" for {}", cx.text(name), cx.type_name(this))
    }
}
