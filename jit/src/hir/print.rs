//! The IR as text. It has no address and no number of a class or a shape in it, so it is the same in every run.

use std::fmt::Write as _;

use lazuli_interp::abi::{Class, ClassData, ClassKey, CodeData, Core, Cx, Location, MethodEntry, Value};
use rustc_hash::FxHashMap;

use super::{BlockId, End, Field, Graph, Id, Op, Rep, Target, types};

/// Where the system maps memory. Hardly any other constant is in here.
const ADDRESSES: std::ops::Range<u64> = 1 << 44..1 << 48;

struct Printer<'a> {
    cx: &'a Cx,
    graph: &'a Graph,
    referenced: &'a [Value],
    /// Values and blocks are numbered in the order of the text.
    values: FxHashMap<Id, usize>,
    blocks: FxHashMap<usize, usize>,
}

pub fn text(cx: &Cx, graph: &Graph, referenced: &[Value]) -> String {
    let reached = || (0..).zip(&graph.blocks).filter(|(_, block)| !matches!(block.end, End::Unreachable));
    let made = reached().flat_map(|(_, block)| block.parameters.iter().chain(&block.body));
    let values = made.copied().filter(|&id| graph[id].rep != Rep::None).zip(0..).collect();
    Printer { cx, graph, referenced, values, blocks: reached().map(|(index, _)| index).zip(0..).collect() }.text()
}
impl Printer<'_> {
    fn class(&self, class: Class) -> String {
        match class.attached().downcast::<ClassData>() {
            _ if !class.is_singleton() => class.name().as_ref().map_or("anonymous".into(), ToString::to_string),
            Some(owner) => format!("singleton of {}", self.class(owner)),
            None => format!("singleton of some {}", self.class(class.real())),
        }
    }

    fn value(&self, value: Value) -> String {
        let cx = self.cx;
        match (value.as_symbol(), value.downcast::<ClassData>(), value.downcast::<CodeData>()) {
            (Some(name), ..) => format!(":{}", cx.text(name)),
            (_, Some(class), _) => self.class(class),
            (_, _, Some(code)) => format!("<code of {}>", Location::at(code, 0).label(cx)),
            _ if let Some(method) = value.downcast::<MethodEntry>() => format!("<{}>", Location::of(method).label(cx)),
            _ if value == Value::THROWN => "thrown".into(),
            _ if !value.is_cell() => format!("{value:?}"),
            _ if value.class_key().class_index() == Core::BasicObject as u32 => "<cell>".into(),
            _ => format!("<{}>", cx.type_name(value)),
        }
    }

    fn name(&self, id: Id) -> String {
        let node = &self.graph[id];
        let referenced = |bits| self.referenced.iter().find(|it| it.is_cell() && it.bits() == bits);
        match (node.op, node.rep) {
            (Op::Constant(bits), Rep::Float) => format!("{:?}", f64::from_bits(bits)),
            (Op::Constant(bits), Rep::Bool) => (bits != 0).to_string(),
            // SAFETY: a tagged constant is a value that the unit refers to.
            (Op::Constant(bits), Rep::Tagged) => self.value(unsafe { Value::from_bits(bits) }),
            (Op::Constant(bits), _) if let Some(&cell) = referenced(bits) => self.value(cell),
            (Op::Constant(bits), _) if ADDRESSES.contains(&bits) => "address".into(),
            (Op::Constant(bits), _) => format!("{bits:#x}"),
            (Op::Argument(index), _) => ["cx", "self", "first", "rest", "block", "callee"][usize::from(index)].into(),
            (Op::Area(offset), _) => format!("area+{offset}"),
            (Op::Outgoing, _) => "outgoing".into(),
            _ => self.values.get(&id).map_or("?".into(), |number| format!("v{number}")),
        }
    }

    fn list(&self, ids: &[Id]) -> String {
        ids.iter().map(|&id| self.name(id)).collect::<Vec<_>>().join(", ")
    }

    fn key(&self, key: ClassKey) -> String {
        self.class(self.cx.class_at(key.class_index()))
    }

    fn field(&self, field: Field) -> String {
        match field {
            Field::Ivar(name, _) => self.cx.text(name),
            _ => format!("{field:?}"),
        }
    }

    fn operation(&self, op: Op) -> String {
        match op {
            Op::IsKind(kinds) => {
                let names = (0..).zip(types::NAMES).filter(|(bit, _)| kinds >> bit & 1 == 1).map(|(_, name)| name);
                format!("IsKind({})", names.collect::<Vec<_>>().join(" or "))
            }
            Op::HasClass { key, .. } => format!("HasClass({})", self.key(key)),
            Op::Allocate { key, .. } => format!("Allocate({})", self.key(key)),
            Op::Get(field) => format!("Get({})", self.field(field)),
            Op::Set(field) => format!("Set({})", self.field(field)),
            Op::HasShape(_) => "HasShape".into(),
            Op::SetShape { .. } => "SetShape".into(),
            Op::Count(..) => "Count".into(),
            Op::Profile(_) => "Profile".into(),
            Op::Poll(_) => "Poll".into(),
            Op::Call(call) => match self.graph.calls[call as usize].target {
                Target::Runtime(function) | Target::Math(function) => format!("Call({})", function.name),
                Target::Builtin(method, _) => {
                    format!("CallBuiltin({})", Location::of(method.open(self.cx)).label(self.cx))
                }
                Target::Ruby => "CallRuby".into(),
                Target::Clone => "CallClone".into(),
                Target::Send { .. } => "Send".into(),
                Target::GetIvar(_) => "GetIvar".into(),
                Target::SetIvar(_) => "SetIvar".into(),
                Target::HashEntry(_) => "HashEntry".into(),
                Target::Lookup(_) => "Lookup".into(),
            },
            _ => format!("{op:?}"),
        }
    }

    fn exit(&self, number: u32) -> String {
        let exit = &self.graph.exits[number as usize];
        let (line, saved) = (exit.place.0.body().line_at(exit.place.1), self.list(self.graph.values_at(number)));
        let objects = match self.graph.frame_states[exit.frame_state as usize].objects.len() {
            0 => String::new(),
            count => format!(" making {count}"),
        };
        format!("exit {:?} at line {line} [{saved}]{objects}", exit.reason)
    }

    fn text(&self) -> String {
        let (graph, mut out) = (self.graph, String::new());
        for (index, block) in graph.blocks.iter().enumerate() {
            let Some(number) = self.blocks.get(&index) else { continue };
            _ = writeln!(
                out,
                "b{number}({}){}",
                self.list(&block.parameters),
                if block.is_cold { " cold" } else { "" }
            );
            for &id in &block.body {
                let node = &graph[id];
                let result =
                    if node.rep == Rep::None { String::new() } else { format!("{}: {:?} = ", self.name(id), node.rep) };
                let op = self.operation(node.op);
                let exit = node.exit.map_or(String::new(), |exit| format!(" else {}", self.exit(exit)));
                _ = writeln!(out, "  {}{exit}", format!("{result}{op} {}", self.list(&node.arguments)).trim_end());
            }
            let target = |block: &BlockId| self.blocks[&(block.0 as usize)];
            _ = match &block.end {
                End::Jump(to, values) => writeln!(out, "  jump b{}({})", target(to), self.list(values)),
                End::Branch(test, yes, no) => {
                    writeln!(out, "  branch {} b{} b{}", self.name(*test), target(yes), target(no))
                }
                End::Return(value) => writeln!(out, "  return {}", self.name(*value)),
                End::Exit(exit) => writeln!(out, "  {}", self.exit(*exit)),
                End::Unreachable => Ok(()),
            };
        }
        out
    }
}
