//! Running source text: files, and `eval` in a binding.

use std::cell::Cell;
use std::sync::Arc;

use crate::bytecode::{Body, BodyKind, Helper, Op, Opcode, Register, Text};
use crate::code::Scope;
use crate::compile::{self, Options};
use crate::coverage::Coverage;
use crate::frame::{Callee, EvalScope, Frame};
use crate::heap::accessors;
use crate::precompiled::Exchange;
use crate::{Core, Cx, Gc, Kind, Native, Result, Sym, Trace, Value};

/// A place to evaluate code in. Variables that such code adds hang off it as further frames.
#[derive(Clone, Trace)]
pub struct Binding {
    /// On the heap.
    frame: Cell<Frame>,
    pub this: Value,
    pub path: String,
    pub line: i32,
}

accessors!(Binding { frame, pub set_frame: Frame; });

impl Native for Binding {}

impl Binding {
    /// `frame` must be on the heap.
    pub fn new(frame: Frame, this: Value, (path, line): (String, i32)) -> Binding {
        Binding { frame: Cell::new(frame), this, path, line }
    }

    /// The same place with another `self`.
    pub fn with_receiver(self, this: Value) -> Binding {
        Binding { this, ..self }
    }

    /// The same variables at another file and line.
    pub fn at(self, (path, line): (String, i32)) -> Binding {
        Binding { path, line, ..self }
    }

    /// The locals that code here can see, innermost scope first.
    pub fn local_names(&self, cx: &Cx) -> Vec<Sym> {
        let locals = self.frame().chain().flat_map(|frame| frame.code().get().body.locals.iter());
        let names: indexmap::IndexSet<_> = locals.filter(|it| it.is_identifier()).map(|it| it.intern(cx)).collect();
        names.into_iter().collect()
    }

    fn find(&self, cx: &Cx, name: Sym) -> Option<(Frame, Register)> {
        self.frame().chain().find_map(|frame| Some((frame, frame.code().body.local_named(cx.symbol_bytes(name))?)))
    }

    pub fn local(&self, cx: &Cx, name: Sym) -> Option<Value> {
        let (frame, register) = self.find(cx, name)?;
        if frame.code().body.params.block == Some(register) {
            return Some(cx.block_parameter(frame, register));
        }
        Some(frame.local(register)).map(|value| if value == Value::UNSET { Value::NIL } else { value })
    }

    fn callee(&self, context: Value) -> Callee {
        Callee { parent: Some(self.frame()), ..Callee::method(None, context) }
    }
}

impl Gc<Binding> {
    /// Assigns a local, adding it to this binding alone if it is new.
    pub fn set_local(self, cx: &Cx, name: Sym, value: Value) {
        let (frame, register) = self.find(cx, name).unwrap_or_else(|| {
            let outer = self.frame().code();
            let mut body = Body::new(BodyKind::Eval, outer.body.name.clone(), outer.body.source.clone(), self.line);
            body.locals.push(Text::new(cx.symbol_bytes(name), cx.symbol_encoding(name)));
            body.register_count = body.first_temporary();
            let code = cx.new_code(Arc::new(body), outer.scope(), Some(outer), None);
            self.set_frame(cx.new_frame(&self.callee(Value::FALSE), code, self.this, None));
            (self.frame(), code.register_count - 1)
        });
        frame.set_local(register, value);
    }
}

/// Whether running it may add a method or a constant to the class that is open around it.
fn defines_anything(body: &Body) -> bool {
    use Helper::{Alias, Define, OpenClass, OpenModule, SetConstant, Undefine};
    let defines = |op: &Op| {
        op.code == Opcode::Helper
            && matches!(Helper::ALL[op.x as usize], Define | SetConstant | OpenClass | OpenModule | Alias | Undefine)
    };
    let mut bodies = vec![body];
    while let Some(body) = bodies.pop() {
        if body.ops.iter().any(defines) {
            return true;
        }
        bodies.extend(body.children.iter().map(|child| &**child));
    }
    false
}

impl Cx {
    pub fn binding_of(&self, frame: Frame) -> Binding {
        let (path, line) = self.caller_position().unwrap_or_default();
        Binding::new(self.keep_frame(frame), frame.this(), (path, line))
    }

    /// Compiles source text, printing its warnings. A failure is a SyntaxError.
    pub fn compile(&mut self, text: &[u8], options: Options) -> Result<compile::Compiled> {
        let frozen_string_literal = options.frozen_string_literal.or(self.frozen_string_literal);
        let host_limits = self.host_limits().filter(|_| !options.is_builtin);
        self.compilations.update(|count| count + 1);
        let (stack_limit, serial, check_regexp) = (self.stack.limit, self.compilations.get(), self.hooks.check_regexp);
        let measured = options.coverage.is_none().then(|| self.state::<Coverage>().plan(&options)).flatten();
        let coverage = options.coverage.or(measured);
        let options =
            Options { stack_limit, serial, frozen_string_literal, check_regexp, coverage, host_limits, ..options };
        let mut compiled = match self.state::<Exchange>().take(text, &options) {
            Some(compiled) => compiled,
            None => self.compile_anew(text, &options)?,
        };
        if measured.is_some() {
            self.state::<Coverage>().add(text, &options, std::mem::take(&mut compiled.sites));
        }
        if self.verbose.is_truthy() {
            self.note_block_uses_in(&compiled.body);
        }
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

    fn compile_anew(&mut self, text: &[u8], options: &Options) -> Result<compile::Compiled> {
        if options.host_limits.is_some() {
            self.check_room_to_parse(text)?;
        }
        let outcome = compile::compile_with_room(text, options);
        if options.host_limits.is_some() {
            self.check_pace()?;
        }
        let compiled = outcome.map_err(|error| {
            let path = self.string(options.path).value();
            self.error_with(
                if error.is_encoding { Core::ArgumentError } else { Core::SyntaxError },
                error.message,
                &[("path", path)],
            )
        })?;
        self.state::<Exchange>().record(text, options, &compiled);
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
        reopened: Option<EvalScope>,
    ) -> Result<Frame> {
        let outer = binding.frame().code();
        let enclosing = binding.frame().chain().map(|frame| frame.code().body.clone()).collect();
        let body = self.compile(text, Options { enclosing, ..options })?.body;
        let scope = match &reopened {
            Some(reopened) => self.scope_inside(reopened, outer.scope(), &body)?,
            None => outer.scope(),
        };
        let context = reopened.map_or(Value::FALSE, |reopened| self.new_internal(reopened).value());
        Ok(self.new_frame(&binding.callee(context), self.new_code(body, scope, Some(outer), None), binding.this, None))
    }

    /// The scope of the String that `class_eval` or `instance_eval` runs. An object that has no singleton class lends
    /// its class's constants, and gets one only if the code defines something.
    fn scope_inside(&mut self, reopened: &EvalScope, outer: Gc<Scope>, body: &Body) -> Result<Gc<Scope>> {
        let target = reopened.target;
        if !reopened.is_singleton {
            return Ok(target.downcast().map_or(outer, |class| outer.nested(self, class)));
        }
        if !matches!(target.kind(), Kind::Immediate | Kind::Float | Kind::Bignum) && defines_anything(body) {
            self.singleton_class(target)?;
        }
        Ok(outer.nested_for_instance_eval(self, self.lookup_class(target)))
    }
}
