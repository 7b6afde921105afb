//! The classes that exist before any code runs, each with the same index in every VM.

use lazuli_text::Encoding;

use super::class::{Allocator, ClassData, Role};
use crate::heap::{ClassKey, Kind};
use crate::{Class, Cx, Value};

macro_rules! core_classes {
    ($($class:ident $(as $path:literal)? < $superclass:ident,)* ; $($module:ident,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        #[allow(clippy::upper_case_acronyms)]
        pub enum Core { $($class,)* $($module,)* }

        const CLASSES: &[(&str, Core)] = &[$(([$($path,)? stringify!($class)][0], Core::$superclass)),*];
        const MODULES: &[&str] = &[$(stringify!($module)),*];
    };
}

core_classes! {
    BasicObject < BasicObject, Object < BasicObject, Module < Object, Class < Module, Refinement < Module,
    NilClass < Object, TrueClass < Object, FalseClass < Object,
    Numeric < Object, Integer < Numeric, Float < Numeric, Rational < Numeric, Complex < Numeric,
    String < Object, Symbol < Object, Encoding < Object, Regexp < Object, MatchData < Object,
    Array < Object, Hash < Object, Range < Object, Struct < Object, Data < Object, Enumerator < Object,
    Proc < Object, Method < Object, UnboundMethod < Object, Binding < Object,
    Thread < Object, Fiber < Object, IO < Object, File < IO, Time < Object,
    Exception < Object, NoMemoryError < Exception, SecurityError < Exception, SystemExit < Exception,
    SystemStackError < Exception, SignalException < Exception, Interrupt < SignalException,
    ScriptError < Exception, LoadError < ScriptError, NotImplementedError < ScriptError, SyntaxError < ScriptError,
    StandardError < Exception, ArgumentError < StandardError, UncaughtThrowError < ArgumentError,
    EncodingError < StandardError, CompatibilityError as "Encoding::CompatibilityError" < EncodingError,
    FiberError < StandardError, IOError < StandardError, EOFError < IOError,
    IndexError < StandardError, KeyError < IndexError, StopIteration < IndexError, ClosedQueueError < StopIteration,
    LocalJumpError < StandardError, NameError < StandardError, NoMethodError < NameError,
    NoMatchingPatternError < StandardError, NoMatchingPatternKeyError < NoMatchingPatternError,
    RangeError < StandardError, FloatDomainError < RangeError, RegexpError < StandardError,
    RuntimeError < StandardError, FrozenError < RuntimeError, SystemCallError < StandardError,
    ThreadError < StandardError, TypeError < StandardError, ZeroDivisionError < StandardError,
    ;
    Kernel, Comparable, Enumerable, Math, Warning,
}

/// A class given as a handle or by its `Core` name.
pub trait ClassRef: Copy {
    fn resolve(self, cx: &Cx) -> Class;
}

impl ClassRef for Class {
    #[inline]
    fn resolve(self, _: &Cx) -> Class {
        self
    }
}

impl ClassRef for Core {
    #[inline]
    fn resolve(self, cx: &Cx) -> Class {
        cx.core(self)
    }
}

impl Cx {
    #[inline]
    pub fn core(&self, class: Core) -> Class {
        self.class_at(class as u32)
    }

    /// Whether the VM started with it.
    pub fn is_core(&self, class: Class) -> bool {
        self.classes.is_permanent(class.index)
    }

    pub(crate) fn define_core_classes(&mut self) {
        let bare = |cx: &Cx, of: Core, role, superclass| {
            cx.register_class(ClassKey::core(of, Kind::Class), ClassData::new(role, superclass))
        };
        for (index, &(_, superclass)) in CLASSES.iter().enumerate() {
            bare(self, Core::Class, Role::Class, (index > 0).then(|| self.core(superclass)));
        }
        for _ in MODULES {
            bare(self, Core::Module, Role::Module, None);
        }
        // Before there are singleton classes, which would all have to hear of it.
        self.add_mixin(self.core(Core::Object), self.core(Core::Kernel), false);
        let paths = CLASSES.iter().map(|&(path, _)| path).chain(MODULES.iter().copied());
        for (index, path) in paths.enumerate() {
            let class = self.class_at(index as u32);
            self.attach_singleton(class.value());
            self.name_builtin(path, class.value());
        }
        self.choose_core_allocators();
        self.main = self.new_object(self.core(Core::Object)).value();
    }

    fn choose_core_allocators(&self) {
        use Core::*;
        self.declare_fields(Range, &["begin", "end", "excl"]);
        self.declare_fields(Exception, &["message", "backtrace", "locations", "cause"]);
        self.set_allocator(String, Allocator::Custom(|cx, class| Ok(cx.allocate_string(class).value())));
        self.set_allocator(Array, Allocator::Custom(|cx, class| Ok(cx.allocate_array(class).value())));
        self.set_allocator(Hash, Allocator::Custom(|cx, class| Ok(cx.allocate_hash(class).value())));
        self.set_allocator(Module, Allocator::Custom(|cx, class| Ok(cx.new_module(class).value())));
        self.set_allocator(Class, Allocator::Custom(|cx, _| Ok(cx.new_class(None).value())));
        for class in [NilClass, TrueClass, FalseClass, Integer, Float, Symbol, Proc, Method, UnboundMethod, Binding] {
            self.set_allocator(class, Allocator::None);
        }
    }

    /// Sets the constant at a path such as `"Float::NAN"`, whose owner exists.
    pub fn name_builtin(&self, path: &str, value: Value) {
        let (owner, name) = match path.rsplit_once(':') {
            Some((owner, name)) => (self.builtin_class(owner.trim_end_matches(':')), name),
            None => (self.core(Core::Object), path),
        };
        self.init_constant(owner, self.intern(name), value);
    }

    /// The class or module at a path such as `"Thread::Mutex"`, if it is there.
    pub fn find_builtin_class(&self, path: &str) -> Option<Class> {
        path.as_bytes().split(|&byte| byte == b':').step_by(2).try_fold(self.core(Core::Object), |owner, name| {
            owner.constants.get(&self.intern_in(name, Encoding::UTF_8))?.value.downcast()
        })
    }

    /// For use while booting: a script may remove the constant later.
    pub fn builtin_class(&self, path: &str) -> Class {
        self.find_builtin_class(path).unwrap_or_else(|| panic!("{path} is not defined yet"))
    }

    /// The builtin class at `path`, made if it is not there.
    pub fn define_class(&self, path: &str, superclass: impl ClassRef) -> Class {
        self.find_builtin_class(path).unwrap_or_else(|| {
            let class = self.new_class(Some(superclass.resolve(self)));
            self.name_builtin(path, class.value());
            class
        })
    }

    /// The builtin module at `path`, made if it is not there.
    pub fn define_module(&self, path: &str) -> Class {
        self.find_builtin_class(path).unwrap_or_else(|| {
            let module = self.new_module(self.core(Core::Module));
            self.name_builtin(path, module.value());
            module
        })
    }
}
