//! The command inside a release archive, whose library it prefers to that of any other Ruby.

use std::process::Command;

use crate::Installation;

/// What the command of that name in `archive` prints, with `other` on `PATH`.
fn output(archive: &Installation, name: &str, other: &Installation, argument: &str) -> String {
    let mut command = Command::new(archive.0.join("bin").join(name));
    command.arg(argument).env_clear().env("PATH", other.0.join("bin")).current_dir(&archive.0);
    String::from_utf8(command.output().unwrap().stdout).unwrap()
}

#[test]
fn the_library_beside_the_command_is_its_own_only_if_it_is_that_ruby() {
    let (archive, other) = (Installation::new("archive"), Installation::new("other"));
    archive.write("lib/ruby/4.0.0/origin.rb", "print :archive");
    other.write("lib/ruby/4.0.0/origin.rb", "print :other");
    archive.write("run", "require 'origin'");
    std::fs::hard_link(env!("CARGO_BIN_EXE_vm"), archive.0.join("bin/vm")).unwrap();
    assert_eq!(output(&archive, "vm", &other, "./run"), "other");

    std::fs::remove_file(archive.0.join("bin/ruby")).unwrap();
    std::os::unix::fs::symlink("vm", archive.0.join("bin/ruby")).unwrap();
    assert_eq!(output(&archive, "vm", &other, "./run"), "archive");
    assert_eq!(output(&archive, "ruby", &other, "run"), "archive");
}
