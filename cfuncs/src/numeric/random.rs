//! Random, `rand` and `srand`, and the scaling of random words to a limit or a range.

use std::cell::Cell;

use lazuli_interp::{
    Allocator, Core, Cx, Encoding, Extension, FromValue, Gc, Mut, Mutable, Native, Range, Result, Str, Thrown, Trace,
    Value, methods, raise, sym,
};
use lazuli_text::big::{self, BigInt, BigUint, Magnitude};

use super::Number::{self, Float, Small};
use super::number::scale;
use super::twister::{Twister, WORDS};

#[derive(Clone, Trace)]
pub struct Random {
    seed: Value,
    #[trace(unsafe_skip)]
    twister: Twister,
}

impl Native for Random {}

impl Random {
    fn seeded(seed: Value) -> Random {
        Random { seed, twister: Twister::new(&Number::receiver(seed).big().magnitude()) }
    }
}

#[derive(Default, Trace)]
struct DefaultRandom(Cell<Option<Mutable<Random>>>);

impl Extension for DefaultRandom {}

pub fn define(cx: &Cx) {
    let base = cx.new_class(Some(cx.core(Core::Object)));
    let class = cx.define_class("Random", base);
    cx.init_constant(class, cx.intern("Base"), base.value());
    let formatter = cx.define_module("Random::Formatter");
    cx.add_mixin(base, formatter, false);
    cx.add_mixin(cx.lookup_class(base.value()), formatter, false);
    cx.set_allocator(base, Allocator::None);
    cx.set_allocator(
        class,
        Allocator::Custom(|cx, class| Ok(cx.new_mutable(class, Random::seeded(Value::fixnum(0))).value())),
    );
    [Bases::METHODS, Randoms::METHODS, Formatter::METHODS, Functions::METHODS]
        .into_iter()
        .for_each(|it| cx.define_builtins(it));
}

/// Says whether the system could.
fn fill_with_entropy(bytes: &mut [u8]) -> bool {
    // SAFETY: the pointer and the length are those of one slice.
    bytes.chunks_mut(256).all(|chunk| unsafe { libc::getentropy(chunk.as_mut_ptr().cast(), chunk.len()) } == 0)
}

fn no_entropy(cx: &mut Cx) -> Thrown {
    cx.error(Core::RuntimeError, "failed to get urandom")
}

fn new_seed(cx: &mut Cx) -> Result<Value> {
    let mut bytes = [0; 16];
    if !fill_with_entropy(&mut bytes) {
        return Err(no_entropy(cx));
    }
    Ok(cx.big_integer(BigUint::from_le_bytes(&bytes).into()))
}

fn default_random(cx: &mut Cx) -> Result<Mutable<Random>> {
    let slot = &cx.state::<DefaultRandom>().0;
    if let Some(random) = slot.get() {
        return Ok(random);
    }
    let seed = new_seed(cx)?;
    let random = cx.new_internal(Mut::new(Random::seeded(seed)));
    slot.set(Some(random));
    Ok(random)
}

/// For a forked child: the default generator takes a new seed when it is next used.
pub fn forget_random_seed(cx: &Cx) {
    cx.state::<DefaultRandom>().0.set(None);
}

fn blank_bytes(cx: &mut Cx, len: i64) -> Result<Str> {
    let Ok(len) = usize::try_from(len) else { raise!(cx, ArgumentError, "negative string size (or size too big)") };
    cx.check_allocation(len)?;
    let blank = cx.string_with_capacity(len, Encoding::BINARY);
    blank.resize(cx, len);
    Ok(blank)
}

/// Where random words come from.
#[derive(Clone, Copy)]
enum Source {
    Twister(Mutable<Random>),
    /// An object with a `bytes` method.
    Bytes(Value),
}

impl Source {
    fn default(cx: &mut Cx) -> Result<Source> {
        default_random(cx).map(Source::Twister)
    }

    fn builtin(cx: &mut Cx, value: Value) -> Result<Option<Source>> {
        match value.downcast() {
            Some(random) => Ok(Some(Source::Twister(random))),
            None if cx.find_builtin_class("Random").map(Gc::value) == Some(value) => Source::default(cx).map(Some),
            None => Ok(None),
        }
    }

    #[inline]
    fn word(self, cx: &mut Cx) -> Result<u32> {
        match self {
            Source::Twister(random) => Ok(random.write(cx).twister.word()),
            Source::Bytes(object) => {
                let bytes = cx.call(object, "bytes", &[Value::fixnum(4)])?;
                let word = cx.to_str(bytes)?.as_bytes(cx).first_chunk().map(|&bytes| u32::from_le_bytes(bytes));
                word.ok_or_else(|| cx.error(Core::RangeError, "random data too short"))
            }
        }
    }

    fn fraction(self, cx: &mut Cx, includes_one: bool) -> Result<f64> {
        let (high, low) = (u64::from(self.word(cx)?), u64::from(self.word(cx)?));
        let steps = match includes_one {
            true => ((u128::from(high << 32 | low) * (1 << 53 | 1)) >> 64) as u64,
            false => high >> 5 << 26 | low >> 6,
        };
        Ok(steps as f64 / (1u64 << 53) as f64)
    }

    /// Draws words from the most significant down, and starts again as soon as they exceed the limit.
    fn fill_up_to(self, cx: &mut Cx, limit: &[u32], words: &mut [u32]) -> Result<()> {
        'attempt: loop {
            let mut is_at_limit = true;
            for at in (0..limit.len()).rev() {
                let unused_bits = if at + 1 == limit.len() { limit[at].leading_zeros() } else { 0 };
                words[at] = self.word(cx)? & u32::MAX >> unused_bits;
                if is_at_limit && words[at] > limit[at] {
                    continue 'attempt;
                }
                is_at_limit &= words[at] == limit[at];
            }
            return Ok(());
        }
    }

    #[inline]
    fn up_to(self, cx: &mut Cx, limit: u64) -> Result<u64> {
        if let (Source::Twister(random), Ok(limit @ 1..)) = (self, u32::try_from(limit)) {
            return Ok(random.write(cx).twister.up_to(limit).into());
        }
        let (len, mut words) = ((64 - limit.leading_zeros()).div_ceil(32) as usize, [0; 2]);
        self.fill_up_to(cx, &[limit as u32, (limit >> 32) as u32][..len], &mut words)?;
        Ok(u64::from(words[1]) << 32 | u64::from(words[0]))
    }

    /// An Integer from zero to `span`, if there is one.
    fn integer(self, cx: &mut Cx, span: Number, excludes_end: bool) -> Result<Option<Value>> {
        Ok(match span {
            _ if span.is_negative() => None,
            Small(0) if excludes_end => None,
            Small(span) => Some(Value::fixnum(self.up_to(cx, span as u64 - u64::from(excludes_end))? as i64)),
            _ => {
                let limit = (&*span.big().magnitude() - u8::from(excludes_end)).to_u32_digits();
                let mut words = limit.clone();
                self.fill_up_to(cx, &limit, &mut words)?;
                Some(cx.big_integer(big::from_u32_digits(&words).into()))
            }
        })
    }

    fn in_range(self, cx: &mut Cx, range: Range) -> Result<Option<Value>> {
        let Range { begin, end, excludes_end } = range;
        if begin.is_nil() || end.is_nil() {
            return Err(not_finite(cx));
        }
        if let Some((low, high)) = begin.as_fixnum().zip(end.as_fixnum()).filter(|_| cx.fast_paths.get().integer != 0) {
            let Ok(span) = u64::try_from(high - low - i64::from(excludes_end)) else { return Ok(None) };
            return Ok(Some(Value::fixnum(low + self.up_to(cx, span)? as i64)));
        }
        let Some(span) = cx.try_call(end, sym::MINUS, &[begin])? else {
            raise!(cx, ArgumentError, "invalid argument - {}", cx.to_s(cx.range(range))?.lossy());
        };
        let whole = if span.as_float().is_some() { None } else { cx.try_call(span, sym::TO_INT, &[])? };
        let offset = match whole.filter(|whole| whole.is_integer()) {
            Some(whole) => self.integer(cx, Number::receiver(whole), excludes_end)?,
            None => match cx.to_f64(span)? {
                span if !span.is_finite() => {
                    let (low, high) = (scale(cx.to_f64(begin)?, -1), scale(cx.to_f64(end)?, -1));
                    if !(high - low).is_finite() {
                        return Err(not_finite(cx));
                    }
                    let number = (self.fraction(cx, !excludes_end)? - 0.5) * (high - low) * 2.0 + (high + low);
                    return Ok((high > low).then(|| cx.float(number)));
                }
                span if span > 0.0 => Some(self.fraction(cx, !excludes_end).map(|it| cx.float(it * span))?),
                span => (span == 0.0 && !excludes_end).then(|| cx.float(0.0)),
            },
        };
        offset.map(|offset| cx.call(begin, sym::PLUS, &[offset])).transpose()
    }

    /// A number below a limit or in a range, if there is one.
    fn number(self, cx: &mut Cx, limit: Value) -> Result<Option<Value>> {
        match (Number::of(limit), cx.try_to_range(limit)?) {
            (Some(Float(limit)), _) if !limit.is_finite() => Err(not_finite(cx)),
            (Some(Float(limit)), _) if limit <= 0.0 => Ok(None),
            (Some(Float(limit)), _) => self.fraction(cx, false).map(|it| Some(cx.float(it * limit))),
            (_, Some(range)) => self.in_range(cx, range),
            _ if limit.is_nil() => Ok(None),
            _ => Number::from_value(cx, limit).and_then(|limit| self.integer(cx, limit, true)),
        }
    }

    fn rand(self, cx: &mut Cx, limit: Option<Value>) -> Result<Value> {
        if let Some(limit @ 1..) = limit.and_then(Value::as_fixnum) {
            return Ok(Value::fixnum(self.up_to(cx, limit as u64 - 1)? as i64));
        }
        let Some(limit) = limit.filter(|limit| limit.as_float() != Some(0.0)) else {
            return self.fraction(cx, false).map(|it| cx.float(it));
        };
        match self.number(cx, limit)? {
            Some(number) => Ok(number),
            None => raise!(cx, ArgumentError, "invalid argument - {}", cx.to_s(limit)?.lossy()),
        }
    }
}

fn not_finite(cx: &mut Cx) -> Thrown {
    crate::base::errno::error(cx, libc::EDOM, "")
}

/// An index below `len`, which is positive, from the `random:` keyword of `shuffle` or `sample`.
pub fn random_index(cx: &mut Cx, generator: Option<Value>, len: usize) -> Result<usize> {
    let Some(generator) = generator else { return Ok(Source::default(cx)?.up_to(cx, len as u64 - 1)? as usize) };
    if let Some(source) = Source::builtin(cx, generator)? {
        return Ok(source.up_to(cx, len as u64 - 1)? as usize);
    }
    let drawn =
        cx.public_send(generator, cx.intern("rand"), lazuli_interp::Args::new(&[Value::fixnum(len as i64)]), None)?;
    let drawn = cx.to_integer(drawn)?;
    match cx.to_i64(drawn)? {
        index @ ..0 => raise!(cx, RangeError, "random number too small {index}"),
        index if index as usize >= len => raise!(cx, RangeError, "random number too big {index}"),
        index => Ok(index as usize),
    }
}

#[methods("Random::Base")]
impl Bases {
    #[method]
    fn rand(cx: &mut Cx, this: Mutable<Random>, limit: Option<Value>) -> Result<Value> {
        Source::Twister(this).rand(cx, limit)
    }

    #[method]
    fn bytes(cx: &mut Cx, this: Mutable<Random>, len: i64) -> Result<Str> {
        let text = blank_bytes(cx, len)?;
        for start in (0..text.len()).step_by(4) {
            let word = this.write(cx).twister.word().to_le_bytes();
            let count = word.len().min(text.len() - start);
            text.as_bytes_mut(cx)[start..][..count].copy_from_slice(&word[..count]);
        }
        Ok(text)
    }

    #[method]
    fn seed(cx: &mut Cx, this: Mutable<Random>) -> Value {
        this.read(cx).seed
    }
}

#[methods("Random")]
impl Randoms {
    #[method(private)]
    fn initialize(cx: &mut Cx, this: Mutable<Random>, seed: Option<Value>) -> Result<()> {
        cx.check_mutable(this.value())?;
        let seed = match seed {
            Some(seed) => cx.to_integer(seed)?,
            None => new_seed(cx)?,
        };
        cx.check_mutable(this.value())?;
        *this.write(cx) = Random::seeded(seed);
        Ok(())
    }

    #[method(private)]
    fn initialize_copy(cx: &mut Cx, this: Mutable<Random>, source: Mutable<Random>) -> Result<Mutable<Random>> {
        cx.check_mutable(this.value())?;
        *this.write(cx) = source.read(cx).clone();
        Ok(this)
    }

    #[method("==")]
    fn equals(cx: &mut Cx, this: Mutable<Random>, other: Value) -> Result<bool> {
        let other = other.downcast::<Mut<Random>>().filter(|_| cx.class_of(other) == cx.class_of(this.value()));
        other
            .filter(|other| other.read(cx).twister == this.read(cx).twister)
            .map_or(Ok(false), |other| cx.is_equal(this.read(cx).seed, other.read(cx).seed))
    }

    #[method(private)]
    fn state(cx: &mut Cx, this: Mutable<Random>) -> BigInt {
        big::from_u32_digits(&*this.read(cx).twister.state).into()
    }

    #[method(private)]
    fn left(cx: &mut Cx, this: Mutable<Random>) -> usize {
        WORDS + 1 - this.read(cx).twister.used
    }

    #[method(primitive)]
    fn restore(cx: &mut Cx, this: Mutable<Random>, state: Number, left: i64, seed: Value) -> Result<()> {
        if !(1..=WORDS as i64).contains(&left) {
            raise!(cx, ArgumentError, "wrong value");
        }
        let (seed, mut words) = (cx.to_integer(seed)?, Box::new([0; WORDS]));
        words.iter_mut().zip(state.big().to_u32_digits()).for_each(|(word, digit)| *word = digit);
        cx.check_mutable(this.value())?;
        *this.write(cx) = Random { seed, twister: Twister { state: words, used: WORDS + 1 - left as usize } };
        Ok(())
    }

    #[method("rand", singleton)]
    fn default_rand(cx: &mut Cx, _: Value, limit: Option<Value>) -> Result<Value> {
        Source::default(cx)?.rand(cx, limit)
    }

    #[method("bytes", singleton)]
    fn default_bytes(cx: &mut Cx, _: Value, len: i64) -> Result<Str> {
        default_random(cx).and_then(|random| Bases::bytes(cx, random, len))
    }

    #[method("seed", singleton)]
    fn default_seed(cx: &mut Cx, _: Value) -> Result<Value> {
        Ok(default_random(cx)?.read(cx).seed)
    }

    #[method(singleton)]
    fn new_seed(cx: &mut Cx, _: Value) -> Result<Value> {
        new_seed(cx)
    }

    #[method(singleton)]
    fn srand(cx: &mut Cx, _: Value, seed: Option<Value>) -> Result<Value> {
        let random = default_random(cx)?;
        let previous = random.read(cx).seed;
        Self::initialize(cx, random, seed).map(|()| previous)
    }

    #[method(singleton)]
    fn urandom(cx: &mut Cx, _: Value, len: i64) -> Result<Str> {
        let text = blank_bytes(cx, len)?;
        if fill_with_entropy(text.as_bytes_mut(cx)) { Ok(text) } else { Err(no_entropy(cx)) }
    }
}

#[methods("Random::Formatter")]
impl Formatter {
    #[method]
    fn random_number(cx: &mut Cx, this: Value, limit: Option<Value>) -> Result<Value> {
        let (source, limit) = (Source::builtin(cx, this)?.unwrap_or(Source::Bytes(this)), limit.unwrap_or_default());
        if !limit.is_nil() && cx.try_to_range(limit)?.is_none() && !cx.responds_to(limit, sym::TO_INT, true)? {
            raise!(cx, ArgumentError, "invalid argument - {}", cx.to_s(limit)?.lossy());
        }
        source.number(cx, limit)?.map_or_else(|| source.rand(cx, None), Ok)
    }

    #[method]
    fn rand(cx: &mut Cx, this: Value, limit: Option<Value>) -> Result<Value> {
        Source::builtin(cx, this)?.unwrap_or(Source::Bytes(this)).rand(cx, limit)
    }
}

#[methods("Kernel")]
impl Functions {
    #[method(module_function)]
    fn rand(cx: &mut Cx, _: Value, limit: Option<Value>) -> Result<Value> {
        let source = Source::default(cx)?;
        let Some(limit) = limit.filter(|limit| limit.is_truthy()) else { return source.rand(cx, None) };
        if let Some(range) = cx.try_to_range(limit)? {
            return source.in_range(cx, range).map(Option::unwrap_or_default);
        }
        let size = match Number::from_value(cx, limit)? {
            Small(small) => cx.integer(small.abs()),
            big => cx.big_integer(big.big().magnitude().into_owned().into()),
        };
        source.rand(cx, Some(size).filter(|&size| size != Value::fixnum(0)))
    }

    #[method(module_function)]
    fn srand(cx: &mut Cx, this: Value, seed: Option<Value>) -> Result<Value> {
        Randoms::srand(cx, this, seed)
    }
}
