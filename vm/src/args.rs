//! Lists of arguments, in both directions. The traits' items take types that other crates cannot name or make.

use std::marker::PhantomData;

use lazuli_interp::{Gc, Hash, Value as Raw};
use smallvec::SmallVec;

use crate::convert::{Argument, Presence};
use crate::host::object::{HostObject, Pointer, Tenure};
use crate::{Error, FromRuby, HostClass, IntoRuby, Result, Value, Vm};

/// The arguments of a call from Rust: `()` for none, one item, or a tuple of items.
///
/// An item is anything [`IntoRuby`], or one of [`Rest`], [`Keyword`], [`Keywords`], [`Block`] and [`Lent`].
/// Other crates cannot implement this trait; they implement [`IntoRuby`].
///
/// ```
/// use lazuli::{Block, Keyword, Symbol};
/// # let vm = lazuli::Vm::new()?;
/// vm.eval::<()>("def label(name, count, unit:) = yield(\"#{name}: #{count} #{unit}\")")?;
/// let args = ("flour", 2, Keyword("unit", "kg"), Block(Symbol("upcase".into())));
/// assert_eq!(vm.call_function::<String>("label", args)?, "FLOUR: 2 KG");
/// # Ok::<(), lazuli::Error>(())
/// ```
pub trait IntoArgs {
    #[doc(hidden)]
    fn put(self, vm: &Vm, list: &mut Outgoing) -> Result<()>;
}

/// The parameters of a host function: `()` for none, one item, or a tuple of items.
///
/// An item is anything [`FromRuby`], or one of [`Rest`], [`Keywords`] and [`Block`]. `Option`s at the end may be left
/// out. A wrong number of arguments is an ArgumentError. Other crates cannot implement this trait; they implement
/// [`FromRuby`].
///
/// ```
/// # let vm = lazuli::Vm::new()?;
/// vm.define_function("repeat", |_, (text, count): (String, Option<usize>)| Ok(text.repeat(count.unwrap_or(2))))?;
/// assert_eq!(vm.eval::<String>("repeat('a') + repeat('b', 3)")?, "aabbb");
/// # Ok::<(), lazuli::Error>(())
/// ```
pub trait FromArgs: Sized {
    #[doc(hidden)]
    const SHAPE: Shape;

    #[doc(hidden)]
    fn take(vm: &Vm, given: &mut Given) -> Result<Self>;
}

/// Any number of arguments, as with `*`. Among parameters it takes all that are left.
///
/// ```
/// use lazuli::Rest;
/// # let vm = lazuli::Vm::new()?;
/// vm.define_function("total", |_, Rest(numbers): Rest<i64>| Ok(numbers.iter().sum::<i64>()))?;
/// assert_eq!(vm.call_function::<i64>("total", (1, Rest(vec![2, 3])))?, 6);
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rest<T = Value>(pub Vec<T>);

/// One keyword argument, with its name. See [`IntoArgs`] for an example.
#[derive(Clone, Copy, Debug)]
pub struct Keyword<'a, T>(pub &'a str, pub T);

/// All the keyword arguments, as with `**`: anything that converts to or from a Hash. String keys become Symbols.
///
/// ```
/// use std::collections::HashMap;
/// use lazuli::Keywords;
/// # let vm = lazuli::Vm::new()?;
/// vm.define_function("width", |_, Keywords(options): Keywords<HashMap<String, i64>>| Ok(options.get("width").copied()))?;
/// assert_eq!(vm.eval::<Vec<Option<i64>>>("[width(width: 3), width]")?, [Some(3), None]);
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Keywords<T = Value>(pub T);

/// The block, as with `&`. As a parameter it is a Proc, and is required unless `T` is an `Option`.
///
/// ```
/// use lazuli::Block;
/// # let vm = lazuli::Vm::new()?;
/// vm.define_function("each_day", |vm, Block(block): Block| {
///     ["Mon", "Tue", "Wed"].into_iter().try_for_each(|day| vm.call_proc(&block, day))
/// })?;
/// assert_eq!(vm.eval::<String>("each_day { break it if it.start_with?('T') }")?, "Tue");
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Block<T = Value>(pub T);

/// An argument that lends Ruby a borrowed [`HostClass`] for the length of one call.
///
/// If the script keeps the object, its methods raise a RuntimeError afterwards, of the kind
/// [`Stale`](crate::ErrorKind::Stale).
///
/// ```
/// use lazuli::{ClassBuilder, HostClass, Lent};
///
/// struct Score(i64);
///
/// impl HostClass for Score {
///     const NAME: &'static str = "Score";
///
///     fn define(class: &mut ClassBuilder<Self>) {
///         class.method_mut("add", |_, this, points: i64| Ok(this.0 += points));
///     }
/// }
///
/// # let vm = lazuli::Vm::new()?;
/// vm.eval::<()>("def play(score) = ($score = score).add(5)")?;
/// let mut score = Score(0);
/// vm.call_function::<()>("play", Lent::new(&mut score))?;
/// assert!(vm.eval::<()>("$score.add(1)").is_err());
/// assert!(vm.call_function::<()>("play", Lent::read_only(&score)).is_err());
/// assert_eq!(score.0, 5);
/// # Ok::<(), lazuli::Error>(())
/// ```
pub struct Lent<'a, T> {
    data: Pointer,
    tenure: Tenure,
    borrow: PhantomData<&'a mut T>,
}

impl<'a, T: HostClass> Lent<'a, T> {
    /// Lends it for all its methods. See [`Lent`] for an example.
    pub fn new(data: &'a mut T) -> Lent<'a, T> {
        Lent { data: Pointer::to::<T>(data.into()), tenure: Tenure::Lent, borrow: PhantomData }
    }

    /// Lends it for reading: a `method_mut` raises FrozenError. See [`Lent`] for an example.
    pub fn read_only(data: &'a T) -> Lent<'a, T> {
        Lent { data: Pointer::to::<T>(data.into()), tenure: Tenure::LentReadOnly, borrow: PhantomData }
    }
}

pub(crate) struct Loan {
    pub object: Gc<HostObject>,
    pub data: Pointer,
    pub tenure: Tenure,
    _root: Value,
}

pub struct Outgoing {
    pub(crate) values: SmallVec<[Value; 4]>,
    pub(crate) extras: Option<Box<Extras>>,
}

/// What most calls do not have.
#[derive(Default)]
pub(crate) struct Extras {
    pub keywords: Vec<(Value, Value)>,
    pub block: Value,
    pub loans: Vec<Loan>,
}

impl<T: IntoRuby> IntoArgs for T {
    #[inline]
    fn put(self, vm: &Vm, list: &mut Outgoing) -> Result<()> {
        if !matches!(T::AS_ARGUMENT, Presence::Absent) {
            list.values.push(self.into_ruby(vm)?);
        }
        Ok(())
    }
}

impl<T: IntoRuby> IntoArgs for Rest<T> {
    fn put(self, vm: &Vm, list: &mut Outgoing) -> Result<()> {
        self.0.into_iter().try_for_each(|it| it.into_ruby(vm).map(|value| list.values.push(value)))
    }
}

impl<T: IntoRuby> IntoArgs for Keyword<'_, T> {
    fn put(self, vm: &Vm, list: &mut Outgoing) -> Result<()> {
        let name = vm.wrap(vm.cx().intern(self.0).value());
        list.extras.get_or_insert_default().keywords.push((name, self.1.into_ruby(vm)?));
        Ok(())
    }
}

impl<T: IntoRuby> IntoArgs for Keywords<T> {
    fn put(self, vm: &Vm, list: &mut Outgoing) -> Result<()> {
        for (key, value) in vm.pairs(&vm.convert(self.0)?)? {
            let name = vm.raw(&key)?.as_str().map(|it| vm.wrap(vm.cx().intern(&it.lossy()).value()));
            list.extras.get_or_insert_default().keywords.push((name.unwrap_or(key), value));
        }
        Ok(())
    }
}

impl<T: IntoRuby> IntoArgs for Block<T> {
    fn put(self, vm: &Vm, list: &mut Outgoing) -> Result<()> {
        list.extras.get_or_insert_default().block = self.0.into_ruby(vm)?;
        Ok(())
    }
}

impl<T: HostClass> IntoArgs for Lent<'_, T> {
    fn put(self, vm: &Vm, list: &mut Outgoing) -> Result<()> {
        let object = vm.new_instance::<T>()?;
        object.end_loan();
        let root = vm.new_handle(object.value(), true);
        list.values.push(root.clone());
        list.extras.get_or_insert_default().loans.push(Loan {
            object,
            data: self.data,
            tenure: self.tenure,
            _root: root,
        });
        Ok(())
    }
}

/// What is known of parameters at compile time.
pub struct Shape {
    pub(crate) required: u8,
    count: u8,
    has_rest: bool,
    pub(crate) has_keywords: bool,
}

impl Shape {
    const EMPTY: Shape = Shape { required: 0, count: 0, has_rest: false, has_keywords: false };

    const fn then(self, next: Shape) -> Shape {
        assert!(!self.has_rest || next.count == 0 && !next.has_rest, "no positional parameter can follow `Rest`");
        Shape {
            required: if next.required > 0 { self.count + next.required } else { self.required },
            count: self.count + next.count,
            has_rest: self.has_rest || next.has_rest,
            has_keywords: self.has_keywords || next.has_keywords,
        }
    }

    pub(crate) const fn most(self) -> Option<u8> {
        if self.has_rest { None } else { Some(self.count) }
    }
}

/// The arguments that are still to be taken.
pub struct Given<'a> {
    pub(crate) values: &'a [Raw],
    pub(crate) keywords: Option<Hash>,
    pub(crate) block: Option<lazuli_interp::Block>,
}

impl<T: FromRuby> FromArgs for T {
    const SHAPE: Shape = match T::AS_PARAMETER {
        Presence::Required => Shape { required: 1, count: 1, ..Shape::EMPTY },
        Presence::Optional => Shape { count: 1, ..Shape::EMPTY },
        Presence::Absent => Shape::EMPTY,
    };

    #[inline]
    fn take(vm: &Vm, given: &mut Given) -> Result<T> {
        let next = if Self::SHAPE.count == 0 { None } else { given.values.split_off_first() };
        T::from_argument(Argument(next.copied().unwrap_or(Raw::NIL)), vm)
    }
}

impl<T: FromRuby> FromArgs for Rest<T> {
    const SHAPE: Shape = Shape { has_rest: true, ..Shape::EMPTY };

    fn take(vm: &Vm, given: &mut Given) -> Result<Self> {
        let values = std::mem::take(&mut given.values);
        values.iter().map(|&raw| T::from_ruby(vm.wrap(raw), vm)).collect::<Result<_>>().map(Rest)
    }
}

impl<T: FromRuby> FromArgs for Keywords<T> {
    const SHAPE: Shape = Shape { has_keywords: true, ..Shape::EMPTY };

    fn take(vm: &Vm, given: &mut Given) -> Result<Self> {
        T::from_ruby(vm.wrap(given.keywords.unwrap_or_else(|| vm.cx().hash()).value()), vm).map(Keywords)
    }
}

impl<T: FromRuby> FromArgs for Block<T> {
    const SHAPE: Shape = Shape::EMPTY;

    fn take(vm: &Vm, given: &mut Given) -> Result<Self> {
        let block = match (given.block, T::AS_PARAMETER) {
            (Some(block), _) => vm.wrap(vm.cx().to_proc(block).value()),
            (None, Presence::Required) => return Err(Error::new("LocalJumpError", "no block given (yield)")),
            (None, _) => Value::NIL,
        };
        T::from_ruby(block, vm).map(Block)
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($item:ident)*) => {
        impl<$first: IntoArgs, $($item: IntoArgs),*> IntoArgs for ($first, $($item),*) {
            #[inline]
            #[allow(non_snake_case)]
            fn put(self, vm: &Vm, list: &mut Outgoing) -> Result<()> {
                let ($first, $($item),*) = self;
                $first.put(vm, list)?;
                $($item.put(vm, list)?;)*
                Ok(())
            }
        }

        impl<$first: FromArgs, $($item: FromArgs),*> FromArgs for ($first, $($item),*) {
            const SHAPE: Shape = $first::SHAPE$(.then($item::SHAPE))*;

            #[inline]
            fn take(vm: &Vm, given: &mut Given) -> Result<Self> {
                Ok(($first::take(vm, given)?, $($item::take(vm, given)?),*))
            }
        }

        tuples!($($item)*);
    };
}

tuples!(A B C D E F G H I J K L);
