//! Making and changing Hashes.

use lazuli_interp::builtin::Keywords;
use lazuli_interp::heap::ClassKey;
use lazuli_interp::{Block, Class, Core, Cx, Hash, Kind, Proc, Result, Value, methods, raise, sym};

fn check_resting(cx: &mut Cx, hash: Hash, message: &str) -> Result<()> {
    if hash.is_iterating() { Err(cx.error(Core::RuntimeError, message)) } else { cx.check_mutable(hash.value()) }
}

fn only_hash(cx: &mut Cx, value: Value) -> Result<Hash> {
    value.as_hash().ok_or_else(|| cx.wrong_type(value, "Hash"))
}

fn insert_pairs(cx: &mut Cx, hash: Hash, pairs: lazuli_interp::Array) -> Result<()> {
    for (index, element) in pairs.iter().enumerate() {
        match cx.try_to_ary(element)? {
            Some(pair) if matches!(pair.len(), 1 | 2) => hash.insert(cx, pair.at(0), pair.at(1))?,
            Some(pair) => raise!(cx, ArgumentError, "invalid number of elements ({} for 1..2)", pair.len()),
            None => raise!(
                cx,
                ArgumentError,
                "wrong element type {} at {index} (expected array)",
                cx.describe_type(element)
            ),
        }
    }
    Ok(())
}

#[methods("Hash")]
impl Editing {
    #[method(private)]
    fn initialize(
        cx: &mut Cx,
        this: Hash,
        default: Option<Value>,
        keywords: Keywords,
        block: Option<Block>,
    ) -> Result<Hash> {
        if keywords.0.is_some()
            && let [Some(capacity)] = keywords.only(cx, ["capacity"])?
        {
            cx.to_i64(capacity)?;
        }
        cx.check_mutable(this.value())?;
        match (default, block) {
            (Some(_), Some(_)) => Err(cx.arity_error(1, 0, Some(0))),
            (_, Some(block)) => Self::set_default_proc(cx, this, cx.to_proc(block).value()).map(|_| this),
            (_, None) => Self::set_default(cx, this, default.unwrap_or_default()).map(|_| this),
        }
    }

    #[method("[]", singleton)]
    fn of(cx: &mut Cx, this: Class, values: &[Value]) -> Result<Hash> {
        let hash = cx.allocate_hash(this);
        if let &[only] = values {
            if let Some(source) = cx.try_to_hash(only)? {
                return Self::store_all(cx, hash, source);
            }
            if let Some(pairs) = cx.try_to_ary(only)? {
                return insert_pairs(cx, hash, pairs).map(|()| hash);
            }
        }
        let (pairs, []) = values.as_chunks() else { raise!(cx, ArgumentError, "odd number of arguments for Hash") };
        pairs.iter().try_for_each(|&[key, value]| hash.insert(cx, key, value)).map(|()| hash)
    }

    #[method(singleton)]
    fn try_convert(cx: &mut Cx, _: Value, value: Value) -> Result<Option<Hash>> {
        cx.try_to_hash(value)
    }

    #[method(singleton, primitive)]
    fn implicit(_: &mut Cx, _: Value, value: Hash) -> Hash {
        value
    }

    #[method("ruby2_keywords_hash?", singleton)]
    fn is_ruby2_keywords(cx: &mut Cx, _: Value, hash: Value) -> Result<bool> {
        Ok(only_hash(cx, hash)?.is_ruby2_keywords())
    }

    #[method(singleton)]
    fn ruby2_keywords_hash(cx: &mut Cx, _: Value, hash: Value) -> Result<Hash> {
        let flagged = only_hash(cx, hash).map(|hash| Self::duplicate(cx, hash))?;
        cx.copy_ivars(hash, flagged.value());
        flagged.set_ruby2_keywords(true);
        Ok(flagged)
    }

    /// A copy of the same class and with the same default.
    #[method(primitive, pure)]
    fn duplicate(cx: &Cx, this: Hash) -> Hash {
        let copy = cx.allocate_hash(cx.class_of(this.value()));
        copy.replace_entries(cx, this);
        copy.set_default(this.default(), this.has_default_proc());
        copy
    }

    #[method("[]=", "store", intrinsic = HashSet)]
    fn store(cx: &mut Cx, this: Hash, key: Value, value: Value) -> Result<Value> {
        cx.check_mutable(this.value())?;
        this.insert(cx, key, value).map(|()| value)
    }

    #[fast_path(store)]
    fn hash_set(cx: &mut Cx, this: Hash, key: Value, value: Value) -> Option<Value> {
        if this.value().is_frozen() {
            return None;
        }
        if !key.is_cell() && this.replace_immediate(cx, key, value) {
            return Some(value);
        }
        let is_plain_key = !key.is_cell() || key.class_key() == ClassKey::STRING || this.compares_by_identity();
        if this.is_iterating() || !is_plain_key {
            return None;
        }
        this.insert(cx, key, value).ok().map(|()| value)
    }

    #[method(primitive)]
    fn store_all(cx: &mut Cx, this: Hash, other: Hash) -> Result<Hash> {
        cx.check_mutable(this.value())?;
        if this.is_empty() && !this.is_iterating() && this.compares_by_identity() == other.compares_by_identity() {
            this.replace_entries(cx, other);
            return Ok(this);
        }
        super::while_iterating(other, || other.iter().try_for_each(|(key, value)| this.insert(cx, key, value)))?;
        Ok(this)
    }

    #[method("default=")]
    fn set_default(cx: &mut Cx, this: Hash, default: Value) -> Result<Value> {
        cx.check_mutable(this.value())?;
        this.set_default(default, false);
        Ok(default)
    }

    #[method("default_proc=")]
    fn set_default_proc(cx: &mut Cx, this: Hash, maker: Value) -> Result<Value> {
        if maker.is_nil() {
            return Self::set_default(cx, this, maker);
        }
        let converted = if maker.kind() == Kind::Proc { Some(maker) } else { cx.try_call(maker, sym::TO_PROC, &[])? };
        let Some(converted): Option<Proc> = converted.and_then(Value::downcast) else {
            raise!(cx, TypeError, "wrong default_proc type {} (expected Proc/nil)", cx.type_name(maker));
        };
        let arity = Block::from(converted).arity();
        if converted.callee.is_lambda() && !matches!(arity, 2 | -3..0) {
            raise!(
                cx,
                TypeError,
                "default_proc takes two arguments (2 for {})",
                if arity < 0 { !arity } else { arity }
            );
        }
        cx.check_mutable(this.value())?;
        this.set_default(converted.value(), true);
        Ok(maker)
    }

    /// Deletes `key` and gives its value, or else `fallback`.
    #[method(primitive)]
    fn remove(cx: &mut Cx, this: Hash, key: Value, fallback: Value) -> Result<Value> {
        cx.check_mutable(this.value())?;
        Ok(this.remove(cx, key)?.unwrap_or(fallback))
    }

    #[method(primitive)]
    fn remove_at(cx: &mut Cx, this: Hash, position: i64) -> Result<Option<Value>> {
        cx.check_mutable(this.value()).map(|()| this.remove_at(position as usize))
    }

    #[method(primitive)]
    fn store_at(cx: &mut Cx, this: Hash, position: i64, value: Value) -> Result<()> {
        cx.check_mutable(this.value()).map(|()| this.set_value_at(position as usize, value))
    }

    #[method]
    fn shift(cx: &mut Cx, this: Hash) -> Result<Option<(Value, Value)>> {
        cx.check_mutable(this.value())?;
        let Some(first) = this.next_position(0) else { return Ok(None) };
        let entry = this.entry_at(first);
        this.remove_at(first);
        this.close_gaps(cx);
        Ok(entry)
    }

    #[method]
    fn clear(cx: &mut Cx, this: Hash) -> Result<Hash> {
        cx.check_mutable(this.value())?;
        this.clear(cx);
        Ok(this)
    }

    #[method]
    #[method("initialize_copy", private)]
    fn replace(cx: &mut Cx, this: Hash, other: Value) -> Result<Hash> {
        cx.check_mutable(this.value())?;
        let other = cx.to_hash(other)?;
        if other != this {
            check_resting(cx, this, "can't replace hash during iteration")?;
            this.replace_entries(cx, other);
            this.set_default(other.default(), other.has_default_proc());
        }
        Ok(this)
    }

    #[method]
    fn rehash(cx: &mut Cx, this: Hash) -> Result<Hash> {
        check_resting(cx, this, "rehash during iteration")?;
        this.rehash(cx, this.compares_by_identity()).map(|()| this)
    }

    #[method]
    fn compare_by_identity(cx: &mut Cx, this: Hash) -> Result<Hash> {
        if !this.compares_by_identity() {
            check_resting(cx, this, "compare_by_identity during iteration")?;
            this.rehash(cx, true)?;
        }
        Ok(this)
    }
}
