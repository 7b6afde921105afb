//! The inline cache of a call, which is also the profile that the JIT reads.

use std::cell::Cell;

use super::ivar_cache::IvarCache;
use super::seen::Seen;
use super::{Args, Buffer};
use crate::bytecode::{BlockArg, CallInfo};
use crate::error::Missing;
use crate::heap::ClassKey;
use crate::{Block, Code, Cx, Method, MethodBody, Result, Sym, Trace, Tracer, Value, Visibility};

/// The quickest way to call what a site has cached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Route {
    /// Ruby code whose parameters are the site's arguments.
    Direct,
    Builtin,
    /// A builtin that the JIT specializes by the types of its arguments.
    Intrinsic,
    Reader,
    Writer,
    General,
    /// The method is missing, or may not be called from here.
    Checked,
}

/// After this many calls, further ones tell the JIT nothing of which classes are frequent.
const SETTLED_CALLS: u32 = 1000;

/// The kinds of argument that the JIT tells apart.
pub mod argument {
    pub const FIXNUM: u8 = 1;
    pub const FLOAT: u8 = 2;
    pub const STRING: u8 = 4;
    pub const RANGE: u8 = 8;
    pub const SYMBOL: u8 = 16;
    pub const OTHER: u8 = 32;
    /// A Bignum of at most 64 bits that is not negative.
    pub const UNSIGNED: u8 = 64;
    /// Any other Bignum.
    pub const HUGE: u8 = 128;

    #[inline]
    pub fn of_value(value: crate::Value) -> u8 {
        match value.header().filter(|header| header.key() == super::ClassKey::BIGNUM) {
            Some(header) if header.has(crate::heap::number::EXCEEDS_WORD) => HUGE,
            Some(_) => UNSIGNED,
            None => of(value.class_key()),
        }
    }

    #[inline]
    pub fn of(key: super::ClassKey) -> u8 {
        match key {
            super::ClassKey::FIXNUM => FIXNUM,
            super::ClassKey::FLOAT => FLOAT,
            super::ClassKey::STRING => STRING,
            super::ClassKey::RANGE => RANGE,
            super::ClassKey::SYMBOL => SYMBOL,
            super::ClassKey::BIGNUM => UNSIGNED | HUGE,
            _ => OTHER,
        }
    }
}

pub struct Site {
    pub(super) key: Cell<ClassKey>,
    pub(super) version: Cell<u32>,
    name_version: &'static Cell<u32>,
    pub method: Cell<Option<Method>>,
    pub(crate) route: Cell<Route>,
    pub count: u16,
    pub flags: u16,
    pub name: Sym,
    /// How often it has run, apart from an operator's fast paths.
    pub calls: Cell<u32>,
    /// For the first two arguments of an intrinsic, bits from [`argument`].
    pub arguments: [Cell<u8>; 2],
    /// The receiver of an intrinsic has been of the kind `argument::HUGE`.
    pub has_huge_receiver: Cell<bool>,
    pub(crate) has_warned: Cell<bool>,
    /// Its `**` has had entries.
    pub has_passed_keywords: Cell<bool>,
    pub block: BlockArg,
    pub keywords: Box<[Sym]>,
    pub code: Code,
    pub receivers: Seen<ClassKey>,
    /// How many of its calls each of those has had, up to the last time that the cache was filled.
    receiver_counts: [Cell<u16>; 4],
    calls_when_filled: Cell<u32>,
    /// The code of the blocks that it yielded to or called; for `super`, the methods that it ran in.
    pub callees: Seen<Value>,
    /// For an attribute accessor.
    pub ivar: IvarCache,
}

// SAFETY: it reports all that it holds; only a full collection frees names and classes.
unsafe impl Trace for Site {
    fn trace(&self, tracer: &mut Tracer) {
        self.method.trace(tracer);
        self.callees.items.trace(tracer);
        if tracer.is_full() {
            (self.name, self.key.get()).trace(tracer);
            self.keywords.trace(tracer);
            self.receivers.items.trace(tracer);
            self.ivar.trace(tracer);
        }
    }
}

impl Site {
    pub(crate) fn new(cx: &Cx, code: Code, call: &CallInfo) -> Site {
        let name = call.name.intern(cx);
        Site {
            key: Cell::new(ClassKey::NONE),
            version: Cell::new(0),
            name_version: &cx.symbols.entry(name).method_version,
            method: Cell::new(None),
            route: Cell::new(Route::Checked),
            count: call.count,
            flags: call.flags,
            name,
            calls: Cell::new(0),
            arguments: Default::default(),
            has_huge_receiver: Cell::new(false),
            has_warned: Cell::new(false),
            has_passed_keywords: Cell::new(false),
            block: call.block,
            keywords: call.keywords.iter().map(|name| name.intern(cx)).collect(),
            code,
            receivers: Seen::new(ClassKey::NONE),
            receiver_counts: Default::default(),
            calls_when_filled: Cell::new(0),
            callees: Seen::new(Value::NIL),
            ivar: IvarCache::new(name),
        }
    }

    /// Lets go of the classes and the code that it has met, as if it had never run.
    pub(crate) fn clear(&self) {
        self.key.set(ClassKey::NONE);
        self.method.set(None);
        self.route.set(Route::Checked);
        self.calls.set(0);
        self.calls_when_filled.set(0);
        self.receivers.clear(ClassKey::NONE);
        self.receiver_counts.iter().for_each(|count| count.set(0));
        self.callees.clear(Value::NIL);
    }

    #[inline]
    pub fn has(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }

    /// Whether its registers are exactly its positional arguments.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.keywords.is_empty() && !self.has(CallInfo::SPLAT | CallInfo::KEYWORD_SPLAT)
    }

    /// The method that a receiver of this key has, whatever its visibility.
    #[inline(always)]
    pub fn resolve(&self, cx: &Cx, key: ClassKey, name: Sym) -> Option<Method> {
        if self.is_ordinary(name) {
            cx.find_method_at(key.class_index(), name)
        } else {
            self.resolve_in_general(cx, key, name)
        }
    }

    #[inline(never)]
    fn resolve_in_general(&self, cx: &Cx, key: ClassKey, name: Sym) -> Option<Method> {
        // The core library's own arithmetic is not open to redefinition.
        let is_own_arithmetic = key == ClassKey::FIXNUM && name <= crate::sym::NOT && self.code.body.source.is_builtin;
        if self.has(CallInfo::PRIMITIVE) || is_own_arithmetic {
            cx.find_original(cx.class_at(key.class_index()), name)
        } else if self.has(CallInfo::SEALED) {
            cx.find_sealed(cx.class_at(key.class_index()), name)
        } else if self.code.scope().refinements.is_empty() {
            cx.find_method_at(key.class_index(), name)
        } else {
            cx.find_refined(self.code.scope(), cx.class_at(key.class_index()), name)
        }
    }

    pub fn may_call(&self, method: Method) -> bool {
        method.visibility == Visibility::Public || self.has(CallInfo::FUNCTIONAL | CallInfo::PRIMITIVE)
    }

    /// `&:name` makes a public call, whoever wrote it.
    fn may_call_protected(&self, cx: &Cx, this: Value, method: Method) -> bool {
        method.visibility == Visibility::Protected
            && !self.code.body.is_symbol_block
            && cx.may_call_protected(this, method)
    }

    /// Makes the cache hold for `receiver`.
    #[inline(always)]
    pub(crate) fn prepare(&self, cx: &Cx, receiver: Value) -> Route {
        let key = receiver.class_key();
        self.calls.update(|calls| calls.wrapping_add(1));
        if self.key.get() != key || self.version.get() != self.name_version.get() {
            self.refill(cx, key);
        }
        self.route.get()
    }

    #[inline(never)]
    fn refill(&self, cx: &Cx, key: ClassKey) {
        let method = self.resolve(cx, key, self.name);
        self.count_last_receiver();
        self.receivers.note(key);
        self.key.set(key);
        self.version.set(self.name_version.get());
        self.method.set(method);
        crate::heap::write_barrier(self.code.header(), method.map_or(Value::NIL, Method::value));
        self.route.set(method.filter(|&method| self.may_call(method)).map_or(Route::Checked, |it| self.route_to(it)));
    }

    /// A hit costs nothing: all calls since the cache was filled were for its key.
    fn count_last_receiver(&self) {
        let calls = self.calls.get().wrapping_sub(self.calls_when_filled.replace(self.calls.get()));
        if let Some(at) = self.receivers.iter().position(|key| key == self.key.get()) {
            self.receiver_counts[at].update(|count| count.saturating_add(calls.try_into().unwrap_or(u16::MAX)));
        }
    }

    /// The first few classes that it has had, and how many calls each.
    pub fn receiver_counts(&self) -> impl Iterator<Item = (ClassKey, u16)> {
        self.count_last_receiver();
        self.receivers.iter().zip(self.receiver_counts.iter().map(Cell::get))
    }

    /// Whether a lookup from here finds what it would from anywhere.
    #[inline(always)]
    pub fn is_ordinary(&self, name: Sym) -> bool {
        !self.has(CallInfo::PRIMITIVE | CallInfo::SEALED)
            && (name > crate::sym::NOT || !self.code.body.source.is_builtin)
            && self.code.scope().refinements.is_empty()
    }

    fn route_to(&self, method: Method) -> Route {
        let accessor = |name, route| {
            self.ivar.rename(name);
            route
        };
        match method.body() {
            _ if !self.is_plain() => Route::General,
            MethodBody::Builtin(builtin) if builtin.intrinsic.is_some() || !builtin.fast_paths.is_empty() => {
                Route::Intrinsic
            }
            MethodBody::Builtin(_) => Route::Builtin,
            MethodBody::Reader(name) if self.count == 0 => accessor(name, Route::Reader),
            MethodBody::Writer(name) if self.count == 1 => accessor(name, Route::Writer),
            _ if method.callee().code.is_some_and(|code| code.exact_count == self.count.into()) => Route::Direct,
            _ => Route::General,
        }
    }

    #[inline]
    pub(crate) fn note_callee(&self, callee: Value) {
        if self.callees.items[0].get() != callee && self.callees.note(callee) {
            self.code.touch();
        }
    }

    #[inline]
    fn note_operands(&self, receiver: Value, values: &[Value]) {
        for (seen, value) in self.arguments.iter().zip(values) {
            seen.set(seen.get() | argument::of_value(*value));
        }
        if argument::of_value(receiver) == argument::HUGE {
            self.has_huge_receiver.set(true);
        }
        if let Some(called) = receiver.downcast::<super::block::ProcData>() {
            self.note_callee(Block::from(called).code().value());
        }
    }

    /// Makes the call. `this` is the caller's `self`, and `values` are the site's registers.
    #[inline(always)]
    pub fn call(&self, cx: &mut Cx, this: Value, receiver: Value, values: &[Value], block: Option<Block>) -> Value {
        let route = self.prepare(cx, receiver);
        // SAFETY: every route but `Checked` has a method, of the kind that the route names, and a plain site's
        // values follow the convention. The newest record outlives the call.
        unsafe {
            match route {
                Route::Direct => {
                    let method = self.method.get().unwrap_unchecked();
                    method.callee().code.unwrap_unchecked().enter(cx, receiver, values.as_ptr(), block, method.value())
                }
                Route::Builtin | Route::Intrinsic => {
                    if route == Route::Intrinsic {
                        self.note_operands(receiver, values);
                    }
                    let (method, record) = (self.method.get().unwrap_unchecked(), cx.stack.top);
                    (*record).callee = Some(method).filter(|_| !self.has(CallInfo::PRIMITIVE));
                    let function = method.builtin().unwrap_unchecked().function;
                    let result = function(cx, receiver, values.as_ptr(), values.len(), block, method.value());
                    (*record).callee = None;
                    result
                }
                Route::Reader => self.ivar.get(cx, receiver),
                Route::Writer if self.ivar.try_set(receiver, values[0]) => values[0],
                _ => Value::from_result(self.call_generally(cx, this, receiver, values, block)),
            }
        }
    }

    /// `call` for a site that has had too many classes for its own cache to be worth filling.
    #[inline(always)]
    pub fn call_uncached(
        &self,
        cx: &mut Cx,
        this: Value,
        receiver: Value,
        values: &[Value],
        block: Option<Block>,
    ) -> Value {
        let found = self.resolve(cx, receiver.class_key(), self.name).filter(|&it| self.may_call(it));
        match found.map(|method| (method, method.callee().code)) {
            Some((method, _)) if !self.is_plain() => {
                Value::from_result(self.call_expanding(cx, method, receiver, values, block))
            }
            Some((method, Some(code))) if code.exact_count as usize == values.len() => {
                // SAFETY: there is a value for each parameter.
                unsafe { code.enter(cx, receiver, values.as_ptr(), block, method.value()) }
            }
            Some((method, _)) => Value::from_result(cx.dispatch(
                method,
                receiver,
                Args::new(values),
                block,
                !self.has(CallInfo::PRIMITIVE),
            )),
            None => self.call(cx, this, receiver, values, block),
        }
    }

    #[inline(never)]
    fn call_expanding(
        &self,
        cx: &mut Cx,
        method: Method,
        receiver: Value,
        values: &[Value],
        block: Option<Block>,
    ) -> Result<Value> {
        let mut buffer = Buffer::new();
        let args = self.expand(cx, values, &mut buffer);
        cx.dispatch(method, receiver, args, block, !self.has(CallInfo::PRIMITIVE))
    }

    #[inline(never)]
    fn call_generally(
        &self,
        cx: &mut Cx,
        this: Value,
        receiver: Value,
        values: &[Value],
        block: Option<Block>,
    ) -> Result<Value> {
        if self.route.get() == Route::Writer {
            return self.ivar.set_slowly(cx, receiver, values[0]).map(|()| values[0]);
        }
        let (mut buffer, method) = (Buffer::new(), self.method.get());
        let args = self.expand(cx, values, &mut buffer);
        let reason = match method {
            Some(method) if self.may_call(method) || self.may_call_protected(cx, this, method) => {
                return cx.dispatch(method, receiver, args, block, !self.has(CallInfo::PRIMITIVE));
            }
            Some(method) if method.visibility == Visibility::Protected => Missing::Protected,
            Some(_) => Missing::Private,
            None if self.has(CallInfo::PRIMITIVE) => {
                return cx.not_implemented(&format!("{}#{}", cx.type_name(receiver), cx.text(self.name)));
            }
            None if self.has(CallInfo::VARIABLE) => Missing::Variable,
            None if self.has(CallInfo::FUNCTIONAL) => Missing::Function,
            None => Missing::Undefined,
        };
        cx.call_missing(reason, receiver, self.name, args, block)
    }

    /// Turns the site's registers into arguments.
    #[inline]
    pub(crate) fn expand<'a>(&'a self, cx: &Cx, values: &'a [Value], buffer: &'a mut Buffer) -> Args<'a> {
        let has_hash = self.has(CallInfo::KEYWORD_SPLAT);
        let mut values = values;
        if self.has(CallInfo::SPLAT) {
            let (before, after) = values.split_at(values.len() - self.keywords.len() - usize::from(has_hash) - 1);
            let spread = after[0].as_array().map_or(&[][..], |array| array.as_slice(cx));
            let all = buffer.take(cx, before.len() + spread.len() + after.len() - 1);
            all.iter_mut().zip(before.iter().chain(spread).chain(&after[1..])).for_each(|(slot, &value)| *slot = value);
            if let ([_], Some(flagged)) =
                (after, spread.last().and_then(|it| it.as_hash()).filter(|it| it.is_ruby2_keywords()))
            {
                all[all.len() - 1] = flagged.copy(cx).value();
                return Args::with_keywords(all);
            }
            values = all;
        }
        match values.split_last() {
            Some((&Value::NIL, rest)) if has_hash => Args { had_empty_hash: true, ..Args::new(rest) },
            _ if has_hash => {
                self.has_passed_keywords.set(true);
                Args::with_keywords(values)
            }
            _ => Args { names: &self.keywords, ..Args::new(values) },
        }
    }

    #[inline(always)]
    pub fn yield_to(&self, cx: &mut Cx, block: Option<Block>, values: &[Value]) -> Value {
        if let Some(block) = block {
            let (code, callee) = (block.code(), block.callee());
            self.calls.update(|calls| calls.wrapping_add(1));
            self.note_callee(code.value());
            let takes_them = values.len() == code.exact_count as usize || code.exact_count == 0 && !callee.is_lambda();
            if takes_them && self.is_plain() {
                // SAFETY: there is a value for each parameter.
                return unsafe { code.enter(cx, callee.this, values.as_ptr(), None, block.as_callee()) };
            }
            if self.is_plain() {
                // SAFETY: it is the block's code.
                return Value::from_result(unsafe {
                    cx.enter_with_values(block.as_callee(), code, callee.this, values, None)
                });
            }
        }
        Value::from_result(self.yield_generally(cx, block, values))
    }

    #[inline(never)]
    fn yield_generally(&self, cx: &mut Cx, block: Option<Block>, values: &[Value]) -> Result<Value> {
        let block = crate::builtin::Incoming::block(cx, block)?;
        cx.call_block(block, self.expand(cx, values, &mut Buffer::new()), None)
    }

    /// The first half of `new`, where that is `Class#new`. Unset otherwise.
    #[inline]
    pub fn allocate(&self, cx: &mut Cx, receiver: Value) -> Result<Value> {
        let method = if self.receivers.has_overflowed() && self.calls.get() > SETTLED_CALLS {
            self.resolve(cx, receiver.class_key(), self.name)
        } else {
            self.prepare(cx, receiver);
            self.method.get()
        };
        match (method.filter(|&method| self.is_class_new(method)), receiver.downcast()) {
            (Some(_), Some(class)) => cx.allocate(class),
            _ => Ok(Value::UNSET),
        }
    }

    fn is_class_new(&self, method: Method) -> bool {
        method.builtin().is_some_and(|it| it.intrinsic == Some(crate::builtin::Intrinsic::New)) && self.may_call(method)
    }
}

impl Cx {
    pub fn may_call_protected(&self, caller: Value, method: Method) -> bool {
        self.is_a(caller, method.protected_from())
    }
}
