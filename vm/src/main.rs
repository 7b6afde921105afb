//! The `vm` command.

fn main() {
    lazuli::command::main()
}
