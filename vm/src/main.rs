//! The `vm` command.

mod command;

fn main() {
    command::main()
}
