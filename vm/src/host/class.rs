//! Rust types as Ruby classes.

use std::any::TypeId;
use std::marker::PhantomData;

use lazuli_interp::{Allocator, Class, Core, Gc, Value as Raw, Visibility};

use super::function::{Body, Reply};
use super::object::{HostObject, Tenure};
use crate::calls::owner_of;
use crate::{Error, FromArgs, FromRuby, IntoRuby, Rest, Result, Tracer, Value, Vm};

/// A Rust type whose values can be Ruby objects.
///
/// Passing such a value to Ruby moves it into an object. It is dropped when its [`Scope`](crate::Scope) ends, when
/// Ruby no longer needs it, or with the VM, whichever comes first. [`Lent`](crate::Lent) passes one without moving it.
/// Scripts can reopen and subclass the class. A type that is `Clone` comes back from Ruby as a copy, and
/// [`ClassBuilder::cloneable`] gives it `dup`.
///
/// ```
/// use lazuli::{ClassBuilder, HostClass};
///
/// struct Counter(i64);
///
/// impl HostClass for Counter {
///     const NAME: &'static str = "Counter";
///
///     fn define(class: &mut ClassBuilder<Self>) {
///         class.constructor(|_, start: Option<i64>| Ok(Counter(start.unwrap_or(0))));
///         class.class_method("dozen", |_, ()| Ok(Counter(12)));
///         class.method("count", |_, this, ()| Ok(this.0));
///         class.method_mut("add", |_, this, step: i64| Ok(this.0 += step));
///     }
/// }
///
/// # let vm = lazuli::Vm::new()?;
/// vm.define_class::<Counter>()?;
/// let counter: lazuli::Value = vm.eval("Counter.new(30).tap { it.add(Counter.dozen.count) }")?;
/// vm.with_mut(&counter, |it: &mut Counter| it.0 += 1)?;
/// assert_eq!(vm.with(&counter, |it: &Counter| it.0)?, 43);
/// # Ok::<(), lazuli::Error>(())
/// ```
pub trait HostClass: Send + Sized + 'static {
    /// The class's name, such as `"Player"` or `"Game::Player"`. Modules on the way are made if need be.
    const NAME: &'static str;

    /// Defines its methods. Each VM calls it once, when it first meets the type.
    fn define(class: &mut ClassBuilder<Self>);

    /// Reports each [`Value`] that the object holds, so that a cycle through it can be collected.
    ///
    /// A handle that is not reported keeps its value alive as any handle does. Reporting one twice, or one that is held
    /// elsewhere, can make it stale, and nothing worse.
    ///
    /// ```
    /// use lazuli::{Block, ClassBuilder, HostClass, Tracer, Value};
    ///
    /// struct Button(Vec<Value>);
    ///
    /// impl HostClass for Button {
    ///     const NAME: &'static str = "Button";
    ///
    ///     fn define(class: &mut ClassBuilder<Self>) {
    ///         class.method_mut("on_click", |_, this, Block(handler)| Ok(this.0.push(handler)));
    ///     }
    ///
    ///     fn trace(&self, tracer: &mut Tracer) {
    ///         self.0.iter().for_each(|handler| tracer.visit(handler));
    ///     }
    /// }
    /// ```
    fn trace(&self, tracer: &mut Tracer) {
        _ = tracer;
    }

    /// The bytes that the object owns beyond its own size. They count towards the memory limit, and towards the next
    /// collection, which drops the objects that are garbage.
    ///
    /// It is asked when the object is made, and after each of its methods, so it should be quick.
    ///
    /// ```
    /// use lazuli::{ClassBuilder, ErrorKind, HostClass, Vm};
    ///
    /// struct Image(Vec<u8>);
    ///
    /// impl HostClass for Image {
    ///     const NAME: &'static str = "Image";
    ///
    ///     fn define(class: &mut ClassBuilder<Self>) {
    ///         class.constructor(|_, ()| Ok(Image(vec![0; 1 << 20])));
    ///     }
    ///
    ///     fn owned_bytes(&self) -> usize {
    ///         self.0.capacity()
    ///     }
    /// }
    ///
    /// let vm = Vm::builder().memory_limit(16 << 20).build()?;
    /// vm.define_class::<Image>()?;
    /// vm.eval::<()>("100.times { Image.new }")?;
    /// assert_eq!(vm.eval::<()>("Array.new(100) { Image.new }").unwrap_err().kind(), ErrorKind::MemoryLimit);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    fn owned_bytes(&self) -> usize {
        0
    }
}

/// Takes the methods of a [`HostClass`], where there is an example of each kind.
pub struct ClassBuilder<'vm, T> {
    vm: &'vm Vm,
    class: Value,
    can_allocate: bool,
    /// The first failure.
    outcome: Result<()>,
    of: PhantomData<fn(T) -> T>,
}

impl<T: HostClass> ClassBuilder<'_, T> {
    pub(crate) fn add<A: FromArgs, R: Reply>(&mut self, name: &str, body: impl Body<A, R>) -> &mut Self {
        let owner = |cx: &mut _| Ok(lazuli_interp::FromValue::from_value(cx, self.vm.raw(&self.class)?)?);
        let outcome = self.vm.add_method(owner, name, Visibility::Public, body);
        self.note(outcome)
    }

    fn note(&mut self, outcome: Result<()>) -> &mut Self {
        self.outcome = self.outcome.clone().and(outcome);
        self
    }

    fn allow_allocation(&mut self) {
        self.can_allocate = true;
        let class: Option<Class> = self.vm.raw(&self.class).ok().and_then(Raw::downcast);
        if let Some(class) = class {
            let allocate = Allocator::Custom(|cx, class| Ok(cx.new_native(class, HostObject::vacant()).value()));
            self.vm.cx().set_allocator(class, allocate);
        }
    }

    /// Lets scripts call `dup` and `clone`, which use [`Clone`]. The copy of an object that is lent is the VM's own.
    ///
    /// ```
    /// use lazuli::{ClassBuilder, HostClass};
    ///
    /// #[derive(Clone)]
    /// struct Tally(i64);
    ///
    /// impl HostClass for Tally {
    ///     const NAME: &'static str = "Tally";
    ///
    ///     fn define(class: &mut ClassBuilder<Self>) {
    ///         class.cloneable().method_mut("add", |_, this, step: i64| Ok(this.0 += step));
    ///     }
    /// }
    ///
    /// # let vm = lazuli::Vm::new()?;
    /// let both = vm.eval("->(tally) { [tally, tally.dup.tap { it.add(1) }] }")?;
    /// let [Tally(original), Tally(copy)] = vm.call_proc(&both, Tally(1))?;
    /// assert_eq!((original, copy), (1, 2));
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn cloneable(&mut self) -> &mut Self
    where
        T: Clone,
    {
        if !self.can_allocate {
            // A constructor that comes later replaces this.
            self.constructor(|_, _: Rest<Value>| {
                Err(Error::new("TypeError", format!("only the host makes a {}", T::NAME)))
            });
        }
        self.add("initialize_copy", |vm: &Vm, this, original: T| {
            vm.fill(vm.instance::<T>(this)?, original, Tenure::Scoped)
        })
    }

    /// Lets scripts call `new`, by defining `initialize`. Without it, only the host makes instances.
    pub fn constructor<A: FromArgs>(&mut self, make: impl Fn(&Vm, A) -> Result<T> + Send + 'static) -> &mut Self {
        self.allow_allocation();
        self.add("initialize", move |vm: &Vm, this, args| {
            vm.fill(vm.instance::<T>(this)?, make(vm, args)?, Tenure::Scoped)
        })
    }

    /// Defines a method that reads the object.
    pub fn method<A: FromArgs, R: IntoRuby>(
        &mut self,
        name: &str,
        method: impl Fn(&Vm, &T, A) -> Result<R> + Send + 'static,
    ) -> &mut Self {
        self.add(name, move |vm: &Vm, this, args| vm.borrow(vm.instance::<T>(this)?, |it| method(vm, it, args))?)
    }

    /// Defines a method that changes the object. It raises if that is frozen, or in use by another of its methods.
    pub fn method_mut<A: FromArgs, R: IntoRuby>(
        &mut self,
        name: &str,
        method: impl Fn(&Vm, &mut T, A) -> Result<R> + Send + 'static,
    ) -> &mut Self {
        self.add(name, move |vm: &Vm, this: Raw, args| {
            if this.is_frozen() {
                return Err(Error::new("FrozenError", format!("can't modify frozen {}", vm.cx().type_name(this))));
            }
            vm.borrow_mut(vm.instance::<T>(this)?, |it| method(vm, it, args))?
        })
    }

    /// Defines a method of the class itself.
    pub fn class_method<A: FromArgs, R: IntoRuby>(
        &mut self,
        name: &str,
        method: impl Fn(&Vm, A) -> Result<R> + Send + 'static,
    ) -> &mut Self {
        let outcome = self.vm.define_singleton_method(&self.class, name, method);
        self.note(outcome)
    }
}

impl<T: HostClass> IntoRuby for T {
    fn into_ruby(self, vm: &Vm) -> Result<Value> {
        let object = vm.new_instance::<T>()?;
        vm.fill(object, self, Tenure::Scoped).map(|()| vm.wrap(object.value()))
    }
}

impl<T: HostClass + Clone> FromRuby for T {
    fn from_ruby(value: Value, vm: &Vm) -> Result<T> {
        vm.with(&value, T::clone)
    }
}

impl Vm {
    /// The class for `T`, which is defined if this VM has not met the type yet. See [`HostClass`] for an example.
    pub fn define_class<T: HostClass>(&self) -> Result<Value> {
        self.class_for::<T>().map(|class| self.wrap(class.value()))
    }

    /// Moves `data` into an instance of `class`, which is the class for `T` or a subclass. No `initialize` runs.
    ///
    /// ```
    /// use lazuli::{ClassBuilder, HostClass};
    ///
    /// struct Shape(u32);
    ///
    /// impl HostClass for Shape {
    ///     const NAME: &'static str = "Shape";
    ///
    ///     fn define(class: &mut ClassBuilder<Self>) {
    ///         class.method("corners", |_, this, ()| Ok(this.0));
    ///     }
    /// }
    ///
    /// # let vm = lazuli::Vm::new()?;
    /// vm.define_class::<Shape>()?;
    /// let class = vm.eval("Class.new(Shape) { def degrees = (corners - 2) * 180 }")?;
    /// assert_eq!(vm.call::<u32>(vm.create_object(&class, Shape(4))?, "degrees", ())?, 360);
    /// assert!(vm.create_object(&vm.constant("String")?, Shape(4)).is_err());
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn create_object<T: HostClass>(&self, class: &Value, data: T) -> Result<Value> {
        let base = self.class_for::<T>()?;
        let is_subclass = |class: &Class| !class.is_singleton() && class.inherits(base);
        let Some(class) = self.raw(class)?.downcast().filter(is_subclass) else {
            return Err(Error::new("TypeError", format!("the class does not descend from {}", T::NAME)));
        };
        let object = self.cx().new_native(class, HostObject::vacant());
        self.fill(object, data, Tenure::Scoped).map(|()| self.wrap(object.value()))
    }

    /// Reads the `T` in a host object. See [`HostClass`] for an example.
    pub fn with<T: HostClass, R>(&self, object: &Value, read: impl FnOnce(&T) -> R) -> Result<R> {
        let (object, _root) = self.pinned_instance::<T>(object)?;
        self.borrow(object, read)
    }

    /// Changes the `T` in a host object. It fails while that is borrowed. See [`HostClass`] for an example.
    pub fn with_mut<T: HostClass, R>(&self, object: &Value, change: impl FnOnce(&mut T) -> R) -> Result<R> {
        let (object, _root) = self.pinned_instance::<T>(object)?;
        self.borrow_mut(object, change)
    }

    fn pinned_instance<T: HostClass>(&self, object: &Value) -> Result<(Gc<HostObject>, Value)> {
        let raw = self.raw(object)?;
        Ok((self.instance::<T>(raw)?, self.new_handle(raw, true)))
    }

    #[inline]
    pub(crate) fn instance<T: HostClass>(&self, raw: Raw) -> Result<Gc<HostObject>> {
        raw.downcast::<HostObject>().filter(|it| it.may_hold::<T>()).ok_or_else(|| self.wrong_type(raw, T::NAME))
    }

    /// A vacant object, which the caller must root before Ruby runs.
    pub(crate) fn new_instance<T: HostClass>(&self) -> Result<Gc<HostObject>> {
        let class = self.class_for::<T>()?;
        Ok(self.cx().new_native(class, HostObject::vacant()))
    }

    fn class_for<T: HostClass>(&self) -> Result<Class> {
        let (classes, id) = (&self.state().objects.classes, TypeId::of::<T>());
        if let Some(&known) = classes.borrow().get(&id) {
            return Ok(known);
        }
        let class = self.cx().new_class(Some(self.cx().core(Core::Object)));
        self.cx().set_allocator(class, Allocator::None);
        classes.borrow_mut().insert(id, class);
        let mut builder = ClassBuilder {
            vm: self,
            class: self.new_handle(class.value(), true),
            can_allocate: false,
            outcome: Ok(()),
            of: PhantomData,
        };
        T::define(&mut builder);
        let name = || {
            self.enter(|cx| {
                let (owner, name) = owner_of(cx, T::NAME)?;
                Ok(cx.set_constant(owner, name, class.value())?)
            })
        };
        builder.outcome.and_then(|()| name()).map(|()| class).inspect_err(|_| _ = classes.borrow_mut().remove(&id))
    }
}
