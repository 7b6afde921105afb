//! Running source text: files, and `eval` in a binding.

use std::sync::Arc;

use crate::bytecode::{Body, BodyKind, Register, Text};
use crate::code::Scope;
use crate::compile::{self, Options};
use crate::frame::{Callee, EvalScope, Frame};
use crate::{Class, Core, Cx, Native, Result, Sym, Trace, Value};

/// A place to evaluate code in. Variables that such code adds hang off it as further frames.
#[derive(Clone, Trace)]
pub struct Binding {
    /// On the heap.
    pub frame: Frame,
    pub this: Value,
    pub path: String,
    pub line: i32,
}

impl Native for Binding {}

impl Binding {
    /// The locals that code here can see, innermost scope first.
    pub fn local_names(&self, cx: &Cx) -> Vec<Sym> {
        let locals = self.frame.chain().flat_map(|frame| frame.code().get().body.locals.iter());
        let names: indexmap::IndexSet<_> = locals.filter(|it| it.is_identifier()).map(|it| it.intern(cx)).collect();
        names.into_iter().collect()
    }

    fn find(&self, cx: &Cx, name: Sym) -> Option<(Frame, Register)> {
        self.frame.chain().find_map(|frame| Some((frame, frame.code().body.local_named(cx.symbol_bytes(name))?)))
    }

    pub fn local(&self, cx: &Cx, name: Sym) -> Option<Value> {
        let (frame, register) = self.find(cx, name)?;
        if frame.code().body.params.block == Some(register) {
            return Some(cx.block_parameter(frame, register));
        }
        Some(frame.local(register)).map(|value| if value == Value::UNSET { Value::NIL } else { value })
    }

    /// Assigns a local, adding it to this binding alone if it is new.
    pub fn set_local(&mut self, cx: &Cx, name: Sym, value: Value) {
        let (frame, register) = self.find(cx, name).unwrap_or_else(|| {
            let outer = self.frame.code();
            let mut body = Body::new(BodyKind::Eval, outer.body.name.clone(), outer.body.source.clone(), self.line);
            body.locals.push(Text::new(cx.symbol_bytes(name), cx.symbol_encoding(name)));
            body.register_count = body.first_temporary();
            let code = cx.new_code(Arc::new(body), outer.scope, Some(outer), None);
            self.frame = cx.new_frame(&self.callee(Value::FALSE), code, self.this, None);
            (self.frame, code.register_count - 1)
        });
        frame.set_local(register, value);
    }

    fn callee(&self, context: Value) -> Callee {
        Callee { parent: Some(self.frame), ..Callee::method(None, context) }
    }
}

/// What a string form of `instance_eval` or `class_eval` changes.
pub struct Reopened {
    /// The class that is open around the code, for its constants.
    pub class: Option<Class>,
    pub scope: EvalScope,
}

impl Cx {
    pub fn binding_of(&self, frame: Frame) -> Binding {
        let (path, line) = self.caller_position().unwrap_or_default();
        Binding { frame: self.keep_frame(frame), this: frame.this(), path, line }
    }

    /// Compiles source text, printing its warnings. A failure is a SyntaxError.
    pub fn compile(&mut self, text: &[u8], options: Options) -> Result<compile::Compiled> {
        let frozen_string_literal = options.frozen_string_literal.or(self.frozen_string_literal);
        self.compilations += 1;
        let (stack_limit, serial, check_regexp) = (self.stack.limit, self.compilations, self.hooks.check_regexp);
        let options = Options { stack_limit, serial, frozen_string_literal, check_regexp, ..options };
        let compiled = compile::compile_with_room(text, &options).map_err(|error| {
            let path = self.string(options.path).value();
            self.error_with(
                if error.is_encoding { Core::ArgumentError } else { Core::SyntaxError },
                error.message,
                &[("path", path)],
            )
        })?;
        for warning in compiled
            .warnings
            .iter()
            .filter(|warning| !warning.is_verbose || self.verbose.is_truthy())
            .collect::<Vec<_>>()
        {
            self.warn_text(&format!("{}:{}: warning: {}\n", options.path, warning.line, warning.message))?;
        }
        Ok(compiled)
    }

    /// Runs a file's body at the top level.
    pub fn run_file(&mut self, body: Arc<Body>) -> Result<Value> {
        self.run_code(self.new_code(body, Scope::top_level(self), None, None), self.main, Value::FALSE)
    }

    /// Compiles `text` to run in `binding`, and gives its frame, for `run_frame`. To let later code see the locals
    /// that it adds, make that the binding's frame.
    pub fn prepare_eval(
        &mut self,
        text: &[u8],
        options: Options,
        binding: &Binding,
        reopened: Option<Reopened>,
    ) -> Result<Frame> {
        let outer = binding.frame.code();
        let enclosing = binding.frame.chain().map(|frame| frame.code().body.clone()).collect();
        let body = self.compile(text, Options { enclosing, ..options })?.body;
        let scope =
            reopened.as_ref().and_then(|it| it.class).map_or(outer.scope, |class| outer.scope.nested(self, class));
        let context = reopened.map_or(Value::FALSE, |reopened| self.new_internal(reopened.scope).value());
        Ok(self.new_frame(&binding.callee(context), self.new_code(body, scope, Some(outer), None), binding.this, None))
    }
}
