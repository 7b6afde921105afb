//! What a script's definitions can reach inside a builtin that is written in Ruby.
//!
//! Such a builtin stands for a C function, which calls other C functions directly and dispatches only where that is
//! part of its contract. So the compiler *seals* each of its calls, but for those of the protocols. On an instance of a
//! core class, or on such a class itself, a sealed call reaches the builtin of that name, whatever has been defined,
//! prepended or stubbed since. On other objects it dispatches, unless it is one that C would not make as a call at all.
//! Constants are sealed too.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::code::Scope;
use crate::model::constant::Constant;
use crate::{Class, Core, Cx, Extension, Gc, Method, Sym, Trace, Value};

/// The calls that CRuby dispatches on any object.
const PROTOCOLS: &[&str] = &[
    "==",
    "!=",
    "===",
    "<=>",
    "eql?",
    "hash",
    "to_s",
    "inspect",
    "respond_to?",
    "each",
    "each_entry",
    "call",
    "coerce",
    "succ",
    "rewind",
    "initialize",
    "message",
    "detailed_message",
    "full_message",
    "backtrace",
    "exception",
    "warn",
    "to_a",
    "to_ary",
    "to_h",
    "to_hash",
    "to_i",
    "to_int",
    "to_f",
    "to_r",
    "to_c",
    "to_str",
    "to_sym",
    "to_proc",
    "to_io",
    "to_path",
    "to_enum",
    "write",
    "gets",
    "readline",
    "close",
    "flush",
    "require",
    "_fork",
    "__send__",
];

/// These are protocols too, but not on the classes that builtins keep their own data in.
const ARITHMETIC: &[&str] = &["+", "-", "*", "/", "%", "**", "-@", "<", "<=", ">", ">=", "<<", ">>", "&", "|", "^"];

/// What C does without a call, on any object.
const BASICS: &[&str] = &[
    "!",
    "raise",
    "nil?",
    "equal?",
    "class",
    "is_a?",
    "instance_of?",
    "frozen?",
    "tap",
    "then",
    "loop",
    "proc",
    "lambda",
    "format",
    "instance_exec",
    "Integer",
    "Float",
    "Rational",
    "Complex",
    "String",
    "Array",
];

/// Whether the compiler seals a builtin's call of `name`. A comparison with a literal or a constant asks nothing of the
/// script's objects, as in `Integer === count` or `when :each`.
pub(crate) fn seals(name: &[u8], compares_with_fixed_value: bool) -> bool {
    compares_with_fixed_value || !is_among(PROTOCOLS, name)
}

fn is_among(names: &[&str], name: &[u8]) -> bool {
    names.iter().any(|it| it.as_bytes() == name)
}

/// The core's constants that a script has removed or assigned, by their owner's index.
#[derive(Default, Trace)]
struct ReplacedConstants(RefCell<FxHashMap<(u32, Sym), Value>>);

impl Extension for ReplacedConstants {}

impl Cx {
    /// What a sealed call reaches on an instance of `class`.
    pub(crate) fn find_sealed(&self, class: Class, name: Sym) -> Option<Method> {
        let found = self.find_method(class, name);
        if !self.is_defined_by_script(name) {
            return found;
        }
        let text = self.symbol_bytes(name);
        let is_sealed = if is_among(ARITHMETIC, text) {
            use Core::{Array, Complex, Float, Hash, Integer, Rational, String};
            [Integer, Float, Rational, Complex, String, Array, Hash].iter().any(|&it| self.core(it) == class)
        } else {
            self.is_core(class) || is_among(BASICS, text)
        };
        if is_sealed { self.find_original(class, name).or(found) } else { found }
    }

    /// To be called before a script removes or assigns a constant.
    pub fn keep_core_constant(&self, owner: Class, name: Sym) {
        if let Some(value) = self.core_constant_of(owner, name) {
            self.state::<ReplacedConstants>().0.borrow_mut().insert((owner.index, name), value);
        }
    }

    /// The value that the core library gave a constant of `owner`.
    pub fn core_constant_of(&self, owner: Class, name: Sym) -> Option<Value> {
        if !self.is_core(owner) {
            return None;
        }
        let replaced = self.state::<ReplacedConstants>().0.borrow().get(&(owner.index, name)).copied();
        let is_original = |it: &Constant| it.location.is_none() && it.value != Value::UNSET && !it.is_deprecated;
        replaced.or_else(|| self.constants_of(owner).get(&name).filter(is_original).map(|it| it.value))
    }

    /// The core's constant that a builtin means by `name`. A built-in library's own constants come first.
    pub fn sealed_constant(&self, scope: Gc<Scope>, name: Sym) -> Option<Value> {
        let is_library = !self.is_core(scope.class);
        for owner in scope.nesting().chain(scope.class.ancestors.iter()).chain([self.core(Core::Object)]) {
            if let Some(value) = self.core_constant_of(owner, name) {
                return Some(value);
            }
            if is_library && self.constants_of(owner).contains_key(&name) {
                return None;
            }
        }
        None
    }
}
