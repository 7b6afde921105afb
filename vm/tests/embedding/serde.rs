//! Conversions through serde.

use std::collections::BTreeMap;

use lazuli::{ErrorKind, Keywords, Result, Serde, Vm};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
enum Shape {
    Dot,
    Circle(f64),
    Line(u64, i128),
    Frame { width: u8 },
}

#[derive(Serialize, Deserialize, Clone, PartialEq, Debug)]
struct Drawing {
    title: Option<String>,
    shapes: Vec<Shape>,
    layers: BTreeMap<i32, (bool, char)>,
}

#[derive(Deserialize, Debug)]
struct Tree(#[allow(dead_code)] Vec<Tree>);

#[test]
fn data_survives_the_round_trip() -> Result<()> {
    let vm = Vm::new()?;
    let shapes = vec![Shape::Dot, Shape::Circle(1.5), Shape::Line(u64::MAX, -1 << 70), Shape::Frame { width: 2 }];
    let drawing = Drawing { title: None, shapes, layers: [(1, (true, 'x'))].into() };
    assert_eq!(
        vm.call::<String>(Serde(&drawing), "inspect", ())?,
        "{title: nil, shapes: [:Dot, {Circle: 1.5}, {Line: [18446744073709551615, -1180591620717411303424]}, \
         {Frame: {width: 2}}], layers: {1 => [true, \"x\"]}}"
    );
    assert_eq!(vm.convert::<Serde<Drawing>>(Serde(&drawing))?.0, drawing);
    Ok(())
}

#[test]
fn keywords_fill_a_struct() -> Result<()> {
    let vm = Vm::new()?;
    vm.define_function("count", |_, Keywords(Serde(drawing)): Keywords<Serde<Drawing>>| Ok(drawing.shapes.len()))?;
    assert_eq!(vm.eval::<usize>("count(shapes: ['Dot', {'Circle' => 2}], layers: {}, other: Object.new)")?, 2);
    assert_eq!(vm.eval::<()>("count(layers: {})").unwrap_err().message(), "missing field `shapes`");
    Ok(())
}

#[test]
fn endless_data_is_refused() -> Result<()> {
    let vm = Vm::builder().memory_limit(8 << 20).build()?;
    assert_eq!(vm.eval::<Serde<Tree>>("a = []; a << a").unwrap_err().message(), "the data is nested too deeply");
    let doubling = "a = []; 60.times { a = [a, a] }; a";
    assert_eq!(vm.eval::<Serde<Tree>>(doubling).unwrap_err().kind(), ErrorKind::MemoryLimit);
    Ok(())
}
