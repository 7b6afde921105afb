//! Running source, calling methods, and reaching constants and globals.

use std::path::Path;

use lazuli_cfuncs::hosting;
use lazuli_interp::code::Scope;
use lazuli_interp::compile::Options;
use lazuli_interp::model::constant::Reach;
use lazuli_interp::{Args, Block, Class, Code, Core, Cx, FromValue, Proc, Sym, Value as Raw, raise, sym};
use smallvec::SmallVec;

use crate::args::{Extras, Outgoing};
use crate::raising::Failure;
use crate::{FromRuby, IntoArgs, IntoRuby, Result, Value, Vm};

type Outcome<T> = lazuli_interp::Result<T>;

/// Source that a VM has compiled, to be run any number of times. It belongs to that VM, and to no scope.
///
/// ```
/// # let vm = lazuli::Vm::new()?;
/// let script = vm.compile("$runs = ($runs || 0) + 1", "count.rb")?;
/// vm.run::<()>(&script)?;
/// assert_eq!(vm.run::<i64>(&script)?, 2);
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Script(Value);

fn compile(cx: &mut Cx, source: &[u8], name: &str, real_path: Option<&str>) -> Outcome<Code> {
    let body = cx.compile(source, Options { label: "<main>", real_path, ..Options::new(name) })?.body;
    Ok(cx.new_code(body, Scope::top_level(cx), None, None))
}

pub(crate) fn constant_at(cx: &mut Cx, path: &str) -> Outcome<Raw> {
    path.split("::").try_fold(cx.core(Core::Object).value(), |owner, name| {
        let owner = FromValue::from_value(cx, owner)?;
        cx.scoped_constant(owner, cx.intern(name)).map(|(value, _)| value)
    })
}

fn module_in(cx: &mut Cx, owner: Class, name: Sym) -> Outcome<Class> {
    if let Some(found) = cx.find_constant(owner, name, Reach::Own, true)? {
        return FromValue::from_value(cx, found.value);
    }
    let module = cx.new_module(cx.core(Core::Module));
    cx.set_constant(owner, name, module.value()).map(|()| module)
}

/// The module that the constant at `path` goes into, which is made if need be, and the constant's own name.
pub(crate) fn owner_of(cx: &mut Cx, path: &str) -> Outcome<(Class, Sym)> {
    let is_valid =
        |name: &str| name.starts_with(char::is_uppercase) && name.chars().all(|it| it.is_alphanumeric() || it == '_');
    if !path.split("::").all(is_valid) {
        raise!(cx, NameError, "wrong constant name {path}");
    }
    let ((outer, last), mut owner) = (path.rsplit_once("::").unwrap_or(("", path)), cx.core(Core::Object));
    for name in outer.split_terminator("::") {
        owner = module_in(cx, owner, cx.intern(name))?;
    }
    Ok((owner, cx.intern(last)))
}

fn global_name(cx: &mut Cx, name: &str) -> Outcome<Sym> {
    if !name.starts_with('$') {
        raise!(cx, NameError, "'{name}' is not allowed as a global variable name");
    }
    Ok(cx.intern(name))
}

impl Vm {
    /// Runs source at the top level, and converts its last value. Local variables do not outlast it.
    ///
    /// ```
    /// assert_eq!(lazuli::Vm::new()?.eval::<Vec<i64>>("(1..3).map { it * it }")?, [1, 4, 9]);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn eval<R: FromRuby>(&self, source: &str) -> Result<R> {
        self.run_code(|cx| Ok(compile(cx, source.as_bytes(), "(eval)", None)?))
    }

    /// Runs a file, like [`Vm::eval`]. The host reads it, so it needs no grant.
    ///
    /// ```no_run
    /// let port: u16 = lazuli::Vm::new()?.eval_file("config/port.rb")?;
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn eval_file<R: FromRuby>(&self, path: impl AsRef<Path>) -> Result<R> {
        let (path, shown) = (path.as_ref(), path.as_ref().to_string_lossy());
        let named = |failure: std::io::Error| std::io::Error::new(failure.kind(), format!("{shown}: {failure}"));
        let (source, real) = (std::fs::read(path).map_err(named)?, path.canonicalize().unwrap_or(path.into()));
        self.run_code(|cx| Ok(compile(cx, &source, &shown, Some(&real.to_string_lossy()))?))
    }

    /// Compiles source without running it. Backtraces show `name` as its file. See [`Script`] for an example.
    pub fn compile(&self, source: &str, name: &str) -> Result<Script> {
        self.enter(|cx| Ok(Script(self.new_handle(compile(cx, source.as_bytes(), name, None)?.value(), true))))
    }

    /// Runs a script at the top level, and converts its last value. See [`Script`] for an example.
    pub fn run<R: FromRuby>(&self, script: &Script) -> Result<R> {
        self.run_code(|_| Ok(self.raw(&script.0)?.downcast().expect("a script holds code")))
    }

    fn run_code<R: FromRuby>(&self, code: impl FnOnce(&mut Cx) -> Result<Code, Failure>) -> Result<R> {
        self.fetch(|cx| {
            let code = code(cx)?;
            Ok(cx.run_code(code, cx.main, Raw::FALSE)?)
        })
    }

    #[inline]
    fn fetch<R: FromRuby>(&self, work: impl FnOnce(&mut Cx) -> Result<Raw, Failure>) -> Result<R> {
        self.receive(self.enter(|cx| work(cx).map(|raw| self.wrap(raw)))?)
    }

    /// Calls a method of any visibility, as `send` does. See [`IntoArgs`] for keywords and blocks.
    ///
    /// ```
    /// assert_eq!(lazuli::Vm::new()?.call::<String>("ruby", "center", (8, "*"))?, "**ruby**");
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    #[inline]
    pub fn call<R: FromRuby>(&self, receiver: impl IntoRuby, name: &str, args: impl IntoArgs) -> Result<R> {
        let receiver = receiver.into_ruby(self)?;
        self.call_with(args, |cx, args, block| Ok(cx.send(self.raw(&receiver)?, cx.intern(name), args, block)?))
    }

    /// Calls a method that was defined at the top level, or one of Kernel.
    ///
    /// ```
    /// assert_eq!(lazuli::Vm::new()?.call_function::<String>("format", ("%03d", 7))?, "007");
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    #[inline]
    pub fn call_function<R: FromRuby>(&self, name: &str, args: impl IntoArgs) -> Result<R> {
        self.call_with(args, |cx, args, block| Ok(cx.send(cx.main, cx.intern(name), args, block)?))
    }

    /// Calls a Proc, or anything else that has a method `call`.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// let add = vm.eval("->(a, b) { a + b }")?;
    /// assert_eq!(vm.call_proc::<i64>(&add, (40, 2))?, 42);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    #[inline]
    pub fn call_proc<R: FromRuby>(&self, callable: &Value, args: impl IntoArgs) -> Result<R> {
        self.call_with(args, |cx, args, block| {
            let callable = self.raw(callable)?;
            Ok(match callable.downcast() {
                Some(callee) => cx.call_block(Proc::into(callee), args, block),
                None => cx.send(callable, sym::CALL, args, block),
            }?)
        })
    }

    #[inline]
    fn call_with<R: FromRuby>(
        &self,
        args: impl IntoArgs,
        call: impl FnOnce(&mut Cx, Args, Option<Block>) -> Result<Raw, Failure>,
    ) -> Result<R> {
        let mut list = Outgoing { values: SmallVec::new(), extras: None };
        args.put(self, &mut list)?;
        self.fetch(|cx| {
            let mut few = [Raw::NIL; 6];
            let Some(few) = few.get_mut(..list.values.len()).filter(|_| list.extras.is_none()) else {
                return self.call_generally(cx, &list.values, &list.extras.take().unwrap_or_default(), call);
            };
            for (slot, value) in few.iter_mut().zip(&list.values) {
                *slot = self.raw(value)?;
            }
            call(cx, Args::new(few), None)
        })
    }

    fn call_generally(
        &self,
        cx: &mut Cx,
        positional: &[Value],
        extras: &Extras,
        call: impl FnOnce(&mut Cx, Args, Option<Block>) -> Result<Raw, Failure>,
    ) -> Result<Raw, Failure> {
        let (block, keywords) = (cx.block_from(self.raw(&extras.block)?)?, cx.hash());
        for (name, value) in &extras.keywords {
            keywords.insert(cx, self.raw(name)?, self.raw(value)?)?;
        }
        let values: Vec<_> =
            positional.iter().map(|it| self.raw(it)).chain([Ok(keywords.value())]).collect::<Result<_>>()?;
        let root = cx.array(&values);
        // SAFETY: the lender's borrow outlasts this function, which cannot be left before the loans end.
        extras.loans.iter().for_each(|loan| unsafe { loan.object.lend(loan.data, loan.tenure) });
        let outcome = call(cx, Args::with_keywords(&values), block).map_err(|failure| self.catch(cx, failure));
        if !extras.loans.is_empty() {
            // Another Ruby thread may be in one of their methods.
            hosting::run_others_until(cx, || extras.loans.iter().all(|loan| !loan.object.is_borrowed()));
            extras.loans.iter().for_each(|loan| loan.object.end_loan());
        }
        std::hint::black_box(root);
        Ok(outcome?)
    }

    /// The constant at a path such as `"Float::MAX"`.
    ///
    /// ```
    /// assert_eq!(lazuli::Vm::new()?.constant::<f64>("Math::PI")?, std::f64::consts::PI);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn constant<R: FromRuby>(&self, path: &str) -> Result<R> {
        self.fetch(|cx| Ok(constant_at(cx, path)?))
    }

    /// Sets the constant at a path. Modules on the way are made if need be.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// vm.set_constant("App::PORT", 8080)?;
    /// assert_eq!(vm.eval::<u16>("App::PORT")?, 8080);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn set_constant(&self, path: &str, value: impl IntoRuby) -> Result<()> {
        let value = value.into_ruby(self)?;
        self.enter(|cx| {
            let (owner, name) = owner_of(cx, path)?;
            Ok(cx.set_constant(owner, name, self.raw(&value)?)?)
        })
    }

    /// The module or class at a path, which is made as a module if there is none.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// assert_eq!(vm.call::<String>(vm.define_module("App::Tools")?, "name", ())?, "App::Tools");
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn define_module(&self, path: &str) -> Result<Value> {
        self.fetch(|cx| {
            let (owner, name) = owner_of(cx, path)?;
            Ok(module_in(cx, owner, name)?.value())
        })
    }

    /// A global variable, named with its `$`. One that was never set is nil.
    ///
    /// ```
    /// assert_eq!(lazuli::Vm::new()?.global::<Option<i64>>("$score")?, None);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn global<R: FromRuby>(&self, name: &str) -> Result<R> {
        self.fetch(|cx| Ok(global_name(cx, name).and_then(|name| cx.global(name))?))
    }

    /// Sets a global variable, named with its `$`.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// vm.set_global("$score", 20)?;
    /// assert_eq!(vm.eval::<i64>("$score + 1")?, 21);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn set_global(&self, name: &str, value: impl IntoRuby) -> Result<()> {
        let value = value.into_ruby(self)?;
        self.enter(|cx| {
            let name = global_name(cx, name)?;
            Ok(cx.set_global(name, self.raw(&value)?)?)
        })
    }
}
