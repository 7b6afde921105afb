//! Warnings: how one is given, and those about definitions and calls.

use crate::backtrace::Location;
use crate::bytecode::{Body, BodyKind};
use crate::call::site::Site;
use crate::{Class, Code, Core, Cx, Method, MethodBody, Result, Sym, Value, sym};

impl Cx {
    /// Warns with the caller's file and line, unless `$VERBOSE` is nil.
    pub fn warn(&mut self, message: &str) -> Result<()> {
        self.warn_text(&self.warning_line(message))
    }

    /// Warns only if `$VERBOSE` is true.
    pub fn warn_if_verbose(&mut self, message: &str) -> Result<()> {
        if self.verbose.is_truthy() { self.warn(message) } else { Ok(()) }
    }

    /// Warns only if `Warning[category]` is on.
    pub fn warn_in(&mut self, category: &str, message: &str) -> Result<()> {
        if self.warns_in(category)? { self.warn(message) } else { Ok(()) }
    }

    fn warns_in(&mut self, category: &str) -> Result<bool> {
        let (warning, category) = (self.core(Core::Warning).value(), self.intern(category).value());
        Ok(self.call_original(warning, "[]", &[category])?.is_truthy())
    }

    fn warning_line(&self, message: &str) -> String {
        let position = self.caller_position().map_or(String::new(), |(path, line)| format!("{path}:{line}: "));
        format!("{position}warning: {message}\n")
    }

    pub fn warn_text(&mut self, text: &str) -> Result<()> {
        if !self.verbose.is_nil() {
            self.call(self.core(Core::Warning).value(), "warn", &[self.string(text).value()])?;
        }
        Ok(())
    }

    fn warn_at(&mut self, code: Code, message: &str) -> Result<()> {
        self.warn_text(&format!("{}:{}: warning: {message}\n", code.body.source.path, code.body.line))
    }

    pub fn warn_of_redefinition(&mut self, class: Class, name: Sym) -> Result<()> {
        let Some(old) = self.methods_of(class).get(&name).filter(|_| self.verbose.is_truthy()) else { return Ok(()) };
        if old.definer != class
            || old.callee().code.is_some_and(|code| code.fallback.get().is_some()) && name == sym::INITIALIZE
            || matches!(old.body(), MethodBody::Undefined | MethodBody::Inherited)
            || old.is_aliased.get()
        {
            return Ok(());
        }
        let text = self.text(name);
        self.warn(&format!("method redefined; discarding old {text}"))?;
        if let Some(code) = old.callee().code.filter(|code| !code.body.is_hidden()) {
            self.warn_at(code, &format!("previous definition of {text} was here"))?;
        }
        Ok(())
    }

    /// Before a definition of a method that tools rely on.
    pub(crate) fn warn_of_lost_identity(&mut self, method: Method) -> Result<()> {
        let (class, name) = (method.owner, method.name);
        let is_vital = matches!(self.symbol_bytes(name), b"object_id" | b"__id__" | b"__send__");
        let is_same =
            matches!(method.body(), MethodBody::Inherited) || method.is_builtin() && method.original_name == name;
        if is_vital && !is_same && self.find_method(class, name).is_some() {
            self.warn(&format!("redefining '{}' may cause serious problems", self.text(name)))?;
        }
        Ok(())
    }

    /// Before a definition that closes a fast path.
    pub(crate) fn warn_of_slowdown(&mut self, class: Class, name: Sym) -> Result<()> {
        use Core::{Array, Float, Hash, Integer, String, Symbol};
        let is_operator =
            name <= sym::NOT && [Integer, Float, String, Symbol, Array, Hash].iter().any(|&it| self.core(it) == class);
        if !is_operator || !self.methods_of(class).get(&name).is_some_and(|old| old.is_builtin()) {
            return Ok(());
        }
        let method = format!("{}#{}", self.class_name(class), self.text(name));
        self.warn_in("performance", &format!("Redefining '{method}' disables interpreter and JIT optimizations"))
    }

    pub(crate) fn warn_of_old_respond_to(&mut self, receiver: Value, asked: Sym, method: Method) -> Result<()> {
        if !self.warns_in("deprecated")? {
            return Ok(());
        }
        let holder = match self.existing_singleton(receiver) {
            Some(_) => format!("{}.", self.to_s(receiver)?.lossy()),
            None => format!("{}#", self.type_name(receiver)),
        };
        let complaint = "uses the deprecated method signature, which takes one parameter";
        self.warn(&format!("{holder}respond_to?(:{}) {complaint}", self.text(asked)))?;
        method.callee().code.map_or(Ok(()), |code| self.warn_at(code, "respond_to? is defined here"))
    }

    pub(crate) fn note_block_use(&self, method: Method) {
        if method.callee().code.is_some_and(|code| code.body.uses_block) {
            self.symbols.entry(method.name).has_block_user.set(true);
        }
    }

    /// A definition counts even if it never runs.
    pub(crate) fn note_block_uses_in(&self, body: &Body) {
        let mut pending = vec![body];
        while let Some(body) = pending.pop() {
            if body.uses_block && body.kind == BodyKind::Method {
                self.symbols.entry(body.name.intern(self)).has_block_user.set(true);
            }
            pending.extend(body.children.iter().map(|child| &**child));
        }
    }

    /// Before a call with a block. If another method of the name uses its block, the call is taken to be meant for that.
    pub(crate) fn warn_of_unused_block(&mut self, site: &Site, receiver: Value) -> Result<()> {
        let Some(MethodBody::Code(code)) = site.resolve(self, receiver.class_key(), site.name).map(|it| it.body())
        else {
            return Ok(());
        };
        let is_plausible = !self.warns_of_every_unused_block && self.symbols.entry(site.name).has_block_user.get();
        let is_in_core = code.body.is_hidden() || site.code.body.is_hidden();
        if code.body.uses_block
            || is_plausible
            || is_in_core
            || site.name == sym::INITIALIZE
            || site.has_warned.replace(true)
        {
            return Ok(());
        }
        let (label, path, line) = (Location::at(code, 0).label(self), &code.body.source.path, code.body.line);
        self.warn(&format!("the block passed to '{label}' defined at {path}:{line} may be ignored"))
    }
}
