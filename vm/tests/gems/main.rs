//! Finding gems and libraries, with an installation of Ruby that is made here, and installing them with a real one.

mod archive;
mod extensions;
mod lockfile;
mod precedence;
mod rubygems;
#[allow(dead_code)]
#[path = "../support/mod.rs"]
mod support;

use std::path::PathBuf;

use support::{run, vm};

struct Installation(PathBuf);

impl Installation {
    /// A Ruby with three default gems. Each file of a gem prints where it is from.
    fn new(name: &str) -> Installation {
        let made = Installation(PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("gems").join(name));
        _ = std::fs::remove_dir_all(&made.0);
        made.write("bin/ruby", "");
        for (gem, version) in [("tsort", "0.2.0"), ("shellwords", "0.1.0"), ("timeout", "9.0.0")] {
            made.write(&format!("lib/ruby/gems/4.0.0/specifications/default/{gem}-{version}.gemspec"), "");
            made.write(&format!("lib/ruby/4.0.0/{gem}.rb"), &format!("puts 'default {gem}'"));
        }
        made
    }

    fn write(&self, path: &str, text: &str) {
        std::fs::create_dir_all(self.0.join(path).parent().unwrap()).unwrap();
        std::fs::write(self.0.join(path), text).unwrap();
    }

    fn install(&self, gem: &str, version: &str, gemspec: &str) {
        self.write(&format!("lib/ruby/gems/4.0.0/specifications/{gem}-{version}.gemspec"), gemspec);
        self.write(
            &format!("lib/ruby/gems/4.0.0/gems/{gem}-{version}/lib/{gem}.rb"),
            &format!("puts '{gem} {version}'"),
        );
    }

    /// What the program prints. A built-in library prints nothing.
    #[track_caller]
    fn output(&self, flags: &[&str], program: &str) -> String {
        let mut command = vm(&[flags, &["-e", program]].concat());
        command.env_clear().env("PATH", self.0.join("bin")).env("HOME", &self.0).current_dir(&self.0);
        let ran = run(&mut command, b"");
        assert!(ran.status.success(), "{}", ran.stderr);
        String::from_utf8_lossy(&ran.stdout).into()
    }
}
