//! The real RubyGems and Bundler, on gems that are built here. With no Ruby on `PATH`, there is nothing to test.

use crate::Installation;
use crate::support::{Run, run, vm};

/// Its build makes a Ruby file, so that it needs no compiler.
const EXTCONF: &str = r#"
abort "told to fail" if ENV["FAIL"]
File.write("made.rb", "puts 'made by #{defined?(Lazuli) ? :Lazuli : :CRuby}'")
File.write("Makefile", "sitelibdir = #{RbConfig::CONFIG["sitelibdir"]}\nall:\nclean:\ninstall:\n\tcp made.rb $(sitelibdir)\n")
"#;

const GEMSPEC: &str = r#"
Gem::Specification.new("leaf", "1.0") do |spec|
  spec.summary = spec.author = "someone"
  spec.files = %w[lib/leaf.rb bin/leaf]
  spec.executable = "leaf"
  spec.extensions = ["ext/extconf.rb"]
end
"#;

struct Project(Installation);

impl Project {
    /// One in which the gem `leaf` is installed.
    fn new(name: &str) -> Option<Project> {
        let project = Project(Installation::new(name));
        if project.output(&["-e", "print Gem::Locator.bundler?"]) != "true" {
            return None;
        }
        project.0.write("leaf.gemspec", GEMSPEC);
        project.0.write("ext/extconf.rb", EXTCONF);
        project.0.write("lib/leaf.rb", "require_relative 'made'");
        project.0.write("bin/leaf", "require 'leaf'");
        project.0.write("Gemfile", "gem 'leaf'");
        project.output(&["gem", "build", "leaf.gemspec"]);
        project.output(&["gem", "install", "--local", "--no-document", "leaf-1.0.gem"]);
        Some(project)
    }

    fn run(&self, arguments: &[&str], variables: &[(&str, &str)]) -> Run {
        let (mut command, root) = (vm(arguments), &self.0.0);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default()).envs(variables.iter().copied());
        run(command.env("HOME", root).env("GEM_HOME", root.join("home")).current_dir(root), b"")
    }

    #[track_caller]
    fn output(&self, arguments: &[&str]) -> String {
        let ran = self.run(arguments, &[]);
        assert!(ran.status.success() && !ran.stderr.contains("gnoring"), "{}", ran.stderr);
        String::from_utf8_lossy(&ran.stdout).into()
    }

    fn extensions(&self, api_version: &str) -> std::path::PathBuf {
        self.0.0.join(format!("home/extensions/{}-linux/{api_version}", std::env::consts::ARCH))
    }
}

#[test]
fn rubygems_takes_over_when_it_is_needed() {
    let Some(project) = Project::new("handover") else { return };
    let program = "require 'leaf'; version = Gem::Version.new('1.0'); Gem::Platform.local
                   begin; gem 'absent'; rescue Gem::LoadError => e; p e.message[/.*among/], $\".grep(/specification/); end
                   p Gem.loaded_specs['leaf'].authors, Gem.loaded_specs['leaf'].version == version, $:.size";
    assert_eq!(
        project.output(&["-we", program]),
        "made by Lazuli\n\"Could not find 'absent' (>= 0) among\"\n[]\n[\"someone\"]\ntrue\n2\n"
    );
    assert_eq!(project.output(&["home/bin/leaf"]), "made by Lazuli\n");
    assert!(!project.0.0.join("home/gems/leaf-1.0/lib/made.rb").exists());
}

#[test]
fn installing_again_harms_nothing() {
    let Some(project) = Project::new("again") else { return };
    project.0.write("home/gems/leaf-1.0/lib/from_cruby.so", "");
    assert!(!project.run(&["gem", "pristine", "leaf"], &[("FAIL", "1")]).status.success());
    assert_eq!(project.output(&["-rleaf", "-e", ""]), "made by Lazuli\n");
    project.0.write("home/gems/leaf-1.0/lib/leaf.rb", "damaged");
    project.output(&["gem", "pristine", "leaf"]);
    assert_eq!(project.output(&["-rleaf", "-e", ""]), "made by Lazuli\n");
    assert!(project.0.0.join("home/gems/leaf-1.0/lib/from_cruby.so").exists());
}

#[test]
fn bundler_builds_what_cruby_has_installed() {
    let Some(project) = Project::new("bundler") else { return };
    std::fs::rename(project.extensions("4.0.0-lazuli"), project.extensions("4.0.0")).unwrap();
    project.output(&["bundle", "lock", "--local"]);
    assert_eq!(project.output(&["-rbundler/setup", "-rjson", "-e", "p JSON.parse('1')"]), "1\n");
    assert!(!project.run(&["bundle", "check"], &[]).status.success());
    project.output(&["bundle", "install", "--local"]);
    assert_eq!(project.output(&["bundle", "exec", "leaf"]), "made by Lazuli\n");
    assert_eq!(project.output(&["bundle", "exec", "sh", "-c", "ruby -rjson -e 'p Lazuli'"]), "Lazuli\n");
    project.output(&["bundle", "clean", "--force"]);
    assert!(project.extensions("4.0.0").join("leaf-1.0").exists());
}
