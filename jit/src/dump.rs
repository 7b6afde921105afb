//! What `--jit-dump` and `--jit-perf` write. The IR's text has no address in it, so it is the same in every run.

use std::fmt::Write as _;
use std::io::Write as _;
use std::os::unix::fs::OpenOptionsExt;

use lazuli_interp::backtrace::Location;
use lazuli_interp::code::CodeData;
use lazuli_interp::heap::{ClassKey, Header};
use lazuli_interp::model::class::ClassData;
use lazuli_interp::model::method::MethodEntry;
use lazuli_interp::{Class, Code, Core, Cx, Gc, Value};
use rustc_hash::FxHashMap;

use crate::Dump;
use crate::build::Built;
use crate::config::is_in_method;
use crate::ir::{Arithmetic, End, Id, Op, Rep, Width};
use crate::passes;
use crate::unit::Unit;

/// Where the system maps memory. Hardly any other constant is in here.
const ADDRESSES: std::ops::Range<u64> = 1 << 44..1 << 48;

fn is_chosen(cx: &Cx, dump: &Dump, code: Code) -> bool {
    dump.method.as_ref().is_none_or(|name| is_in_method(cx, code, name))
}

fn heading(cx: &Cx, code: Code, pc: u32) -> String {
    let place = Location::at(code, pc);
    format!("{} at {}:{}", place.label(cx), place.path(), place.line())
}

pub fn title(cx: &Cx, unit: Gc<Unit>) -> String {
    let (code, head) = (unit.target.code, unit.target.entry);
    let variant = match head {
        Some(head) => head.last_block.map_or(", from its loop".into(), |block| {
            format!(", from its loop, with the {}", Location::at(block, 0).label(cx))
        }),
        None if unit.borrows_from.is_some() => ", with borrowed arguments".into(),
        None => String::new(),
    };
    heading(cx, code, head.map_or(u32::MAX, |head| head.pc)) + &variant
}

fn show(cx: &Cx, what: &str, unit: Gc<Unit>, text: &str) {
    _ = writeln!(std::io::stderr(), "== {what} of {}\n{text}", title(cx, unit));
}

/// Whether the chosen method is in this compilation, inlined or not.
pub fn concerns(cx: &Cx, dump: &Dump, unit: Gc<Unit>, built: &Built) -> bool {
    let mut bodies = built.inlined.iter().copied().chain([unit.target.code]);
    (dump.bytecode || dump.ir || dump.clif) && bodies.any(|code| is_chosen(cx, dump, code))
}

pub fn print(cx: &Cx, dump: &Dump, unit: Gc<Unit>, built: &mut Built) {
    let inlined = built.inlined.iter().copied().filter(|&code| code != unit.target.code && dump.method.is_some());
    for code in inlined.chain([unit.target.code]).filter(|&code| dump.bytecode && is_chosen(cx, dump, code)) {
        _ = writeln!(std::io::stderr(), "== bytecode of {}\n{}", heading(cx, code, u32::MAX), code.body.disassemble());
    }
    if dump.ir {
        passes::tidy(&mut built.graph);
        show(cx, "IR", unit, &Printer::new(cx, built).text());
    }
}

pub fn print_clif(cx: &Cx, unit: Gc<Unit>, listing: &str) {
    show(cx, "CLIF", unit, listing);
}

/// `perf` looks for exactly this file. Others may write to its folder, so a link there is not followed.
pub fn add_to_perf_map(title: &str, address: usize, len: usize) {
    let (path, mut options) = (format!("/tmp/perf-{}.map", std::process::id()), std::fs::File::options());
    let file = options.create(true).append(true).mode(0o600).custom_flags(libc::O_NOFOLLOW).open(&path);
    let line = format!("{address:x} {len:x} {title}\n");
    if let Err(failure) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
        _ = writeln!(std::io::stderr(), "vm: cannot write {path}: {failure}");
    }
}

struct Printer<'a> {
    cx: &'a Cx,
    built: &'a Built,
    /// Values and blocks are numbered in the order of the text.
    values: FxHashMap<Id, usize>,
    blocks: FxHashMap<usize, usize>,
}

impl<'a> Printer<'a> {
    fn new(cx: &'a Cx, built: &'a Built) -> Printer<'a> {
        let graph = &built.graph;
        let reached = || (0..).zip(&graph.blocks).filter(|(_, block)| !matches!(block.end, End::Unreachable));
        let made = reached().flat_map(|(_, block)| block.parameters.iter().chain(&block.body));
        let values = made.copied().filter(|&id| graph[id].rep != Rep::None).zip(0..).collect();
        Printer { cx, built, values, blocks: reached().map(|(index, _)| index).zip(0..).collect() }
    }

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
        let node = &self.built.graph[id];
        let referenced = |bits| self.built.tables.referenced.iter().find(|it| it.is_cell() && it.bits() == bits);
        match (node.op, node.rep) {
            (Op::Constant(bits), Rep::Float) => format!("{:?}", f64::from_bits(bits)),
            (Op::Constant(bits), Rep::Bool) => (bits != 0).to_string(),
            // SAFETY: a tagged constant is a value that the unit refers to.
            (Op::Constant(bits), Rep::Tagged) => self.value(unsafe { Value::from_bits(bits) }),
            (Op::Constant(bits), _) if let Some(name) = self.built.functions.get(&bits) => name.clone(),
            (Op::Constant(bits), _) if let Some(&cell) = referenced(bits) => self.value(cell),
            (Op::Constant(bits), _) if ADDRESSES.contains(&bits) => "address".into(),
            (Op::Constant(bits), _) => format!("{bits:#x}"),
            (Op::Argument(index), _) => ["cx", "self", "values", "count", "block", "callee"][usize::from(index)].into(),
            (Op::Area(offset), _) => format!("area+{offset}"),
            (Op::Outgoing, _) => "outgoing".into(),
            _ => self.values.get(&id).map_or("?".into(), |number| format!("v{number}")),
        }
    }

    fn list(&self, ids: &[Id]) -> String {
        ids.iter().map(|&id| self.name(id)).collect::<Vec<_>>().join(", ")
    }

    /// Class and shape numbers depend on what was loaded before, so they are shown by what they mean.
    fn arguments(&self, id: Id) -> String {
        let graph = &self.built.graph;
        let class = |bits: u64| {
            let class = ClassKey::from_bits(bits as u32).map(|key| self.cx.class_at(key.class_index()));
            class.map_or(String::new(), |class| self.class(class))
        };
        let ops: Vec<_> = graph[id].arguments.iter().map(|&it| graph[it].op).collect();
        let first = graph[id].arguments.first().map_or(String::new(), |&it| self.name(it));
        match (graph[id].op, &ops[..]) {
            (Op::Allocate(_), &[Op::Constant(header)]) => class(header >> 32),
            (Op::Compare(_), &[Op::Load(Width::Half, Header::KEY_OFFSET), Op::Constant(key)]) => {
                format!("{first}, class {}", class(key))
            }
            (Op::Compare(_), &[Op::Binary(Arithmetic::ShiftRight), Op::Constant(_)])
                if graph[graph[graph[id].arguments[0]].arguments[0]].op == Op::Load(Width::Half, 0) =>
            {
                format!("{first}, shape")
            }
            _ => self.list(&graph[id].arguments),
        }
    }

    fn exit(&self, number: u32) -> String {
        let (tables, exit) = (&self.built.tables, &self.built.tables.exits[number as usize]);
        let (line, saved) = (exit.place.0.body.line_at(exit.place.1), self.list(self.built.graph.snapshot_of(number)));
        let objects = match tables.snapshots[exit.snapshot as usize].objects.len() {
            0 => String::new(),
            count => format!(" making {count}"),
        };
        format!("exit {:?} at line {line} [{saved}]{objects}", exit.reason)
    }

    fn text(&self) -> String {
        let (graph, mut out) = (&self.built.graph, String::new());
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
                let op = match node.op {
                    Op::Count(_) => "Count".into(),
                    Op::Poll(_) => "Poll".into(),
                    op => format!("{op:?}"),
                };
                let exit = node.exit.map_or(String::new(), |exit| format!(" else {}", self.exit(exit)));
                _ = writeln!(out, "  {}{exit}", format!("{result}{op} {}", self.arguments(id)).trim_end());
            }
            let target = |block: &crate::ir::BlockId| self.blocks[&(block.0 as usize)];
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
