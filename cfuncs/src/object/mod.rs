//! The object model as Ruby code sees it: objects, modules, procs, methods, exceptions and evaluation.

mod autoload;
mod basic;
mod binding;
mod callable;
mod constants;
mod control;
mod copy;
mod definition;
mod eval;
mod exception;
mod exclusion;
mod globals;
mod kernel;
mod load;
pub mod location;
mod method;
mod module;
mod names;
mod procs;
mod recursion;
mod refinement;
mod reflection;
pub mod report;
mod singletons;
mod trace;
mod variables;
mod warning;

pub use autoload::offer_did_you_mean;
pub use basic::{object_id, object_with_id};
pub use binding::run_main;
pub use control::{exception_to_raise, forget_stacks};
use lazuli_interp::builtin::Builtin;
use lazuli_interp::model::class::ClassData;
use lazuli_interp::model::library::Group;
use lazuli_interp::{Class, Cx};
pub use load::add_load_path;
pub use method::method_to_proc;
pub use recursion::guard_recursion;
pub use warning::warns_of_deprecation;

const METHODS: &[&[Builtin]] = &[
    autoload::Autoloads::METHODS,
    autoload::LexicalAutoloads::METHODS,
    basic::BasicObjects::METHODS,
    exclusion::Exclusion::METHODS,
    basic::Sending::METHODS,
    binding::Bindings::METHODS,
    binding::Capture::METHODS,
    constants::Constants::METHODS,
    control::Control::METHODS,
    copy::Copies::METHODS,
    copy::ModuleCopies::METHODS,
    definition::Definitions::METHODS,
    definition::SingletonDefinitions::METHODS,
    eval::ClassEval::METHODS,
    eval::Eval::METHODS,
    eval::InstanceEval::METHODS,
    exception::Exceptions::METHODS,
    globals::Globals::METHODS,
    kernel::Objects::METHODS,
    load::Loading::METHODS,
    location::Callers::METHODS,
    location::EachCaller::METHODS,
    location::Locations::METHODS,
    location::NameErrors::METHODS,
    method::Bound::METHODS,
    method::InstanceLookups::METHODS,
    method::Lookups::METHODS,
    method::Shared::METHODS,
    method::Unbound::METHODS,
    module::Classes::METHODS,
    module::Modules::METHODS,
    procs::Makers::METHODS,
    procs::Procs::METHODS,
    refinement::Importing::METHODS,
    refinement::Refining::METHODS,
    reflection::ModuleLists::METHODS,
    reflection::ObjectLists::METHODS,
    report::Limit::METHODS,
    report::Reports::METHODS,
    singletons::Booleans::METHODS,
    singletons::Falsy::METHODS,
    singletons::Nil::METHODS,
    singletons::True::METHODS,
    variables::ClassVariables::METHODS,
    variables::InstanceVariables::METHODS,
    warning::Warn::METHODS,
    warning::Warnings::METHODS,
];

pub fn define(cx: &mut Cx) {
    location::define(cx);
    METHODS.iter().for_each(|methods| cx.define_builtins(methods));
    autoload::define(cx);
    binding::define(cx);
    control::define(cx);
    load::define(cx);
    method::define(cx);
    module::define(cx);
    singletons::define(cx);
    trace::define(cx);
    warning::define(cx);
}

/// Defines a block of builtins in another class than the one that it names.
pub(crate) fn define_in(cx: &Cx, class: Class, builtins: &'static [Builtin]) {
    cx.define_group(class, Group::Rust(builtins));
}
