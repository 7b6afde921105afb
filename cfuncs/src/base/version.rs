//! What this Ruby calls itself.

/// The release of CRuby that is the specification.
pub const RUBY_VERSION: &str = "4.0.6";

/// What `--version` shows.
pub fn description() -> String {
    format!(
        "lazuli {} (ruby {RUBY_VERSION}) [{}-{}]",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::ARCH,
        std::env::consts::OS
    )
}
