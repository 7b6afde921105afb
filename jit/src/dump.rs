//! What `--jit-dump` and `--jit-perf` write.

use std::io::Write as _;
use std::os::unix::fs::OpenOptionsExt;

use lazuli_interp::abi::{Code, Cx, Gc, Location};

use crate::config::is_in_method;
use crate::frontend::Built;
use crate::runtime::unit::Unit;
use crate::{Dump, hir};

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

/// Prints a unit and its clones if the chosen method is in it, inlined or not.
pub fn print(cx: &Cx, dump: &Dump, mut parts: Vec<Built>) -> Vec<Built> {
    let bodies = |part: &Built| {
        (part.inlined.iter().map(|code| code.open(cx)).collect::<Vec<_>>(), part.unit.open(cx).target.code)
    };
    let (inlined, root) = bodies(&parts[0]);
    if !inlined.into_iter().chain([root]).any(|code| is_chosen(cx, dump, code)) {
        return parts;
    }
    for part in &mut parts {
        let (mut inlined, root) = bodies(part);
        inlined.retain(|&code| code != root && dump.method.is_some());
        for code in inlined.into_iter().chain([root]).filter(|&code| dump.bytecode && is_chosen(cx, dump, code)) {
            _ = writeln!(
                std::io::stderr(),
                "== bytecode of {}\n{}",
                heading(cx, code, u32::MAX),
                code.body.disassemble()
            );
        }
        if dump.ir {
            show(cx, "IR", part.unit.open(cx), &hir::print::text(cx, &part.graph, &part.tables.referenced));
        }
        part.is_dumped = true;
    }
    parts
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
