//! Closures as methods. Each closure's type gets a builtin of its own, so both tiers call it with no frame.

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use lazuli_cfuncs::hosting::HostCall;
use lazuli_interp::builtin::{Builtin, Effects, FrameUse, Incoming, Placement};
use lazuli_interp::halt::Halt;
use lazuli_interp::model::method::MethodEntry;
use lazuli_interp::{Block, Class, Core, Cx, Gc, Method, MethodBody, Stack, Thrown, Value as Raw, Visibility};

use super::object::Opaque;
use crate::args::Given;
use crate::{Error, FromArgs, FromRuby, IntoRuby, Result, Value, Vm};

/// The stack that a host function can count on.
const HOST_STACK: usize = 256 << 10;

/// A closure with its receiver as it is, to which every kind of host function comes down.
pub(crate) trait Body<A, R>: Fn(&Vm, Raw, A) -> Result<R> + Send + 'static {}

impl<A, R, F: Fn(&Vm, Raw, A) -> Result<R> + Send + 'static> Body<A, R> for F {}

/// What a host function can give.
pub(crate) trait Reply: Sized {
    /// Calls it, and makes a value of what it gives.
    fn reply(cx: &mut Cx, function: impl FnOnce(&Vm) -> Result<Self>) -> lazuli_interp::Result<Raw>;
}

impl<R: IntoRuby> Reply for R {
    #[inline]
    fn reply(cx: &mut Cx, function: impl FnOnce(&Vm) -> Result<R>) -> lazuli_interp::Result<Raw> {
        call_host(cx, |vm| vm.raw(&function(vm)?.into_ruby(vm)?))
    }
}

struct Declaration<A, R, F>(PhantomData<(A, R, F)>);

impl<A: FromArgs, R: Reply, F: Body<A, R>> Declaration<A, R, F> {
    const BUILTIN: &'static Builtin = &Builtin {
        class: "",
        names: &[],
        placement: Placement::Instance(Visibility::Public),
        required: A::SHAPE.required,
        most: A::SHAPE.most(),
        takes_keywords: A::SHAPE.has_keywords,
        function: Self::entry,
        effects: Effects::Any,
        frame_use: FrameUse::None,
        is_hidden: false,
        intrinsic: None,
        returns: lazuli_interp::builtin::Returns::Anything,
        fast_paths: &[],
    };

    unsafe extern "C" fn entry(
        cx: &mut Cx,
        this: Raw,
        values: *const Raw,
        count: usize,
        block: Option<Block>,
        callee: Raw,
    ) -> Raw {
        let (least, most) = (A::SHAPE.required.into(), A::SHAPE.most().map(usize::from));
        // SAFETY: the native convention.
        let (incoming, method) = unsafe {
            (
                Incoming::new(cx, values, count, least, most, A::SHAPE.has_keywords),
                Gc::<MethodEntry>::from_value(callee),
            )
        };
        Raw::from_result(incoming.and_then(|incoming| {
            let mut given = Given { values: incoming.rest(0).values(), keywords: incoming.keywords.0, block };
            R::reply(cx, |vm| {
                let function = method.host_function.downcast().expect("the method was made with its closure");
                vm.borrow(function, |it: &Opaque<F>| it.0(vm, this, A::take(vm, &mut given)?))?
            })
        }))
    }
}

/// Runs code of the host below Ruby's frames. A panic becomes a halt, and goes on where the host called Ruby.
#[inline]
pub(crate) fn call_host<T>(cx: &mut Cx, work: impl FnOnce(&Vm) -> Result<T>) -> lazuli_interp::Result<T> {
    // Every stack has at least four times that.
    if cx.stack.remaining() < HOST_STACK - Stack::RESERVE && cx.stack.base - Stack::pointer() > 2 * HOST_STACK {
        return Err(cx.stack_overflow());
    }
    if cx.interrupter.wants_halt() {
        return Err(cx.halt_as_requested());
    }
    let _pinned = HostCall::begin(cx);
    let vm = Vm::view(cx);
    let state = vm.state();
    state.host_calls.update(|count| count + 1);
    let run = AssertUnwindSafe(|| {
        state.objects.drop_dead();
        state.limits.converted.set(0);
        let outcome = work(&vm);
        match cx.halted() {
            Some(halt) => Err(cx.halt(halt)),
            None => outcome.map_err(|error| throw_for_host(&vm, cx, &error)),
        }
    });
    let outcome = state.meter.pause_for(|| catch_unwind(run));
    state.host_calls.update(|count| count - 1);
    outcome.unwrap_or_else(|panic| {
        state.shield.hold(panic);
        Err(cx.halt(Halt::Panic))
    })
}

/// Making the exception runs the script's code. The host's frames are gone by then, so the VM may be suspended.
#[cold]
fn throw_for_host(vm: &Vm, cx: &mut Cx, error: &Error) -> Thrown {
    let host_calls = &vm.state().host_calls;
    host_calls.update(|count| count - 1);
    let thrown = catch_unwind(AssertUnwindSafe(|| vm.throw(cx, error)));
    host_calls.update(|count| count + 1);
    thrown.unwrap_or_else(|panic| resume_unwind(panic))
}

impl Vm {
    fn new_method<A: FromArgs, R: Reply, F: Body<A, R>>(&self, cx: &Cx, owner: Class, name: &str, body: F) -> Method {
        let builtin = MethodBody::Builtin(Declaration::<A, R, F>::BUILTIN);
        let method = cx.new_method(owner, cx.intern(name), builtin, Visibility::Public);
        cx.copy_method(method, |entry| entry.host_function = self.new_opaque(cx, body).value())
    }

    pub(crate) fn add_method<A: FromArgs, R: Reply>(
        &self,
        owner: impl FnOnce(&mut Cx) -> Result<Class, crate::raising::Failure>,
        name: &str,
        visibility: Visibility,
        body: impl Body<A, R>,
    ) -> Result<()> {
        self.enter(|cx| {
            let owner = owner(cx)?;
            let method = self.new_method(cx, owner, name, body);
            let method = cx.copy_method(method, |entry| entry.visibility = visibility);
            Ok(cx.add_method(method)?)
        })
    }

    /// Defines a method that Ruby code can call from anywhere, as a `def` at the top level does.
    ///
    /// The closure's second parameter says what arguments it takes: see [`FromArgs`]. It may call back into Ruby, and
    /// has at least 256 KiB of stack. If it panics, the script ends as under a limit, and the panic goes on from the
    /// host's outermost call.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// vm.define_function("hypot", |_, (x, y): (f64, f64)| Ok(x.hypot(y)))?;
    /// assert_eq!(vm.eval::<f64>("hypot(3, 4)")?, 5.0);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn define_function<A: FromArgs, R: IntoRuby>(
        &self,
        name: &str,
        function: impl Fn(&Vm, A) -> Result<R> + Send + 'static,
    ) -> Result<()> {
        let body = move |vm: &Vm, _, args| function(vm, args);
        self.add_method(|cx| Ok(cx.core(Core::Object)), name, Visibility::Private, body)
    }

    /// Defines an instance method of any class or module. The closure gets the receiver before the arguments.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// vm.define_method(&vm.constant("Integer")?, "ones", |_, this: u64, ()| Ok(this.count_ones()))?;
    /// assert_eq!(vm.eval::<u32>("255.ones")?, 8);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn define_method<S: FromRuby, A: FromArgs, R: IntoRuby>(
        &self,
        class: &Value,
        name: &str,
        function: impl Fn(&Vm, S, A) -> Result<R> + Send + 'static,
    ) -> Result<()> {
        let body = move |vm: &Vm, this, args| function(vm, S::from_ruby(vm.wrap(this), vm)?, args);
        self.add_method(
            |cx| Ok(lazuli_interp::FromValue::from_value(cx, self.raw(class)?)?),
            name,
            Visibility::Public,
            body,
        )
    }

    /// Defines a method of one object, such as a module.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// vm.define_singleton_method(&vm.define_module("App")?, "version", |_, ()| Ok("1.2"))?;
    /// assert_eq!(vm.eval::<String>("App.version")?, "1.2");
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn define_singleton_method<A: FromArgs, R: IntoRuby>(
        &self,
        object: &Value,
        name: &str,
        function: impl Fn(&Vm, A) -> Result<R> + Send + 'static,
    ) -> Result<()> {
        let body = move |vm: &Vm, _, args| function(vm, args);
        self.add_method(|cx| Ok(cx.singleton_class(self.raw(object)?)?), name, Visibility::Public, body)
    }

    /// Makes a lambda of a closure, to pass as a [`Block`](crate::Block) or as any value.
    ///
    /// ```
    /// # let vm = lazuli::Vm::new()?;
    /// let double = vm.create_proc(|_, number: i64| Ok(2 * number))?;
    /// assert_eq!(vm.call::<Vec<i64>>([1, 2], "map", lazuli::Block(double))?, [2, 4]);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn create_proc<A: FromArgs, R: IntoRuby>(
        &self,
        function: impl Fn(&Vm, A) -> Result<R> + Send + 'static,
    ) -> Result<Value> {
        self.enter(|cx| {
            let method = self.new_method(cx, cx.core(Core::Object), "call", move |vm: &Vm, _, args| function(vm, args));
            Ok(self.wrap(lazuli_cfuncs::method_to_proc(cx, method)?))
        })
    }
}
