//! Declarations of builtins. `#[methods]` writes those in Rust, and the library's build script those in Ruby.

use std::sync::{Arc, OnceLock};

pub use crate::abi::{Effects, Returns};
use crate::abi::{Entry, FastPath};
use crate::bytecode::Body;
use crate::code::Scope;
use crate::compile::{self, Options};
pub use crate::intrinsic::Intrinsic;
use crate::{Args, Block, Cx, FromValue, Hash, Method, MethodBody, Result, Value, Visibility, raise};

/// What a builtin reads or writes of its caller's frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
pub enum FrameUse {
    #[default]
    None,
    /// Its block, its method or its default visibility. [`$~` and `$_`](crate::specials) need no frame.
    Scope,
    Locals,
}

/// Which table a builtin goes into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    Instance(Visibility),
    Singleton(Visibility),
    ModuleFunction,
    /// Callable only from Ruby-written builtins, as `__name`.
    Primitive,
    SingletonPrimitive,
}

pub struct Builtin {
    /// The class's path, such as `"Thread::Mutex"`.
    pub class: &'static str,
    /// Each name is a method of its own, as in CRuby.
    pub names: &'static [&'static str],
    pub placement: Placement,
    pub required: u8,
    /// The most arguments that it takes, if there is a limit.
    pub most: Option<u8>,
    pub takes_keywords: bool,
    pub function: Entry,
    pub effects: Effects,
    pub frame_use: FrameUse,
    /// Left out of backtraces, as `send` and `raise` are.
    pub is_hidden: bool,
    pub intrinsic: Option<Intrinsic>,
    pub returns: Returns,
    pub fast_paths: &'static [FastPath],
}

impl Builtin {
    /// `Method#arity`.
    pub fn arity(&self) -> i64 {
        if self.most == Some(self.required) && !self.takes_keywords { self.required.into() } else { -1 }
    }
}

/// A builtin written in Ruby. It is compiled when a VM first looks it up, once for the whole process.
pub struct RubyBuiltin {
    pub class: &'static str,
    /// Its name, and then its aliases.
    pub names: &'static [&'static str],
    pub placement: Placement,
    pub frame_use: FrameUse,
    pub path: &'static str,
    pub line: i32,
    /// From `def` to its end.
    pub text: &'static str,
    pub body: OnceLock<Arc<Body>>,
}

impl Cx {
    /// Gives a Ruby-written builtin its code. Lookup does this; call it for an entry taken from a table.
    #[inline]
    pub fn compile_if_deferred(&self, method: Method) {
        if let MethodBody::Deferred(builtin) = method.body() {
            self.compile_builtin(method, builtin);
        }
    }

    #[cold]
    fn compile_builtin(&self, method: Method, builtin: &RubyBuiltin) {
        let body = builtin.body.get_or_init(|| {
            let options = Options { line: builtin.line, is_builtin: true, ..Options::new(builtin.path) };
            match compile::compile(builtin.text.as_bytes(), &options) {
                Ok(compiled) => compiled.body.children[0].clone(),
                Err(error) => panic!("a builtin does not compile: {}", error.message),
            }
        });
        // Its constants are looked up as if the class's whole path were open around it.
        let (mut scope, path) = (Scope::top_level(self), builtin.class);
        let ends = path.match_indices("::").map(|(at, _)| at).chain([path.len()]);
        for class in ends.filter_map(|end| self.find_builtin_class(&path[..end])) {
            scope = scope.nested(self, class);
        }
        let code = self.new_code(body.clone(), scope, None, Some(method.definer));
        code.set_is_primitive(matches!(builtin.placement, Placement::Primitive | Placement::SingletonPrimitive));
        method.set_body(MethodBody::Code(code));
    }
}

/// A builtin's keyword arguments. Declaring them takes them off its positional ones.
#[derive(Clone, Copy)]
pub struct Keywords(pub Option<Hash>);

impl Keywords {
    pub fn get(self, cx: &Cx, name: &str) -> Option<Value> {
        self.0?.get_immediate(cx, cx.intern(name).value())
    }

    /// The values for `names`. Any other keyword is an ArgumentError.
    pub fn only<const N: usize>(self, cx: &mut Cx, names: [&str; N]) -> Result<[Option<Value>; N]> {
        let is_known = |key: &Value| names.iter().any(|name| cx.intern(name).value() == *key);
        let unknown =
            cx.array_from(self.0.iter().flat_map(|hash| hash.iter()).map(|(key, _)| key).filter(|key| !is_known(key)));
        if !unknown.is_empty() {
            return Err(cx.keyword_error("unknown", unknown));
        }
        Ok(names.map(|name| self.get(cx, name)))
    }
}

/// The arguments as the code that `#[methods]` writes takes them apart.
#[doc(hidden)]
pub struct Incoming<'a> {
    args: Args<'a>,
    pub keywords: Keywords,
}

impl<'a> Incoming<'a> {
    /// # Safety
    /// `values` and `count` must follow the native convention.
    #[inline(always)]
    pub unsafe fn new(
        cx: &mut Cx,
        values: *const Value,
        count: usize,
        least: usize,
        most: Option<usize>,
        takes_keywords: bool,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        let all = unsafe { Args::from_raw(values, count) };
        let (args, keywords) = if takes_keywords { (Args::new(all.positional()), all.keywords()) } else { (all, None) };
        if args.len() < least || most.is_some_and(|most| args.len() > most) {
            return Err(cx.arity_error(args.len(), least, most));
        }
        Ok(Incoming { args, keywords: Keywords(keywords) })
    }

    #[inline(always)]
    pub fn required<T: FromValue>(&self, cx: &mut Cx, index: usize) -> Result<T> {
        T::from_value(cx, self.args[index])
    }

    #[inline(always)]
    pub fn optional<T: FromValue>(&self, cx: &mut Cx, index: usize) -> Result<Option<T>> {
        self.args.get(index).map(|&value| T::from_value(cx, value)).transpose()
    }

    #[inline(always)]
    pub fn rest(&self, index: usize) -> Args<'a> {
        self.args.skip(index)
    }

    #[inline(always)]
    pub fn block(cx: &mut Cx, block: Option<Block>) -> Result<Block> {
        block.map_or_else(|| Err(cx.local_jump_error("no block given (yield)", "noreason", Value::NIL)), Ok)
    }
}

impl Cx {
    /// For what Lazuli does not do yet.
    pub fn not_implemented<T>(&mut self, what: &str) -> Result<T> {
        raise!(self, NotImplementedError, "{what} is not implemented")
    }
}
