//! Running files: the main program, `require` and `autoload`.
//!
//! A name is looked for on the load path, and then among the built-in libraries and the user's installed ones. Which of
//! those two wins is for the [`library::Finder`] to say.

mod autoload;
mod exclusion;
mod features;
pub mod library;
mod load_path;
pub mod native;
mod paths;
mod program;
mod require;
mod search;

pub use autoload::offer_did_you_mean;
use lazuli_interp::Cx;
pub use native::is_loadable;
pub use program::Program;
pub use require::add_load_path;

pub(crate) fn define(cx: &mut Cx) {
    cx.define_builtins(autoload::Autoloads::METHODS);
    cx.define_builtins(autoload::LexicalAutoloads::METHODS);
    cx.define_builtins(exclusion::Exclusion::METHODS);
    cx.define_builtins(require::Loading::METHODS);
    autoload::define(cx);
    require::define(cx);
    program::define(cx);
}
