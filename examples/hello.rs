//! Rust calls Ruby, which calls Rust.

fn main() -> lazuli::Result<()> {
    let vm = lazuli::Vm::new()?;
    vm.define_function("shout", |_, text: String| Ok(text.to_uppercase()))?;
    vm.eval::<()>(r#"def greet(name) = "Hello, #{shout(name)}!""#)?;
    let greeting: String = vm.call_function("greet", "world")?;
    println!("{greeting}");
    Ok(())
}
