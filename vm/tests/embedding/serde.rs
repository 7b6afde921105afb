//! Conversions through serde.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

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

#[derive(Deserialize, PartialEq, Debug)]
struct Order {
    tags: BTreeSet<String>,
    at: SystemTime,
    shown: [String; 2],
    price: String,
    roughly: f64,
    size: Size,
}

#[derive(Deserialize, PartialEq, Debug)]
struct Size {
    width: u8,
}

#[test]
fn records_sets_times_and_decimals_are_data() -> Result<()> {
    let source = "require 'bigdecimal'
        class Time; def xmlschema(*) = 'replaced'; end
        at, price = Time.at(86_400, 5, :nsec, in: '+09:00'), BigDecimal('12345678901234567890.01')
        Data.define(:tags, :at, :shown, :price, :roughly, :size).new(Set[:b, 'a'], at, [at, at.floor.utc], price, BigDecimal('0.5'), Struct.new(:width).new(3))";
    let expected = Order {
        tags: ["a".into(), "b".into()].into(),
        at: SystemTime::UNIX_EPOCH + Duration::new(86_400, 5),
        shown: ["1970-01-02T09:00:00.000000005+09:00".into(), "1970-01-02T00:00:00Z".into()],
        price: "12345678901234567890.01".into(),
        roughly: 0.5,
        size: Size { width: 3 },
    };
    assert_eq!(Vm::builder().gc_stress(1000).build()?.eval::<Serde<Order>>(source)?.0, expected);
    Ok(())
}

#[test]
fn an_error_names_its_place() -> Result<()> {
    let vm = Vm::new()?;
    let message = |source| vm.eval::<Serde<BTreeMap<String, Drawing>>>(source).unwrap_err().message().to_string();
    let cases = [
        (
            "{one: {shapes: [:Dot, {Frame: {width: 300}}]}}",
            "one.shapes[1].Frame.width: invalid value: integer `300`, expected u8",
        ),
        (
            "{'a b' => {layers: {7 => [true, Object.new]}}}",
            "[\"a b\"].layers.7[1]: wrong argument type Object (expected plain data)",
        ),
        ("{one: {layers: {7 => [true, 'x', 1]}}}", "one.layers.7: too many elements, by 1"),
        ("{one: {layers: {}}}", "one: missing field `shapes`"),
    ];
    for (source, expected) in cases {
        assert_eq!(message(source), expected);
    }

    #[derive(Serialize)]
    struct Log {
        times: Vec<SystemTime>,
    }
    let times = vec![SystemTime::UNIX_EPOCH, SystemTime::UNIX_EPOCH - Duration::from_secs(1)];
    assert!(vm.convert::<()>(Serde(Log { times })).unwrap_err().message().starts_with("times[1]: "));
    Ok(())
}
