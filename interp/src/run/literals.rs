//! The helpers that build strings, collections, ranges and lambdas.

use super::Origin;
use crate::call::block::StackBlock;
use crate::frame::Callee;
use crate::{Array, Cx, Hash, Range, Result, Value, raise, sym};

fn index(value: Value) -> usize {
    value.as_fixnum().unwrap_or_default() as usize
}

fn array(value: Value) -> Array {
    value.as_array().expect("the compiler passes an Array")
}

pub fn interpolate(cx: &mut Cx, _: &Origin, parts: &[Value]) -> Result<Value> {
    cx.join_strings(parts).map(crate::Str::value)
}

pub fn string_append(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    let text = values[0].as_str().expect("the compiler passes a String");
    cx.append_parts(text, &values[1..])?;
    Ok(values[0])
}

pub fn intern(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    Ok(cx.to_sym(values[0])?.value())
}

fn insert_pairs(cx: &mut Cx, hash: Hash, pairs: &[Value]) -> Result<Value> {
    pairs.chunks_exact(2).try_for_each(|pair| hash.insert(cx, pair[0], pair[1]))?;
    Ok(hash.value())
}

pub fn new_hash(cx: &mut Cx, _: &Origin, pairs: &[Value]) -> Result<Value> {
    insert_pairs(cx, cx.hash_with_capacity(pairs.len() / 2), pairs)
}

pub fn new_record(cx: &mut Cx, _: &Origin, pairs: &[Value]) -> Result<Value> {
    let hash = cx.hash_with_capacity(pairs.len() / 2);
    pairs.chunks_exact(2).for_each(|pair| hash.append_immediate(cx, pair[0], pair[1]));
    Ok(hash.value())
}

pub fn hash_insert(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    let hash = cx.to_hash(values[0])?;
    insert_pairs(cx, hash, &values[1..])
}

pub fn hash_merge(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    let hash = cx.to_hash(values[0])?;
    let Some(other) = values[1].non_nil().map(|other| cx.to_hash(other)).transpose()? else { return Ok(values[0]) };
    if hash.is_empty() && !other.compares_by_identity() {
        hash.replace_entries(cx, other);
    } else {
        other.iter().try_for_each(|(key, value)| hash.insert(cx, key, value))?;
    }
    Ok(values[0])
}

pub fn keywords(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let given = values[0].non_nil().map(|value| cx.to_hash(value)).transpose()?;
    match given.filter(|hash| !hash.is_empty()) {
        Some(given) => hash_merge(cx, origin, &[cx.hash_with_capacity(given.len()).value(), given.value()]),
        None => Ok(Value::NIL),
    }
}

pub fn splat(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    if values[0].is_nil() {
        return Ok(cx.array(&[]).value());
    }
    Ok(cx
        .try_convert(values[0], "Array", sym::TO_A, Value::as_array)?
        .unwrap_or_else(|| cx.array(&values[..1]))
        .value())
}

pub fn array_append(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    array(values[0]).extend(cx, &values[1..]);
    Ok(values[0])
}

pub fn array_concat(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let other = array(splat(cx, origin, &values[1..])?);
    array(values[0]).extend(cx, other.as_slice(cx));
    Ok(values[0])
}

pub fn new_range(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    let (begin, end) = (values[0], values[1]);
    let is_sure = begin.is_fixnum() && end.is_fixnum() || begin.is_nil() || end.is_nil();
    if !is_sure && cx.call(begin, sym::COMPARE, &[end])?.is_nil() {
        raise!(cx, ArgumentError, "bad value for range");
    }
    Ok(cx.range(Range { begin, end, excludes_end: values[2].is_truthy() }))
}

pub fn rest(cx: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    let all = array(values[0]).as_slice(cx);
    Ok(cx.array(all.get(index(values[1])..all.len().saturating_sub(index(values[2]))).unwrap_or_default()).value())
}

pub fn post(_: &mut Cx, _: &Origin, values: &[Value]) -> Result<Value> {
    let all = array(values[0]);
    let first = all.len().saturating_sub(index(values[2])).max(index(values[1]));
    Ok(all.get(first + index(values[3])).unwrap_or(Value::NIL))
}

pub fn lambda(cx: &mut Cx, origin: &Origin, values: &[Value]) -> Result<Value> {
    let code = origin.code.block(cx, index(values[0]) as u32);
    let block = StackBlock::new(code, cx.keep_frame(origin.frame()), origin.this);
    Ok(cx.new_proc(Callee::as_lambda(block.callee)).value())
}
