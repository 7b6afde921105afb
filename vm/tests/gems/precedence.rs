//! Which copy of a library is loaded.

use crate::Installation;

#[test]
fn a_copy_that_is_no_older_wins() {
    let ruby = Installation::new("newer");
    assert_eq!(ruby.output(&[], "require 'tsort'; p require('tsort')"), "default tsort\nfalse\n");
    assert_eq!(ruby.output(&[], "require 'shellwords'; p 'a b'.shellsplit"), "[\"a\", \"b\"]\n");
    ruby.install("shellwords", "0.10.0", "");
    assert_eq!(ruby.output(&[], "require 'shellwords'"), "shellwords 0.10.0\n");
    assert_eq!(ruby.output(&["--prefer-builtin"], "require 'shellwords'; require 'tsort'"), "");
}

#[test]
fn a_named_copy_wins() {
    let ruby = Installation::new("named");
    ruby.install("logger", "1.0.0", "");
    ruby.install("old", "1.0", "s.add_runtime_dependency(%q<logger>.freeze, [\"< 1.2\".freeze])");
    ruby.write("Gemfile", "gem 'logger'; gem 'shellwords'");
    ruby.write("Gemfile.lock", "GEM\n  specs:\n    logger (1.0.0)\n    shellwords (0.1.0)\n");
    for flags in [&[][..], &["--prefer-builtin"]] {
        assert_eq!(ruby.output(flags, "require 'logger'"), "");
        assert_eq!(ruby.output(flags, "gem 'logger', '1.0.0'; require 'logger'"), "logger 1.0.0\n");
        assert_eq!(ruby.output(flags, "require 'old'; require 'logger'"), "old 1.0\nlogger 1.0.0\n");
        let locked = ruby.output(flags, "require 'bundler/setup'; require 'logger'; require 'shellwords'");
        assert_eq!(locked, "logger 1.0.0\ndefault shellwords\n");
    }
}

#[test]
fn timeout_stays_built_in_unless_another_version_is_named() {
    let ruby = Installation::new("preferred");
    ruby.install("timeout", "0.6.0", "");
    assert_eq!(ruby.output(&[], "require 'timeout'"), "");
    assert_eq!(ruby.output(&[], "gem 'timeout'; require 'timeout'"), "");
    assert_eq!(ruby.output(&[], "gem 'timeout', '0.6.0'; require 'timeout'"), "");
    assert_eq!(ruby.output(&[], "gem 'timeout', '9.0.0'; require 'timeout'"), "default timeout\n");
}

#[test]
fn a_library_with_a_native_half_stays_built_in() {
    let ruby = Installation::new("native");
    ruby.install("json", "9.0.0", "");
    assert_eq!(ruby.output(&[], "gem 'json', '9.0.0'; require 'json'; p JSON.parse('[1]')"), "[1]\n");
}

#[test]
fn the_load_path_does_not_hide_a_library_with_a_native_half() {
    let ruby = Installation::new("deferred");
    ruby.install("json", "9.0.0", "");
    ruby.write("lib/ruby/gems/4.0.0/gems/json-9.0.0/lib/json/novel.rb", "puts 'novel'");
    ruby.write("lib/ruby/4.0.0/date.rb", "puts 'default date'");
    ruby.write("own/zlib.rb", "puts 'own zlib'");
    let flags = ["-Ilib/ruby/gems/4.0.0/gems/json-9.0.0/lib", "-Ilib/ruby/4.0.0", "-Iown"];
    assert_eq!(ruby.output(&flags, "%w[json date zlib json/novel].each { require it }"), "own zlib\nnovel\n");
    assert_eq!(ruby.output(&flags, "require 'etc'; require $:[0] + '/json.rb'; p JSON.parse('1')"), "1\n");
}

#[test]
fn rubygems_is_loaded_only_for_what_needs_it() {
    let ruby = Installation::new("on_demand");
    ruby.install("leaf", "1.0", "");
    ruby.write("lib/ruby/4.0.0/rubygems.rb", "puts 'RubyGems'; exit");
    ruby.write("lib/ruby/4.0.0/bundler.rb", "");
    ruby.write("own/bundler/setup.rb", "puts 'own'");
    let plain = "require 'rubygems'; gem 'leaf'; require 'leaf'; Gem.path; Gem.find_files('*'); require 'bundler/setup'
                 begin; require 'absent'; rescue LoadError; end";
    assert_eq!(ruby.output(&["-Iown"], plain), "leaf 1.0\nown\n");
    let more =
        ["Gem::Specification", "Gem::Installer", "Gem.loaded_specs", "require 'rubygems/package'", "gem 'bundler'"];
    for program in more.into_iter().chain(["require 'bundler/setup'"]) {
        assert_eq!(ruby.output(&[], program), "RubyGems\n", "{program}");
    }
}

#[test]
fn a_file_that_is_added_to_a_gem_in_use_is_found() {
    let ruby = Installation::new("added");
    ruby.install("leaf", "1.0", "");
    let program = "require 'leaf'; require 'json'; File.write($:[0] + '/late.rb', 'puts 1'); require 'late'";
    assert_eq!(ruby.output(&[], program), "leaf 1.0\n1\n");
}

#[test]
fn a_file_that_needs_ruby_vm_is_not_loadable() {
    let ruby = Installation::new("ruby_vm");
    ruby.write("needy.rb", "module Needy; RubyVM::InstructionSequence; end");
    ruby.write("wrong.rb", "Absent");
    let program = "%w[./needy ./wrong].each { begin; require it; rescue LoadError, NameError; p $!.class; end }";
    assert_eq!(ruby.output(&[], program), "LoadError\nNameError\n");
    let asks = "p RubyVM::AbstractSyntaxTree.respond_to?(:name), RubyVM.respond_to?(:name);";
    let program = format!("{asks} module RubyVM; end; {asks} RubyVM::AbstractSyntaxTree = Array; {asks}");
    assert_eq!(ruby.output(&[], &program), "false\nfalse\nfalse\ntrue\ntrue\ntrue\n");
}

#[test]
fn try_activate_is_true_when_it_adds_to_the_load_path() {
    let ruby = Installation::new("try_activate");
    ruby.install("leaf", "1.0", "");
    let program = "p %w[leaf.rb leaf absent].map { Gem.try_activate(it) }, $LOAD_PATH.size";
    assert_eq!(ruby.output(&[], program), "[true, false, false]\n1\n");
}

#[test]
fn the_defaults_load_in_a_sandbox() -> lazuli::Result<()> {
    let names = "benchmark csv fileutils find ipaddr logger net/http open3 optparse prettyprint shellwords tempfile tsort uri weakref";
    for name in names.split(' ') {
        assert!(lazuli::Vm::builder().build()?.call_function::<bool>("require", name)?, "{name}");
    }
    Ok(())
}

#[test]
fn did_you_mean_is_defined_only_where_it_is_found() {
    let ruby = Installation::new("suggestions");
    assert_eq!(ruby.output(&[], "p defined?(DidYouMean)"), "nil\n");
    ruby.write("lib/ruby/4.0.0/did_you_mean.rb", "module DidYouMean; FOUND = true; end");
    ruby.write("lib/ruby/4.0.0/did_you_mean/version.rb", "");
    assert_eq!(ruby.output(&[], "p DidYouMean::FOUND"), "true\n");
    assert_eq!(ruby.output(&["--disable=did_you_mean"], "p defined?(DidYouMean)"), "nil\n");
}
