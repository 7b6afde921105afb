//! Gems with an extension, in a folder that CRuby shares. A Ruby file stands for what a build has made.

use crate::Installation;
use crate::support::{run, vm};

const HOME: &str = "lib/ruby/gems/4.0.0";
const GEMSPEC: &str = "s.extensions = [\"ext/extconf.rb\".freeze]";

fn build(ruby: &Installation, api_version: &str, full_name: &str, file: &str) {
    let folder = format!("{HOME}/extensions/{}-linux/{api_version}/{full_name}", std::env::consts::ARCH);
    ruby.write(&format!("{folder}/gem.build_complete"), "");
    ruby.write(&format!("{folder}/{file}"), &format!("puts 'built {full_name}'"));
}

fn failure(ruby: &Installation, feature: &str) -> String {
    ruby.output(
        &[],
        &format!("begin; require '{feature}'; rescue LoadError => e; puts e.message[/\\((.*)\\)/, 1]; end"),
    )
}

#[test]
fn the_folder_of_an_extension_is_on_the_load_path() {
    let ruby = Installation::new("extension_folder");
    assert_eq!(ruby.output(&[], "puts Gem.extension_api_version"), "4.0.0-lazuli\n");
    ruby.install("leaf", "1.0", GEMSPEC);
    build(&ruby, "4.0.0-lazuli", "leaf-1.0", "leaf/core.rb");
    assert_eq!(ruby.output(&[], "require 'leaf'; require 'leaf/core'"), "leaf 1.0\nbuilt leaf-1.0\n");
    ruby.write(&format!("{HOME}/gems/leaf-1.0/lib/leaf.rb"), "require_relative 'leaf/core'");
    assert_eq!(ruby.output(&[], "require 'leaf'; p require('leaf/core')"), "built leaf-1.0\nfalse\n");
}

#[test]
fn a_version_that_is_built_wins_over_newer_ones() {
    let ruby = Installation::new("built_version");
    for version in ["1.0", "2.0", &format!("3.0-{}-linux", std::env::consts::ARCH), "4.0-java"] {
        ruby.install("leaf", version, if version.contains('-') { "" } else { GEMSPEC });
    }
    assert_eq!(ruby.output(&[], "require 'leaf'"), "leaf 2.0\n");
    build(&ruby, "4.0.0-lazuli", "leaf-1.0", "core.rb");
    assert_eq!(ruby.output(&[], "require 'leaf'"), "leaf 1.0\n");
    assert_eq!(ruby.output(&[], "gem 'leaf'; require 'leaf'"), "leaf 1.0\n");
}

#[test]
fn an_extension_for_cruby_is_passed_over() {
    let ruby = Installation::new("for_cruby");
    ruby.install("leaf", "1.0", GEMSPEC);
    build(&ruby, "4.0.0", "leaf-1.0", "core.so");
    let advice =
        "the C extension of the gem leaf-1.0 is not built for Lazuli: run `vm gem pristine leaf --version 1.0`\n";
    assert_eq!(failure(&ruby, "core"), advice);
    assert_eq!(failure(&ruby, "core.so"), advice);

    let precompiled = format!("1.0-{}-linux", std::env::consts::ARCH);
    ruby.install("twig", &precompiled, "");
    ruby.write(&format!("{HOME}/gems/twig-{precompiled}/lib/twig.rb"), "require_relative '4.0/twig'");
    ruby.write(&format!("{HOME}/gems/twig-{precompiled}/lib/4.0/twig.so"), "");
    assert!(failure(&ruby, "twig").ends_with("run `vm gem install twig --version 1.0`\n"));
}

#[test]
fn lazulis_build_stands_for_the_one_in_a_gems_lib() {
    let ruby = Installation::new("real_build");
    let build = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/extensions/sample/build");
    let folder = format!("{HOME}/extensions/{}-linux/4.0.0-lazuli/leaf-1.0", std::env::consts::ARCH);
    ruby.write(&format!("{folder}/gem.build_complete"), "");
    let script = format!("build_extension('calls', '{folder}')");
    assert!(run(vm(&["-r", build, "-e", &script]).current_dir(&ruby.0), b"").status.success());
    ruby.write(&format!("{HOME}/gems/leaf-1.0/lib/calls.so"), "for CRuby");
    for (gemspec, line) in
        [(GEMSPEC, "require 'calls'"), (GEMSPEC, "require_relative 'calls'"), ("", "require 'calls.so'")]
    {
        ruby.install("leaf", "1.0", gemspec);
        ruby.write(&format!("{HOME}/gems/leaf-1.0/lib/leaf.rb"), line);
        assert_eq!(ruby.output(&[], "require 'leaf'; p require('calls'), Calls.add(1, 2)"), "false\n3\n", "{line}");
        assert_eq!(ruby.output(&[], "require 'calls'; p Calls.add(1, 2)"), "3\n");
    }
}
