//! Ruby's object model: classes, methods, constants and the names that find them.

pub mod class;
pub mod constant;
pub mod core;
pub mod global;
mod instances;
pub mod library;
pub mod lookup;
pub mod members;
pub mod method;
mod mixin;
pub mod refining;
pub(crate) mod registry;
pub mod shape;
pub mod symbol;
