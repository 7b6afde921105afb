//! The operations that share one instruction, since both tiers just call the same Rust function for them.

use crate::builtin::{Effects, FrameUse};
use crate::run::{HelperFn, definitions, literals, queries};

macro_rules! helpers {
    ($($(#[$doc:meta])+ $name:ident $effects:ident $frame_use:ident $function:path;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Helper { $($(#[$doc])+ $name,)* }

        impl Helper {
            pub const ALL: &[Helper] = &[$(Helper::$name),*];
            pub(crate) const FUNCTIONS: &[HelperFn] = &[$($function),*];

            pub fn effects(self) -> Effects {
                [$(Effects::$effects),*][self as usize]
            }

            pub fn frame_use(self) -> FrameUse {
                [$(FrameUse::$frame_use),*][self as usize]
            }
        }
    };
}

helpers! {
    /// A String of the parts, in the encoding of the first.
    Interpolate Any None literals::interpolate;
    /// Adds further parts to what `Interpolate` gave.
    StringAppend Any None literals::string_append;
    /// The Symbol for a String.
    Intern Any None literals::intern;
    /// A Hash of keys and values.
    NewHash Any None literals::new_hash;
    /// As `NewHash`, where the keys are distinct Symbols.
    NewRecord Pure None literals::new_record;
    /// Adds keys and values to a Hash.
    HashInsert Any None literals::hash_insert;
    /// `**other` into a Hash.
    HashMerge Any None literals::hash_merge;
    /// A lone `**value` in a call: a fresh Hash, or nil if it would be empty.
    Keywords Any None literals::keywords;
    /// `*value` as an Array, which may be the value itself.
    Splat Any None literals::splat;
    /// Adds values to an Array.
    ArrayAppend Leaf None literals::array_append;
    /// `*other` into an Array.
    ArrayConcat Any None literals::array_concat;
    /// From begin, end, and whether the end is excluded.
    NewRange Any None literals::new_range;
    /// The middle of an Array, given how many elements go before and after.
    Rest Pure None literals::rest;
    /// An element after the middle, given the same and its number.
    Post Pure None literals::post;
    /// A lambda of a child body.
    Lambda Any Locals literals::lambda;

    /// By name.
    GetGlobal Any None queries::get_global;
    /// By name, to a value.
    SetGlobal Any None queries::set_global;
    /// By name.
    GetClassVariable Any None queries::get_class_variable;
    /// By name, to a value.
    SetClassVariable Any None queries::set_class_variable;
    /// A flip-flop's state by its key; with a value, sets it.
    FlipFlop Any Scope queries::flip_flop;
    /// Makes what was caught `$!` if it is an exception, and gives the old `$!`. It refuses during a halt.
    EnterHandler Any None queries::enter_handler;
    /// Restores `$!`.
    LeaveHandler Leaf None queries::leave_handler;
    /// Whether an exception matches one of the classes in an Array.
    RescueMatches Any None queries::rescue_matches;
    /// Whether one of the patterns in an Array matches a value; with no value, whether one is truthy.
    CaseMatches Any None queries::case_matches;
    /// Whether `self` has an instance variable.
    HasIvar Pure None queries::has_ivar;
    /// Whether a global has been assigned.
    HasGlobal Pure None queries::has_global;
    /// Whether a class variable is there.
    HasClassVariable Any None queries::has_class_variable;
    /// Whether a constant is there, given its scope or unset.
    HasConstant Any None queries::has_constant;
    /// Whether a receiver, or unset for `self`, has a method that may be called from here.
    HasMethod Any None queries::has_method;
    /// Whether `yield` has a block.
    HasBlock Any Scope queries::has_block;
    /// Whether `super` has a method.
    HasSuper Any Scope queries::has_super;
    /// Adds one to a counter of `coverage`, by its number.
    Count Leaf None crate::coverage::count;

    /// From a scope or unset, a name and a value.
    SetConstant Any None definitions::set_constant;
    /// `def`, from a child body.
    Define Any Scope definitions::define;
    /// `def receiver.name`, from a child body and the receiver.
    DefineOn Any Scope definitions::define_on;
    /// Runs a child as a class's body, given a scope or unset, a name, and a superclass or unset.
    OpenClass Any None definitions::open_class;
    /// Runs a child as a module's body, given a scope or unset, and a name.
    OpenModule Any None definitions::open_module;
    /// Runs a child as the body of an object's singleton class.
    OpenSingleton Any None definitions::open_singleton;
    /// From the new name and the old.
    Alias Any Scope definitions::alias;
    /// From the new name and the old.
    AliasGlobal Any None definitions::alias_global;
    /// By name.
    Undefine Any Scope definitions::undefine;
}
