//! `bundler/setup` where there is no Bundler.

use crate::Installation;
use crate::support::{run, vm};

const LOCKFILE: &str = "GEM\n  specs:\n    branch (1.0)\n      leaf\n    leaf (1.0)\n    tool (1.0)\n";

fn project(name: &str) -> Installation {
    let ruby = Installation::new(name);
    for (gem, version) in [("branch", "1.0"), ("leaf", "1.0"), ("leaf", "2.0"), ("tool", "1.0")] {
        ruby.install(gem, version, "");
    }
    ruby.write("Gemfile", "gem 'branch'\ngem 'tool', group: :test");
    ruby.write("Gemfile.lock", LOCKFILE);
    ruby
}

fn failure(ruby: &Installation) -> String {
    ruby.output(&[], "begin; require 'bundler/setup'; rescue => e; puts \"#{e.class}: #{e.message}\"; end")
}

#[test]
fn only_the_groups_that_are_asked_for_are_used() {
    let ruby = project("groups");
    let tries = "require 'leaf'; begin; require 'tool'; rescue LoadError; puts 'no tool'; end";
    assert_eq!(ruby.output(&["-rbundler/setup"], tries), "leaf 1.0\ntool 1.0\n");
    assert_eq!(ruby.output(&["-rbundler"], &format!("Bundler.setup(:default); {tries}")), "leaf 1.0\nno tool\n");
    ruby.write(".bundle/config", "---\r\nBUNDLE_WITHOUT: \"development:test\"\r\n");
    ruby.write("Gemfile.lock", &LOCKFILE.replace("tool (1.0)", "tool (7.0)").replace('\n', "\r\n"));
    assert_eq!(ruby.output(&["-rbundler/setup"], tries), "leaf 1.0\nno tool\n");
}

#[test]
fn what_cannot_be_honoured_is_an_error() {
    for (file, text, complaint) in [
        ("Gemfile", "gem 'leaf', '> 1.0'", "does not have leaf (> 1.0), and updating it needs the real Bundler"),
        ("Gemfile", "gem 'other'", "does not have other (>= 0)"),
        ("Gemfile", "plugin 'extra'", "GemfileError: `plugin` in a Gemfile needs the real Bundler"),
        ("Gemfile", "gem 'leaf', odd: 1", "GemfileError: The option :odd of the gem leaf needs the real Bundler"),
        ("Gemfile", "ruby '2.7.0'", "but your Gemfile specified = 2.7.0"),
        ("Gemfile.lock", &LOCKFILE.replace("leaf (1.0)", "leaf (1.5)"), "GemNotFound: Could not find leaf-1.5"),
        ("Gemfile.lock", &format!("<<<<<<< ours\n{LOCKFILE}"), "LockfileError: `<<<<<<< ours` in"),
        (".bundle/config", "BUNDLE_ONLY: \"test\"", "The setting BUNDLE_ONLY needs the real Bundler"),
    ] {
        let ruby = project("refusals");
        ruby.write(file, text);
        assert!(failure(&ruby).contains(complaint), "{text}: {}", failure(&ruby));
    }
    let ruby = project("refusals");
    std::fs::remove_file(ruby.0.join("Gemfile.lock")).unwrap();
    assert!(failure(&ruby).contains("LockfileError: There is no "));
}

#[test]
fn the_commands_say_that_they_need_a_ruby() {
    for (command, owner) in [("gem", "RubyGems"), ("bundle", "Bundler")] {
        let ran = run(vm(&[command, "list"]).env_clear(), b"");
        assert_eq!(ran.status.code(), Some(1));
        assert!(ran.stderr.contains(&format!("runs the {owner} of the Ruby on PATH")), "{}", ran.stderr);
    }
}
