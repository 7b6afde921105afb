//! Opens extensions, and before the first of them the library that exports the API.

use std::cell::Cell;
use std::error::Error;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};

use elf::ElfStream;
use elf::endian::AnyEndian;
use lazuli_interp::abi::Entry;
use lazuli_interp::builtin::{Builtin, Effects, FrameUse, Placement, Returns};
use lazuli_interp::heap::NATIVE_DATA_OFFSET;
use lazuli_interp::model::method::MethodEntry;
use lazuli_interp::{Extension, Trace, Visibility};
use lazuli_linux::descriptors;
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use crate::prelude::*;
use crate::{call, kit, shims, wrapped};

/// The arities that a method can have.
pub const ARITIES: std::ops::RangeInclusive<c_int> = -2..=15;

/// The VM that extensions belong to, while it lives.
static OWNER: AtomicPtr<Cx> = AtomicPtr::new(std::ptr::null_mut());
static HAS_HAD_OWNER: AtomicBool = AtomicBool::new(false);
static RUNTIME: OnceLock<Runtime> = OnceLock::new();

/// What Rust uses of the C library.
pub struct Runtime {
    pub enter: unsafe extern "C" fn(&Call, Function, *const Word, usize, &mut Word) -> bool,
    /// For each of `ARITIES`: a plain method, and one that reaches its caller's variables.
    pub builtins: Vec<[Builtin; 2]>,
    pub not_implemented: Function,
    pub allocate_builtin: Function,
}

/// `struct host` in runtime/runtime.h.
#[repr(C)]
struct Host {
    functions: *const *const (),
    variables: *const Value,
    stack_limit: *const usize,
    address_offset: usize,
    call_slowly: *const (),
}

#[derive(Default, Trace)]
pub struct Loading {
    /// Whether the extension that is starting can reach the local variables of its methods' callers.
    pub reaches_locals: Cell<bool>,
}

impl Extension for Loading {}

/// The state that only the owner has.
#[derive(Default, Trace)]
struct Ownership {}

impl Extension for Ownership {}

impl Drop for Ownership {
    fn drop(&mut self) {
        OWNER.store(std::ptr::null_mut(), Relaxed);
    }
}

#[inline(always)]
pub fn owner() -> *mut Cx {
    OWNER.load(Relaxed)
}

pub fn runtime() -> &'static Runtime {
    RUNTIME.get().expect("it is loaded before any extension")
}

/// Whether this is the native thread that the VM runs on. Any thread may ask.
pub fn is_vm_thread() -> bool {
    // SAFETY: the owner lives while the pointer is set, and the field is atomic.
    !owner().is_null() && unsafe { &(*owner()).native_thread }.is_current()
}

fn builtins(arity: c_int, function: Entry) -> [Builtin; 2] {
    [FrameUse::None, FrameUse::Locals].map(|frame_use| Builtin {
        class: "",
        names: &[],
        placement: Placement::Instance(Visibility::Public),
        required: arity.try_into().unwrap_or(0),
        most: arity.try_into().ok(),
        takes_keywords: false,
        function,
        effects: Effects::Any,
        frame_use,
        is_hidden: false,
        intrinsic: None,
        returns: Returns::Anything,
        fast_paths: &[],
    })
}

/// It is loaded from memory, so running extensions needs no file of Lazuli's.
fn open_runtime(host: &Host) -> Result<Runtime, Box<dyn Error>> {
    let mut file = descriptors::file_in_memory(c"lazuli-ruby")?;
    file.write_all(kit::library())?;
    // SAFETY: the library is the one that was built with this crate, and these are the types of its functions.
    unsafe {
        let library = Library::open(Some(descriptors::path_of(&file)), RTLD_NOW | RTLD_GLOBAL)?;
        let entries = library.get::<unsafe extern "C" fn(&Host) -> *const Entry>(c"lazuli_start")?(host);
        let runtime = Runtime {
            enter: *library.get(c"lazuli_enter")?,
            builtins: ARITIES.enumerate().map(|(at, arity)| builtins(arity, *entries.add(at))).collect(),
            not_implemented: *library.get(c"rb_f_notimplement")?,
            allocate_builtin: *library.get(c"lazuli_allocate_builtin")?,
        };
        // The loader knows a library by its path too, so the descriptor's number must not be used again.
        std::mem::forget((library, file));
        Ok(runtime)
    }
}

fn load_error(cx: &mut Cx, path: &Path, reason: &dyn std::fmt::Display) -> lazuli_interp::Thrown {
    cx.error(Core::LoadError, format!("{reason} - {}", path.display()))
}

fn become_owner(cx: &mut Cx, path: &Path) -> Result<()> {
    let variables = ruby::call(cx, ruby::VARIABLES, &[])?;
    if std::ptr::eq(owner(), cx) {
        return Ok(());
    }
    if HAS_HAD_OWNER.swap(true, Relaxed) {
        return Err(load_error(cx, path, &"another VM of this process has loaded C extensions, and only one may"));
    }
    crate::api::gc::rb_gc_register_mark_object(cx, variables);
    let (functions, variables) = (shims::table(), cx.to_ary(variables)?);
    let host = Host {
        functions: functions.as_ptr(),
        variables: variables.as_slice(cx).as_ptr(),
        stack_limit: &raw const cx.stack.limit,
        address_offset: NATIVE_DATA_OFFSET + std::mem::offset_of!(MethodEntry, host_function),
        call_slowly: call::call_slowly as *const (),
    };
    let runtime = open_runtime(&host).map_err(|failure| {
        HAS_HAD_OWNER.store(false, Relaxed);
        load_error(cx, path, &format!("cannot load the C API: {failure}"))
    })?;
    RUNTIME.get_or_init(|| runtime);
    cx.state::<Ownership>();
    OWNER.store(cx, Relaxed);
    lazuli_cfuncs::foreign::expect_extensions(cx);
    lazuli_cfuncs::finalize_foreign_with(cx, wrapped::finalize);
    Ok(())
}

/// Whether it uses a function that sees its caller's local variables, which compiled code then has to keep in a frame.
fn reaches_locals(path: &Path) -> Option<bool> {
    let mut file = ElfStream::<AnyEndian, _>::open_stream(File::open(path).ok()?).ok()?;
    let (symbols, names) = file.dynamic_symbol_table().ok()??;
    let mut used = symbols.iter().filter_map(|symbol| names.get(symbol.st_name as usize).ok());
    Some(used.any(|name| ["rb_binding_new", "rb_eval_string", "rb_eval_string_protect"].contains(&name)))
}

/// Every symbol is resolved at once, so a function that is missing is named now and does not end the process later.
fn open(path: &Path) -> Result<Function, libloading::Error> {
    let name = format!("Init_{}", path.file_prefix().unwrap_or_default().display());
    // SAFETY: the host has granted native code, and the symbol of that name is a function.
    unsafe {
        let library = std::mem::ManuallyDrop::new(Library::open(Some(path), RTLD_NOW | RTLD_GLOBAL)?);
        library.get::<Function>(name.as_str()).map(|symbol| *symbol)
    }
}

pub fn load(cx: &mut Cx, path: &Path) -> Result<()> {
    become_owner(cx, path)?;
    let init = open(path).map_err(|failure| load_error(cx, path, failure.source().unwrap_or(&failure)))?;
    let flag = &cx.state::<Loading>().reaches_locals;
    let outer = flag.replace(reaches_locals(path).unwrap_or(false));
    // SAFETY: an `Init_` function takes nothing.
    let outcome = unsafe { Call::detached(cx.main).enter(cx, init, &[]) };
    flag.set(outer);
    outcome.map(drop)
}
