//! Describing a VM: its limits, what it may reach, and its JIT.

mod finer;

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::rc::Rc;
use std::time::Duration;

use finer::FinerGrants;
pub use finer::FolderAccess;
use lazuli_cfuncs::system::host::Grant as Access;
use lazuli_cfuncs::system::hosted::{self, Surroundings};
use lazuli_interp::halt::Halt;
use lazuli_interp::{Cx, GcConfig};
use lazuli_jit::Jit;

use crate::vm::Shield;
use crate::{JitOptions, Result, Vm};

const DEFAULT_STACK: usize = 8 << 20;
/// Below this, the parser and the JIT have no room to work.
const LEAST_STACK: usize = 256 << 10;
/// What builtins and host functions may use beyond the limit.
const STACK_MARGIN: usize = 768 << 10;

/// Something outside the VM that scripts may reach. Without its grant, trying raises SecurityError.
///
/// ```
/// use lazuli::{Grant, Vm};
///
/// let source = "File.exist?('/')";
/// assert_eq!(Vm::new()?.eval::<bool>(source).unwrap_err().class_name(), "SecurityError");
/// assert!(Vm::builder().grant(Grant::Files).build()?.eval::<bool>(source)?);
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum Grant {
    /// Every file and folder that the process can reach, for `require` too, and pipes.
    Files,
    /// Starting, signalling and waiting for processes, and changing this one's folder, umask, user and limits.
    Processes,
    /// `ENV` starts as a copy of the process's environment, instead of empty. Changes stay in the VM.
    Environment,
    /// Sockets, and resolving names.
    Network,
    /// `trap`, for one VM of a process at a time. Dropping the VM puts the old handlers back.
    Signals,
    /// Loading C extensions, which needs [`Grant::Files`] too. Their code is outside every limit and grant, and only one
    /// VM in the life of a process can load any.
    NativeCode,
}

type Loader = Box<dyn FnMut(&str) -> io::Result<Option<String>> + Send>;

/// Describes a [`Vm`]. By default it has the JIT, no limits, no grants and no input, and writes to the process's
/// standard output and error.
///
/// ```
/// use std::time::Duration;
///
/// let vm = lazuli::Vm::builder()
///     .memory_limit(32 << 20)
///     .time_limit(Duration::from_secs(10))
///     .stack_limit(1 << 20)
///     .stdout(std::io::sink())
///     .build()?;
/// vm.eval::<()>("puts 'nobody sees this'")?;
/// # Ok::<(), lazuli::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Builder {
    memory_limit: Option<usize>,
    time_limit: Option<Duration>,
    cpu_time_limit: Option<Duration>,
    stack_limit: Option<usize>,
    grants: Vec<Grant>,
    finer: FinerGrants,
    variables: Vec<(Vec<u8>, Vec<u8>)>,
    stdin: Option<Box<dyn Read + Send>>,
    stdout: Option<Box<dyn Write + Send>>,
    stderr: Option<Box<dyn Write + Send>>,
    loader: Option<Loader>,
    jit: JitOptions,
    is_interpreted: bool,
    gc: GcConfig,
}

fn shielded<T>(shield: &Shield, work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    shield.run(work).unwrap_or_else(|| Err(io::Error::other("the host has panicked")))
}

impl Builder {
    /// Limits the bytes that Ruby's live objects may take. Beyond that, a call ends with
    /// [`ErrorKind::MemoryLimit`](crate::ErrorKind::MemoryLimit).
    ///
    /// ```
    /// let vm = lazuli::Vm::builder().memory_limit(16 << 20).build()?;
    /// let error = vm.eval::<()>("all = []; loop { all << 'x' * 1000 }").unwrap_err();
    /// assert_eq!(error.kind(), lazuli::ErrorKind::MemoryLimit);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn memory_limit(self, bytes: usize) -> Builder {
        Builder { memory_limit: Some(bytes), ..self }
    }

    /// Limits the time of each call from the host, as [`Vm::set_time_limit`] does. See [`Builder`] for an example.
    pub fn time_limit(self, limit: Duration) -> Builder {
        Builder { time_limit: Some(limit), ..self }
    }

    /// Limits the CPU time of each call from the host, as [`Vm::set_cpu_time_limit`] does, where there is an example.
    pub fn cpu_time_limit(self, limit: Duration) -> Builder {
        Builder { cpu_time_limit: Some(limit), ..self }
    }

    /// Limits the bytes of native stack that Ruby's calls may take, to no less than 256 KiB.
    ///
    /// Without it the stack has 8 MiB, and running out is a SystemStackError that scripts can rescue.
    ///
    /// ```
    /// let vm = lazuli::Vm::builder().stack_limit(512 << 10).build()?;
    /// let error = vm.eval::<()>("def dive = (dive rescue nil); dive").unwrap_err();
    /// assert_eq!(error.kind(), lazuli::ErrorKind::StackLimit);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn stack_limit(self, bytes: usize) -> Builder {
        Builder { stack_limit: Some(bytes.clamp(LEAST_STACK, usize::MAX / 4)), ..self }
    }

    /// Collects garbage after every so many allocations, and checks the heap each time. That is very slow. It is for
    /// tests, such as of whether a [`HostClass`](crate::HostClass) reports its values.
    ///
    /// ```
    /// let vm = lazuli::Vm::builder().gc_stress(100).build()?;
    /// vm.eval::<()>("1000.times.map { it.to_s }")?;
    /// assert!(vm.gc_stats().minor_collections > 0);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn gc_stress(self, allocations: usize) -> Builder {
        Builder { gc: GcConfig { stress: Some(allocations), verify: true, ..self.gc }, ..self }
    }

    /// Lets scripts reach something outside the VM. See [`Grant`] for an example.
    pub fn grant(mut self, grant: Grant) -> Builder {
        self.grants.push(grant);
        self
    }

    /// Sets a variable in the VM's own `ENV`. It needs no grant.
    ///
    /// ```
    /// let vm = lazuli::Vm::builder().env("STAGE", "test").build()?;
    /// assert_eq!(vm.eval::<Vec<String>>("ENV.keys")?, ["STAGE"]);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Builder {
        self.variables.push((name.as_ref().as_bytes().into(), value.as_ref().as_bytes().into()));
        self
    }

    /// Gives the VM its standard input. No limit can end a read that blocks.
    ///
    /// ```
    /// let vm = lazuli::Vm::builder().stdin(&b"one\ntwo\n"[..]).build()?;
    /// assert_eq!(vm.eval::<String>("gets")?, "one\n");
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn stdin(self, input: impl Read + Send + 'static) -> Builder {
        Builder { stdin: Some(Box::new(input)), ..self }
    }

    /// Takes the VM's standard output. Each write is passed on and flushed at once, and a failure raises IOError.
    ///
    /// ```
    /// let (reader, writer) = std::io::pipe()?;
    /// lazuli::Vm::builder().stdout(writer).build()?.eval::<()>("print 6 * 7")?;
    /// assert_eq!(std::io::read_to_string(reader)?, "42");
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn stdout(self, output: impl Write + Send + 'static) -> Builder {
        Builder { stdout: Some(Box::new(output)), ..self }
    }

    /// Takes the VM's standard error, as [`Builder::stdout`] does.
    ///
    /// ```
    /// lazuli::Vm::builder().stderr(std::io::sink()).build()?.eval::<()>("warn 'unheard'")?;
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn stderr(self, output: impl Write + Send + 'static) -> Builder {
        Builder { stderr: Some(Box::new(output)), ..self }
    }

    /// Supplies the source for `require`, `require_relative` and `load`.
    ///
    /// The loader gets a name such as `"lib/tax"`, with no `.rb`, no `.` or `..` and no `/` in front. With `None`, the
    /// search goes on: in `$LOAD_PATH` if files are granted, and in the built-in libraries.
    ///
    /// ```
    /// let vm = lazuli::Vm::builder().loader(|name| Ok((name == "tax").then(|| "RATE = 20".into()))).build()?;
    /// assert_eq!(vm.eval::<i64>("require 'tax'; RATE")?, 20);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn loader(self, loader: impl FnMut(&str) -> io::Result<Option<String>> + Send + 'static) -> Builder {
        Builder { loader: Some(Box::new(loader)), ..self }
    }

    /// Turns the JIT on, with these options. See [`JitOptions`] for an example.
    pub fn jit(self, options: JitOptions) -> Builder {
        Builder { jit: options, is_interpreted: false, ..self }
    }

    /// Leaves all code to the interpreter, so that the VM never maps executable memory for it.
    ///
    /// ```
    /// let vm = lazuli::Vm::builder().no_jit().build()?;
    /// vm.eval::<()>("10_000.times { it * 2 }")?;
    /// assert_eq!(vm.jit_counters()["compiled_iseq_count"], 0);
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn no_jit(self) -> Builder {
        Builder { is_interpreted: true, ..self }
    }

    /// Makes the VM. It fails if an option is out of range, or the system has no memory or thread to spare.
    ///
    /// See [`Builder`] for an example.
    pub fn build(mut self) -> Result<Vm> {
        let config = self.jit.config()?;
        let mut cx = Cx::new(self.gc.clone());
        cx.halting.stack_limit = self.stack_limit;
        let vm = Vm::own(cx, self.stack_limit.map_or(DEFAULT_STACK, |bytes| bytes + STACK_MARGIN))?;
        let state = vm.state();
        let surroundings = self.surroundings(&state.shield)?;
        vm.enter(|cx| {
            hosted::confine(cx, &self.accesses(), surroundings);
            lazuli_jit::define(cx);
            lazuli_profiler::define(cx);
            lazuli_stdlib::offer(cx);
            lazuli_extensions::offer(cx);
            lazuli_cfuncs::define(cx)?;
            if let Some(limit) = self.memory_limit {
                state.meter.limit.set(limit.max(1));
                cx.heap.set_max_bytes(self.memory_limit);
                cx.hooks.out_of_memory = |cx| cx.halt(Halt::Memory);
            }
            state.jit.replace((!self.is_interpreted).then(|| Jit::install(cx, config)));
            Ok(())
        })?;
        vm.set_cpu_time_limit(self.cpu_time_limit)?;
        vm.set_time_limit(self.time_limit).map(|()| vm)
    }

    fn accesses(&self) -> Vec<Access> {
        let access = |grant: &Grant| match grant {
            Grant::Files => Some(Access::Files),
            Grant::Processes => Some(Access::Processes),
            Grant::Network => Some(Access::Network),
            Grant::Signals => Some(Access::Signals),
            Grant::NativeCode => Some(Access::NativeCode),
            Grant::Environment => None,
        };
        self.grants.iter().filter_map(access).collect()
    }

    fn surroundings(&mut self, shield: &Rc<Shield>) -> Result<Surroundings> {
        let inherited = self.grants.contains(&Grant::Environment).then(std::env::vars_os).into_iter().flatten();
        let inherited = inherited.map(|(name, value)| (name.into_encoded_bytes(), value.into_encoded_bytes()));
        let stdout = self.stdout.take().unwrap_or_else(|| Box::new(io::stdout()));
        let stderr = self.stderr.take().unwrap_or_else(|| Box::new(io::stderr()));
        Ok(Surroundings {
            environment: inherited.chain(self.variables.drain(..)).collect(),
            input: self.stdin.take().map(|mut input| -> hosted::Reader {
                let shield = shield.clone();
                Box::new(move |buffer| shielded(&shield, || input.read(buffer)))
            }),
            outputs: [stdout, stderr].map(|mut output| -> Option<hosted::Writer> {
                let shield = shield.clone();
                Some(Box::new(move |bytes| shielded(&shield, || output.write_all(bytes).and_then(|()| output.flush()))))
            }),
            loader: self.loader.take().map(|mut load| -> hosted::Loader {
                let shield = shield.clone();
                Box::new(move |name| shielded(&shield, || load(name)))
            }),
            ..self.finer.open()?
        })
    }
}

impl std::fmt::Debug for Builder {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Builder").field("grants", &self.grants).finish_non_exhaustive()
    }
}
