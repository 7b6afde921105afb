//! The object model as Ruby code sees it: objects, modules, procs, methods, exceptions and evaluation.

mod basic;
mod binding;
pub mod callable;
mod chilled;
mod constants;
mod control;
mod copy;
mod definition;
mod eval;
mod exception;
mod globals;
mod kernel;
pub mod location;
pub mod method;
mod module;
pub mod names;
mod procs;
mod refinement;
mod reflection;
pub mod report;
mod singletons;
mod variables;
mod warning;
pub mod weak;

pub use basic::{object_id, object_with_id};
pub use binding::run_main;
pub use chilled::warn_if_chilled;
pub use constants::owner_of_constant;
pub use control::{exception_to_raise, forget_stacks};
use lazuli_interp::Cx;
use lazuli_interp::builtin::Builtin;
use lazuli_interp::model::class::ClassData;
pub use method::method_to_proc;
pub use warning::warns_of_deprecation;

const METHODS: &[&[Builtin]] = &[
    basic::BasicObjects::METHODS,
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
    binding::define(cx);
    control::define(cx);
    method::define(cx);
    module::define(cx);
    singletons::define(cx);
    warning::define(cx);
    weak::define(cx);
}
