//! Binds arguments to the parameters of Ruby code.

use super::{Args, Buffer};
use crate::bytecode::{BodyKind, KeywordRest, Params};
use crate::error::arity_message;
use crate::frame::Callee;
use crate::heap::NATIVE_DATA_OFFSET;
use crate::{Array, Block, Code, Core, Cx, MethodBody, Result, Thrown, Value, Visibility};

impl Callee {
    /// # Safety
    /// `callee` must be a `Method` or a `Block`.
    #[inline]
    pub unsafe fn of<'a>(callee: Value) -> &'a Callee {
        // SAFETY: both have their `Callee` at this offset.
        unsafe { &*((callee.bits() as usize + NATIVE_DATA_OFFSET) as *const Callee) }
    }
}

impl Cx {
    /// Runs a method or block that has Ruby code.
    #[inline]
    pub(crate) fn enter_callee(
        &mut self,
        callee: Value,
        this: Value,
        args: Args,
        block: Option<Block>,
    ) -> Result<Value> {
        // SAFETY: callers pass a method or a block with code, and the arguments match its parameters.
        unsafe {
            let code = Callee::of(callee).code.unwrap_unchecked();
            if args.is_plain()
                && args.len() == code.exact_count as usize
                && (block.is_none() || !code.body.is_symbol_block)
            {
                return code.enter(self, this, args.as_ptr(), block, callee).into_result();
            }
            if args.is_plain() && !args.had_empty_hash {
                return self.enter_with_values(callee, code, this, args.values, block);
            }
            self.bind_and_enter(callee, code, this, args, block)
        }
    }

    /// `bind_and_enter` for plain arguments. It has a short way for a few required parameters and a rest.
    ///
    /// # Safety
    /// As for `bind_and_enter`.
    #[inline(never)]
    pub(super) unsafe fn enter_with_values(
        &mut self,
        callee: Value,
        code: Code,
        this: Value,
        values: &[Value],
        block: Option<Block>,
    ) -> Result<Value> {
        let (params, mut bound) = (&code.get().body.params, [Value::NIL; 4]);
        let (required, count) = (usize::from(params.required), usize::from(code.parameter_count));
        let is_simple = count == required + usize::from(params.has_rest) && count <= bound.len();
        // SAFETY: the caller's promise.
        let is_strict = code.body.kind != BodyKind::Block || unsafe { Callee::of(callee) }.is_lambda();
        let given = match values {
            _ if !is_simple || code.body.is_symbol_block => None,
            _ if is_strict => (params.has_rest && values.len() >= required).then_some(values),
            [lone] if params.spreads => lone.as_array().map(|array| &*array.elements()),
            _ => Some(values),
        };
        let Some(given) = given else {
            // SAFETY: the caller's promise.
            return unsafe { self.bind_and_enter(callee, code, this, Args::new(values), block) };
        };
        for (index, slot) in bound.iter_mut().enumerate() {
            *slot = given.get(index).copied().unwrap_or(Value::NIL);
        }
        if params.has_rest {
            bound[required] = self.array(given.get(required..).unwrap_or_default()).value();
        }
        // SAFETY: there is a value for each parameter.
        unsafe { code.enter(self, this, bound.as_ptr(), block, callee).into_result() }
    }

    /// # Safety
    /// `callee` must be a method or a block, and `code` its code.
    #[inline(never)]
    unsafe fn bind_and_enter(
        &mut self,
        callee: Value,
        code: Code,
        this: Value,
        args: Args,
        block: Option<Block>,
    ) -> Result<Value> {
        if code.body.is_symbol_block {
            let Some(&receiver) = args.positional().first() else {
                crate::raise!(self, ArgumentError, "no receiver given")
            };
            let name = code.body.name.intern(self);
            return match self.find_refined(code.scope(), self.lookup_class(receiver), name) {
                Some(method) if method.visibility == Visibility::Public => {
                    self.invoke(method, receiver, args.skip(1), block)
                }
                _ => self.public_send(receiver, name, args.skip(1), block),
            };
        }
        // SAFETY: the caller's promise.
        let is_strict = code.body.kind != BodyKind::Block || unsafe { Callee::of(callee) }.is_lambda();
        let mut buffer = Buffer::new();
        let bound = buffer.take(self, code.parameter_count.into());
        match self.bind(code, is_strict, args, bound) {
            // SAFETY: there is a value for each parameter.
            Ok(()) => unsafe { code.enter(self, this, bound.as_ptr(), block, callee).into_result() },
            Err(Refusal::Thrown(thrown)) => Err(thrown),
            Err(_) if let Some(general) = self.fallback_of(code, this) => self.invoke(general, this, args, block),
            // The error comes from the callee, at the line of its definition.
            Err(refusal) => {
                let shown = callee.downcast().or_else(|| (!code.body.is_hidden()).then(|| self.stand_in_for(code)));
                Err(self.with_native_record(shown, |cx| cx.refuse(code, refusal)))
            }
        }
    }

    /// A method entry that gives a block its line in a backtrace.
    fn stand_in_for(&self, block: Code) -> crate::Method {
        self.new_method(self.core(Core::Object), crate::sym::CALL, MethodBody::Code(block), Visibility::Public)
    }

    fn fallback_of(&self, code: Code, this: Value) -> Option<crate::Method> {
        self.find_original(self.lookup_class(this), code.fallback.get()?)
    }

    #[inline]
    fn bind(&mut self, code: Code, is_strict: bool, mut args: Args, bound: &mut [Value]) -> Result<(), Refusal> {
        let params = &code.get().body.params;
        if !args.is_plain() && !params.takes_keywords() {
            if params.keyword_rest == KeywordRest::Refused {
                return Err(Refusal::NoKeywords);
            }
            args = args.with_hash(self);
            args.keywords().inspect(|hash| hash.set_ruby2_keywords(code.is_ruby2_keywords.get()));
            args = Args::new(args.values);
        }
        let mut given = args.positional();
        if is_strict {
            if given.len() < params.least() || params.most().is_some_and(|most| given.len() > most) {
                return Err(Refusal::Count(given.len()));
            }
        } else if let (&[lone], true) = (given, params.spreads && args.is_plain())
            && (!args.had_empty_hash || params.spreads_before_empty_keywords())
        {
            given = self.try_to_ary(lone).map_err(Refusal::Thrown)?.map_or(given, |array| array.elements());
        }
        let (positional, keywords) = bound.split_at_mut(params.positional());
        self.bind_positional(params, given, positional);
        if params.takes_keywords() { self.bind_keywords(code, args, keywords) } else { Ok(()) }
    }

    #[inline]
    fn bind_positional(&self, params: &Params, given: &[Value], bound: &mut [Value]) {
        let (required, optional) = (usize::from(params.required), usize::from(params.optional));
        let spare = given.len().saturating_sub(params.least());
        let leading = required + spare.min(optional);
        for (index, slot) in bound[..required + optional].iter_mut().enumerate() {
            *slot = if index < leading { given.get(index).copied().unwrap_or(Value::NIL) } else { Value::UNSET };
        }
        let mut next = leading;
        if params.has_rest {
            next = required + spare;
            bound[required + optional] = self.array(given.get(leading..next).unwrap_or_default()).value();
        }
        for (index, slot) in bound[params.positional() - usize::from(params.post)..].iter_mut().enumerate() {
            *slot = given.get(next + index).copied().unwrap_or(Value::NIL);
        }
    }

    fn bind_keywords(&mut self, code: Code, args: Args, bound: &mut [Value]) -> Result<(), Refusal> {
        let (params, names) = (&code.get().body.params, &code.get().keywords);
        bound.fill(Value::UNSET);
        let mut others = args.keywords();
        for (name, &value) in args.names.iter().zip(&args[args.len() - args.names.len()..]) {
            match names.iter().position(|known| known == name) {
                Some(index) => bound[index] = value,
                None => others.get_or_insert_with(|| self.hash_with_capacity(args.names.len())).append_immediate(
                    self,
                    name.value(),
                    value,
                ),
            }
        }
        if let Some(hash) = args.keywords().filter(|_| !names.is_empty()) {
            for (slot, name) in bound.iter_mut().zip(names) {
                *slot = hash.get_immediate(self, name.value()).unwrap_or(Value::UNSET);
            }
            others = None;
            if bound[..names.len()].iter().filter(|&&value| value != Value::UNSET).count() < hash.len() {
                // A builtin may pass the same Hash on twice.
                let rest = *others.insert(hash.copy(self));
                for name in names {
                    rest.remove(self, name.value()).map_err(Refusal::Thrown)?;
                }
            }
        }
        let mut missing = (0..names.len()).filter(|&at| params.keywords[at].1 && bound[at] == Value::UNSET).peekable();
        if missing.peek().is_some() {
            return Err(Refusal::Keywords("missing", self.array_from(missing.map(|at| names[at]))));
        }
        if params.keyword_rest == KeywordRest::Collected {
            bound[names.len()] = match others {
                None if params.has_anonymous_keyword_rest => Value::NIL,
                _ => others.unwrap_or_else(|| self.hash()).value(),
            };
        } else if let Some(unknown) = others.filter(|hash| !hash.is_empty()) {
            return Err(Refusal::Keywords("unknown", self.array_from(unknown.iter().map(|(key, _)| key))));
        }
        Ok(())
    }

    #[cold]
    fn refuse(&mut self, code: Code, refusal: Refusal) -> Thrown {
        let params = &code.body.params;
        match refusal {
            Refusal::Thrown(thrown) => thrown,
            Refusal::NoKeywords => self.error(Core::ArgumentError, "no keywords accepted"),
            Refusal::Keywords(fault, names) => self.keyword_error(fault, names),
            Refusal::Count(given) => {
                let required = params.keywords.iter().filter(|(_, is_required)| *is_required);
                let required: Vec<_> = required.map(|(name, _)| name.to_string()).collect();
                let note = match required.len() {
                    0 => String::new(),
                    count => format!("; required keyword{}: {}", if count > 1 { "s" } else { "" }, required.join(", ")),
                };
                self.error(
                    Core::ArgumentError,
                    format!("{}{note})", arity_message(given, params.least(), params.most())),
                )
            }
        }
    }

    /// "missing keyword: :a", or "unknown keywords: :a, :b".
    pub fn keyword_error(&mut self, fault: &str, names: Array) -> Thrown {
        match names.iter().map(|name| Ok(self.inspect(name)?.lossy())).collect::<Result<Vec<_>>>() {
            Ok(shown) => {
                let plural = if shown.len() > 1 { "s" } else { "" };
                self.error(Core::ArgumentError, format!("{fault} keyword{plural}: {}", shown.join(", ")))
            }
            Err(thrown) => thrown,
        }
    }
}

enum Refusal {
    /// How many positional arguments were given.
    Count(usize),
    Keywords(&'static str, Array),
    NoKeywords,
    Thrown(Thrown),
}
