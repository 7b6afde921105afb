//! Starting another program. Its options are worked out in Ruby.
//!
//! The child borrows the parent's memory until it execs, as with `vfork`, so the cost does not grow with the heap. It
//! reports a failure through that memory, which no redirection can disturb. It must neither allocate nor lock.

use std::ffi::{CStr, CString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr::{null, null_mut};

use lazuli_interp::builtin::Keywords;
use lazuli_interp::profiling::Event;
use lazuli_interp::{Cx, Result, Value, methods, raise};

use super::rlimit;
use crate::system::errno;
use crate::system::host::{self, Grant};
use crate::system::io::stream;

const SHELL: &CStr = c"/bin/sh";
const CHILD_STACK_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
enum Step {
    Call(&'static str),
    ChangeFolder,
    Exec,
}

/// The step that failed, and its errno.
type Failure = (Step, i32);

fn check(step: Step, result: impl Into<i64>) -> Result<(), Failure> {
    if result.into() < 0 { Err((step, errno::last())) } else { Ok(()) }
}

/// A list of C strings that ends in a null.
struct Texts {
    pointers: Vec<*const c_char>,
    _owners: Vec<CString>,
}

impl Texts {
    fn new(owners: Vec<CString>) -> Texts {
        Texts { pointers: owners.iter().map(|text| text.as_ptr()).chain([null()]).collect(), _owners: owners }
    }
}

struct Plan {
    program: CString,
    arguments: Texts,
    /// The arguments for a program that turns out to be a script with no `#!`.
    shell_arguments: Texts,
    environment: Texts,
    /// Pairs of a descriptor and its source, which is negative to close it.
    redirections: Vec<(i32, i32)>,
    closes_others: bool,
    folder: Option<CString>,
    group: Option<i32>,
    umask: Option<u32>,
    limits: Vec<(i32, libc::rlimit)>,
    user_id: Option<u32>,
    group_id: Option<u32>,
}

fn c_string(cx: &mut Cx, text: Value) -> Result<CString> {
    let text = cx.to_str(text)?;
    CString::new(text.as_bytes(cx)).or_else(|_| raise!(cx, ArgumentError, "string contains null byte"))
}

fn list<T>(cx: &mut Cx, list: Value, mut convert: impl FnMut(&mut Cx, Value) -> Result<T>) -> Result<Vec<T>> {
    cx.to_ary(list)?.iter().map(|item| convert(cx, item)).collect()
}

fn is_runnable(path: &CStr) -> bool {
    let is_file = std::fs::metadata(std::ffi::OsStr::from_bytes(path.to_bytes())).is_ok_and(|it| it.is_file());
    // SAFETY: the path ends in a null.
    is_file && unsafe { libc::faccessat(libc::AT_FDCWD, path.as_ptr(), libc::X_OK, libc::AT_EACCESS) } == 0
}

/// Where the program with this name is, by a list of folders such as `PATH`.
fn locate(name: &CStr, folders: &[u8]) -> Option<CString> {
    if name.to_bytes().contains(&b'/') {
        return Some(name.into());
    }
    let in_folder =
        |folder: &[u8]| CString::new([if folder.is_empty() { b"." } else { folder }, b"/", name.to_bytes()].concat());
    folders.split(|&byte| byte == b':').filter_map(|folder| in_folder(folder).ok()).find(|path| is_runnable(path))
}

impl Plan {
    fn new(cx: &mut Cx, program: CString, options: Keywords) -> Result<Plan> {
        let option = |cx: &Cx, name| options.get(cx, name).unwrap_or_default();
        let number = |cx: &Cx, name| option(cx, name).as_fixnum();
        let arguments = list(cx, option(cx, "arguments"), c_string)?;
        let for_shell = [c"sh".into(), program.clone()].into_iter().chain(arguments.iter().skip(1).cloned()).collect();
        let redirection = |cx: &mut Cx, pair| {
            let pair = cx.to_ary(pair)?;
            Ok((cx.to_i64(pair.at(0))? as i32, cx.to_i64(pair.at(1))? as i32))
        };
        let limit = |cx: &mut Cx, fields| {
            let fields = cx.to_ary(fields)?;
            Ok((cx.to_i64(fields.at(0))? as i32, rlimit(cx, fields.at(1), fields.at(2))?))
        };
        Ok(Plan {
            program,
            arguments: Texts::new(arguments),
            shell_arguments: Texts::new(for_shell),
            environment: Texts::new(list(cx, option(cx, "environment"), c_string)?),
            redirections: list(cx, option(cx, "redirections"), redirection)?,
            closes_others: option(cx, "close_others").is_truthy(),
            folder: option(cx, "chdir").non_nil().map(|it| c_string(cx, it)).transpose()?,
            group: number(cx, "pgroup").map(|it| it as i32),
            umask: number(cx, "umask").map(|it| it as u32),
            limits: list(cx, option(cx, "limits"), limit)?,
            user_id: number(cx, "uid").map(|it| it as u32),
            group_id: number(cx, "gid").map(|it| it as u32),
        })
    }

    /// A copy of `fd` whose number no redirection is about to take.
    fn move_aside(&self, fd: i32) -> Result<i32, Failure> {
        let mut copy = 2;
        loop {
            // SAFETY: the call takes only numbers.
            copy = unsafe { libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, copy + 1) };
            check(Step::Call("dup2"), copy)?;
            if !self.is_target(copy) {
                return Ok(copy);
            }
        }
    }

    fn is_target(&self, fd: i32) -> bool {
        self.redirections.iter().any(|&(target, _)| target == fd)
    }

    fn redirect(&mut self) -> Result<(), Failure> {
        if self.closes_others {
            close_others_on_exec();
        }
        for at in 0..self.redirections.len() {
            if self.is_target(self.redirections[at].1) {
                self.redirections[at].1 = self.move_aside(self.redirections[at].1)?;
            }
        }
        for &(target, source) in &self.redirections {
            // SAFETY: the calls take only numbers.
            unsafe {
                if source < 0 {
                    libc::close(target);
                    continue;
                }
                check(Step::Call("dup2"), libc::dup2(source, target))?;
                if target <= 2 {
                    // Few programs expect a standard stream that does not block.
                    libc::fcntl(target, libc::F_SETFL, libc::fcntl(target, libc::F_GETFL) & !libc::O_NONBLOCK);
                }
            }
        }
        Ok(())
    }

    /// Turns this process into the program. It returns only if that fails.
    fn carry_out(&mut self) -> Result<(), Failure> {
        self.redirect()?;
        // SAFETY: each text ends in a null, as each list does, and the rest are numbers. The C library's `setuid`
        // would try to reach threads that a child does not have.
        unsafe {
            if let Some(group) = self.group {
                check(Step::Call("setpgid"), libc::setpgid(0, group))?;
            }
            for (resource, limit) in &self.limits {
                check(Step::Call("setrlimit"), libc::setrlimit(*resource as _, limit))?;
            }
            if let Some(mask) = self.umask {
                libc::umask(mask);
            }
            if let Some(folder) = &self.folder {
                check(Step::ChangeFolder, libc::chdir(folder.as_ptr()))?;
            }
            if let Some(id) = self.group_id {
                check(Step::Call("setgid"), lazuli_linux::process::set_own_group(id))?;
            }
            if let Some(id) = self.user_id {
                check(Step::Call("setuid"), lazuli_linux::process::set_own_user(id))?;
            }
            let environment = self.environment.pointers.as_ptr();
            libc::execve(self.program.as_ptr(), self.arguments.pointers.as_ptr(), environment);
            if errno::last() == libc::ENOEXEC {
                libc::execve(SHELL.as_ptr(), self.shell_arguments.pointers.as_ptr(), environment);
            }
        }
        Err((Step::Exec, errno::last()))
    }
}

fn close_others_on_exec() {
    // SAFETY: the calls take only numbers.
    unsafe {
        if !lazuli_linux::descriptors::close_others_on_exec() {
            for fd in 3..libc::sysconf(libc::_SC_OPEN_MAX).min(1 << 16) {
                libc::fcntl(fd as i32, libc::F_SETFD, libc::FD_CLOEXEC);
            }
        }
    }
}

struct Launch<'a> {
    plan: &'a mut Plan,
    /// The signal mask that the program is to start with.
    mask: libc::sigset_t,
    /// A host in Rust ignores SIGPIPE, which its children should not inherit.
    restores_sigpipe: bool,
    /// In memory that the parent sees.
    failure: *mut Option<Failure>,
}

extern "C" fn run_child(launch: *mut c_void) -> i32 {
    // SAFETY: the parent is suspended, and has lent the launch. No handler of the parent's may run here, so all go
    // before signals are let in.
    unsafe {
        let launch = &mut *launch.cast::<Launch>();
        for signal in 1..=libc::SIGRTMAX() {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, null(), &mut action);
            let is_inherited = [libc::SIG_DFL, libc::SIG_IGN].contains(&action.sa_sigaction);
            if !is_inherited || signal == libc::SIGPIPE && launch.restores_sigpipe {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
        libc::sigprocmask(libc::SIG_SETMASK, &launch.mask, null_mut());
        launch.failure.write(launch.plan.carry_out().err());
        libc::_exit(127)
    }
}

/// Gives the pid, and what failed if the child has ended without its program. It has then been waited for.
fn spawn(plan: &mut Plan, restores_sigpipe: bool) -> Result<(i32, Option<Failure>), i32> {
    // Another user must not get at the parent's memory, so such a child gets a copy.
    let borrows_memory = plan.user_id.is_none() && plan.group_id.is_none();
    let (access, sharing) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
    // SAFETY: the mapping is fresh. Its start holds the failure and the rest is the child's stack. This thread is
    // suspended, with its signals blocked, until the child has no more use for either.
    unsafe {
        let memory = libc::mmap(null_mut(), CHILD_STACK_BYTES, access, sharing, -1, 0);
        if memory == libc::MAP_FAILED {
            return Err(errno::last());
        }
        let mut launch = Launch { plan, mask: std::mem::zeroed(), restores_sigpipe, failure: memory.cast() };
        launch.failure.write(None);
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut launch.mask);
        let stack_top = memory.byte_add(CHILD_STACK_BYTES);
        let pid = lazuli_linux::process::start_child(run_child, (&raw mut launch).cast(), stack_top, borrows_memory);
        let (code, failure) = (errno::last(), launch.failure.read_volatile());
        if pid > 0 && failure.is_some() {
            libc::waitpid(pid, null_mut(), 0);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &launch.mask, null_mut());
        libc::munmap(memory, CHILD_STACK_BYTES);
        if pid < 0 { Err(code) } else { Ok((pid, failure)) }
    }
}

/// A failed `exec` leaves the process changed, so the likely failures are looked for first. As in CRuby, a
/// descriptor that is passed on as itself stays inheritable even then.
fn exec(plan: &mut Plan) -> Result<(), Failure> {
    for &(fd, _) in plan.redirections.iter().filter(|(target, source)| target == source) {
        // SAFETY: the call takes only numbers.
        unsafe { libc::fcntl(fd, libc::F_SETFD, 0) };
    }
    if plan.folder.is_none() && !is_runnable(&plan.program) {
        // SAFETY: the path ends in a null.
        check(Step::Exec, unsafe { libc::access(plan.program.as_ptr(), libc::F_OK) })?;
        return Err((Step::Exec, libc::EACCES));
    }
    plan.carry_out()
}

#[methods("Process")]
impl Spawning {
    /// `folders` are searched for the program. It gives the pid, unless the program `replaces` this process.
    #[method(singleton, primitive)]
    fn start(cx: &mut Cx, this: Value, name: Value, folders: Value, replaces: bool, options: Keywords) -> Result<i32> {
        host::require(cx, if replaces { Grant::WholeProcess } else { Grant::Processes })?;
        let (name, folders) = (c_string(cx, name)?, c_string(cx, folders)?);
        // The empty path is never found, and so the child reports that in its turn.
        let mut plan = Plan::new(cx, locate(&name, folders.as_bytes()).unwrap_or_default(), options)?;
        stream::flush_standard_outputs(cx)?;
        let (pid, failure) = match replaces {
            true => {
                cx.tell_profiler(Event::Exits);
                let failure = exec(&mut plan).err();
                cx.tell_profiler(Event::ExecFailed);
                (0, failure)
            }
            false => spawn(&mut plan, cx.halting.is_possible).map_err(|code| errno::error(cx, code, " - fork(2)"))?,
        };
        let Some((step, code)) = failure else { return Ok(pid) };
        if !replaces {
            cx.call_original(this, "note_failed_start", &[Value::fixnum(pid.into())])?;
        }
        let detail = match step {
            Step::Call(function) => function.into(),
            Step::ChangeFolder => plan.folder.as_deref().unwrap_or_default().to_string_lossy(),
            Step::Exec => name.to_string_lossy(),
        };
        Err(errno::error(cx, code, &format!(" - {detail}")))
    }
}
