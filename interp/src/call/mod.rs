//! Calls: their arguments, and the ways from Rust into a method.

mod bind;
pub mod block;
pub mod ivar_cache;
mod seen;
pub mod site;
mod super_call;

use crate::abi::{EMPTY_KEYWORDS_FLAG, KEYWORDS_FLAG};
use crate::error::Missing;
use crate::frame::Record;
use crate::{Block, Cx, Hash, Method, MethodBody, Name, Result, Sym, Value, Visibility, sym};

/// A call's arguments. They must be on the stack, or in an Array that nothing changes meanwhile.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    values: &'a [Value],
    /// The last values go with these keywords. Never so by the time that a builtin sees them.
    names: &'a [Sym],
    /// The last value is a Hash of keywords: fresh, and not empty.
    has_hash: bool,
    /// The call ended with an empty `**`, which keeps most blocks from taking a lone Array apart.
    had_empty_hash: bool,
}

impl<'a> Args<'a> {
    #[inline]
    pub fn new(values: &'a [Value]) -> Args<'a> {
        Args { values, names: &[], has_hash: false, had_empty_hash: false }
    }

    /// The last value is a Hash of keywords, which the callee may keep.
    pub fn with_keywords(values: &'a [Value]) -> Args<'a> {
        match values.split_last().and_then(|(last, rest)| Some((last.as_hash()?, rest))) {
            Some((hash, rest)) if hash.is_empty() => Args { had_empty_hash: true, ..Args::new(rest) },
            last => Args { has_hash: last.is_some(), ..Args::new(values) },
        }
    }

    /// # Safety
    /// `values` and `count` must follow the native convention for a builtin.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(values: *const Value, count: usize) -> Args<'a> {
        // SAFETY: the caller's promise.
        let values = unsafe { std::slice::from_raw_parts(values, count & !(KEYWORDS_FLAG | EMPTY_KEYWORDS_FLAG)) };
        Args {
            values,
            names: &[],
            has_hash: count & KEYWORDS_FLAG != 0,
            had_empty_hash: count & EMPTY_KEYWORDS_FLAG != 0,
        }
    }

    /// All of them, the Hash of keywords included.
    #[inline]
    pub fn values(self) -> &'a [Value] {
        self.values
    }

    #[inline]
    pub fn positional(self) -> &'a [Value] {
        &self.values[..self.values.len() - self.names.len() - usize::from(self.has_hash)]
    }

    #[inline]
    pub fn keywords(self) -> Option<Hash> {
        self.values.last().filter(|_| self.has_hash)?.as_hash()
    }

    #[inline]
    pub fn skip(self, count: usize) -> Args<'a> {
        self.values
            .get(count..)
            .filter(|rest| !rest.is_empty())
            .map_or(Args::new(&[]), |values| Args { values, ..self })
    }

    #[inline]
    fn is_plain(self) -> bool {
        self.names.is_empty() && !self.has_hash
    }

    /// The same with `first` in front.
    pub fn prepend(self, cx: &Cx, first: Value) -> Args<'a> {
        let values = cx.scratch_values(self.len() + 1);
        values[0] = first;
        values[1..].copy_from_slice(self.values);
        Args { values, ..self }
    }

    /// The same with named keywords gathered into a Hash.
    #[inline(always)]
    fn with_hash(self, cx: &Cx) -> Args<'a> {
        if self.names.is_empty() { self } else { self.gather(cx) }
    }

    fn gather(self, cx: &Cx) -> Args<'a> {
        let (positional, hash) = (self.positional(), cx.hash_with_capacity(self.names.len()));
        for (name, &value) in self.names.iter().zip(&self.values[positional.len()..]) {
            hash.append_immediate(cx, name.value(), value);
        }
        let values = cx.scratch_values(positional.len() + 1);
        values[..positional.len()].copy_from_slice(positional);
        values[positional.len()] = hash.value();
        Args { has_hash: true, ..Args::new(values) }
    }
}

impl std::ops::Deref for Args<'_> {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        self.values
    }
}

/// Room for arguments: on the stack while they are few.
pub(crate) struct Buffer([Value; 12]);

impl Buffer {
    #[inline]
    pub(crate) fn new() -> Buffer {
        Buffer([Value::NIL; 12])
    }

    #[inline]
    pub(crate) fn take(&mut self, cx: &Cx, len: usize) -> &mut [Value] {
        self.0.get_mut(..len).unwrap_or_else(|| cx.scratch_values(len))
    }
}

impl Cx {
    /// Calls a method of any visibility.
    #[inline]
    pub fn call(&mut self, receiver: Value, name: impl Name, args: &[Value]) -> Result<Value> {
        self.send(receiver, name.to_sym(self), Args::new(args), None)
    }

    /// `call` with keywords or a block.
    pub fn send(&mut self, receiver: Value, name: Sym, args: Args, block: Option<Block>) -> Result<Value> {
        match self.method_of(receiver, name) {
            Some(method) => self.invoke(method, receiver, args, block),
            None => self.call_missing(Missing::Function, receiver, name, args, block),
        }
    }

    pub fn public_send(&mut self, receiver: Value, name: Sym, args: Args, block: Option<Block>) -> Result<Value> {
        let reason = match self.method_of(receiver, name) {
            Some(method) if method.visibility == Visibility::Public => {
                return self.invoke(method, receiver, args, block);
            }
            Some(method) if method.visibility == Visibility::Protected => Missing::Protected,
            Some(_) => Missing::Private,
            None => Missing::Undefined,
        };
        self.call_missing(reason, receiver, name, args, block)
    }

    /// Calls a builtin or a primitive, whatever scripts have defined. It leaves no line in a backtrace.
    pub fn call_original(&mut self, receiver: Value, name: impl Name, args: &[Value]) -> Result<Value> {
        let name = name.to_sym(self);
        let Some(method) = self.find_original(self.lookup_class(receiver), name) else {
            return self.not_implemented(&format!("{}#{}", self.type_name(receiver), self.text(name)));
        };
        self.with_native_record(None, |cx| cx.dispatch(method, receiver, Args::new(args), None, false))
    }

    #[inline]
    pub fn method_of(&self, receiver: Value, name: Sym) -> Option<Method> {
        self.find_method_at(receiver.class_key().class_index(), name)
    }

    /// Calls a method that has been found. A builtin that is called from Rust gets its frame here.
    #[inline]
    pub fn invoke(&mut self, method: Method, receiver: Value, args: Args, block: Option<Block>) -> Result<Value> {
        if method.callee().code.is_some() {
            let result = self.enter_callee(method.value(), receiver, args, block)?;
            return self.poll_after_call().map(|()| result);
        }
        self.poll_in_passing()?;
        if let (MethodBody::Reader(name), []) = (method.body(), args.values) {
            return Ok(self.ivar(receiver, name).unwrap_or(Value::NIL));
        }
        self.with_native_record(None, |cx| cx.dispatch(method, receiver, args, block, true))
    }

    #[inline]
    pub(crate) fn with_native_record<T>(&mut self, callee: Option<Method>, work: impl FnOnce(&mut Cx) -> T) -> T {
        /// Unlinks the record even if a panic passes, since the VM goes on after that.
        struct Linked<'a>(&'a mut Cx, *mut Record);

        impl Drop for Linked<'_> {
            #[inline]
            fn drop(&mut self) {
                self.0.stack.unlink(self.1);
            }
        }

        let mut record = Record { callee, ..Record::native(self.stack.top) };
        let linked = Linked(self, record.caller);
        linked.0.stack.link(&raw mut record);
        work(linked.0)
    }

    /// Calls from the newest record, in which a builtin is noted if it `is_shown`.
    #[inline(always)]
    pub(crate) fn dispatch(
        &mut self,
        method: Method,
        receiver: Value,
        args: Args,
        block: Option<Block>,
        is_shown: bool,
    ) -> Result<Value> {
        match method.body() {
            MethodBody::Code(_) | MethodBody::Proc(_) => self.enter_callee(method.value(), receiver, args, block),
            MethodBody::Builtin(builtin) => {
                let (args, record) = (args.with_hash(self), self.stack.top);
                let count = args.len()
                    | if args.has_hash { KEYWORDS_FLAG } else { 0 }
                    | if args.had_empty_hash { EMPTY_KEYWORDS_FLAG } else { 0 };
                // SAFETY: the newest record outlives the call, and the arguments follow the convention.
                unsafe {
                    (*record).callee = is_shown.then_some(method);
                    let result = (builtin.function)(self, receiver, args.as_ptr(), count, block, method.value());
                    (*record).callee = None;
                    result.into_result()
                }
            }
            _ => self.dispatch_rare(method, receiver, args.with_hash(self), block),
        }
    }

    fn dispatch_rare(&mut self, method: Method, receiver: Value, args: Args, block: Option<Block>) -> Result<Value> {
        match (method.body(), args.values) {
            (MethodBody::Reader(name), []) => Ok(self.ivar(receiver, name).unwrap_or(Value::NIL)),
            (MethodBody::Reader(_), _) => Err(self.arity_error(args.len(), 0, Some(0))),
            (MethodBody::Writer(name), &[value]) => self.set_ivar(receiver, name, value).map(|()| value),
            (MethodBody::Writer(_), _) => Err(self.arity_error(args.len(), 1, Some(1))),
            (MethodBody::Deferred(_), _) => {
                self.compile_if_deferred(method);
                self.enter_callee(method.value(), receiver, args, block)
            }
            _ => self.call_missing(Missing::Undefined, receiver, method.name, args, block),
        }
    }

    /// The receiver's `method_missing`, unless it is the one that only raises.
    fn own_method_missing(&self, receiver: Value) -> Option<Method> {
        let is_default = |method: &Method| method.is_builtin() && method.definer == self.core(crate::Core::BasicObject);
        self.method_of(receiver, sym::METHOD_MISSING).filter(|method| !is_default(method))
    }

    #[inline(never)]
    pub fn call_missing(
        &mut self,
        reason: Missing,
        receiver: Value,
        name: Sym,
        args: Args,
        block: Option<Block>,
    ) -> Result<Value> {
        let Some(method) = self.own_method_missing(receiver) else {
            if name == sym::METHOD_MISSING && reason != Missing::Super && args.is_empty() {
                crate::raise!(self, ArgumentError, "no method name given");
            }
            return Err(self.no_method_error(reason, receiver, name, &args.with_hash(self)));
        };
        self.missing = reason;
        self.invoke(method, receiver, args.prepend(self, name.value()), block)
    }

    /// Ruby's `respond_to?`, through the receiver's own if it has one.
    pub fn responds_to(&mut self, receiver: Value, name: impl Name, includes_private: bool) -> Result<bool> {
        let name = name.to_sym(self);
        match self.ask_respond_to(receiver, name, includes_private)? {
            Some(answer) => Ok(answer),
            None => self.has_method(receiver, name, includes_private),
        }
    }

    /// Whether `responds_to` would say no, without running any Ruby.
    pub fn surely_lacks(&self, receiver: Value, name: Sym) -> bool {
        let is_plain = |hook| self.method_of(receiver, hook).is_none_or(|method| method.is_builtin());
        self.method_of(receiver, name).is_none() && is_plain(sym::RESPOND_TO) && is_plain(sym::RESPOND_TO_MISSING)
    }

    /// What `Kernel#respond_to?` answers.
    pub fn has_method(&mut self, receiver: Value, name: Sym, includes_private: bool) -> Result<bool> {
        if self.method_of(receiver, name).is_some_and(|it| includes_private || it.visibility == Visibility::Public) {
            return Ok(true);
        }
        Ok(self.ask_respond_to_missing(receiver, name, includes_private)?.unwrap_or(false))
    }

    fn ask_respond_to(&mut self, receiver: Value, name: Sym, includes_private: bool) -> Result<Option<bool>> {
        let Some(method) = self.method_of(receiver, sym::RESPOND_TO).filter(|it| !it.is_builtin()) else {
            return Ok(None);
        };
        let required = method.callee().code.map_or(u32::MAX, |code| code.exact_count);
        match required {
            1 if includes_private => self.warn_of_old_respond_to(receiver, name, method)?,
            0..=2 | u32::MAX => {}
            _ => crate::raise!(self, ArgumentError, "respond_to? must accept 1 or 2 arguments (requires {required})"),
        }
        let takes_one = !includes_private && required != 2 || required == 1;
        let args = [name.value(), Value::TRUE];
        Ok(Some(self.invoke(method, receiver, Args::new(&args[..if takes_one { 1 } else { 2 }]), None)?.is_truthy()))
    }

    fn ask_respond_to_missing(&mut self, receiver: Value, name: Sym, includes_private: bool) -> Result<Option<bool>> {
        let Some(method) = self.method_of(receiver, sym::RESPOND_TO_MISSING).filter(|it| !it.is_builtin()) else {
            return Ok(None);
        };
        let args = [name.value(), Value::bool(includes_private)];
        Ok(Some(self.invoke(method, receiver, Args::new(&args), None)?.is_truthy()))
    }

    /// Calls a method if the receiver has it, as implicit conversions do.
    pub fn try_call(&mut self, receiver: Value, name: impl Name, args: &[Value]) -> Result<Option<Value>> {
        let name = name.to_sym(self);
        let claimed = self.ask_respond_to(receiver, name, true)?;
        if claimed == Some(false) {
            return Ok(None);
        }
        if let Some(method) = self.method_of(receiver, name) {
            return self.invoke(method, receiver, Args::new(args), None).map(Some);
        }
        let claimed_missing = self.ask_respond_to_missing(receiver, name, true)?;
        if claimed_missing == Some(false) || self.own_method_missing(receiver).is_none() {
            return Ok(None);
        }
        match self.call_missing(Missing::Undefined, receiver, name, Args::new(args), None) {
            Err(thrown) if claimed.or(claimed_missing).is_none() => {
                self.rescue(thrown, crate::Core::NoMethodError).map(|_| None)
            }
            result => result.map(Some),
        }
    }
}
