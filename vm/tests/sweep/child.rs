//! Child processes, which are forked so that each starts with a ready VM and spoils it for no other.

use std::fs::File;
use std::net::TcpListener;
use std::os::fd::AsRawFd;
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitStatus;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicUsize};
use std::time::{Duration, Instant};

use lazuli::Vm;

use crate::folder::Folder;

/// A call that takes this much processor time, or this much on the clock, has ignored its time limit.
const MOST_WORK: Duration = Duration::from_secs(4);
const MOST_TIME: Duration = Duration::from_secs(60);
const NOBODY: u32 = 65_534;
/// Far above the VM's memory limit, so that only an allocation that escapes the limit fails.
const MOST_DATA: u64 = 1 << 30;
const LARGEST_FILE: u64 = 16 << 20;

pub struct Text {
    len: AtomicUsize,
    bytes: [AtomicU8; 1000],
}

impl Text {
    pub fn set(&self, text: &str) {
        self.bytes.iter().zip(text.bytes()).for_each(|(slot, byte)| slot.store(byte, Relaxed));
        self.len.store(text.len(), Relaxed);
    }

    pub fn get(&self) -> String {
        let bytes: Vec<_> = self.bytes.iter().take(self.len.load(Relaxed)).map(|it| it.load(Relaxed)).collect();
        String::from_utf8_lossy(&bytes).into()
    }
}

/// What a child is doing, in memory that it shares with the test.
pub struct Progress {
    /// An index into its jobs.
    pub job: AtomicUsize,
    pub calls_before_job: AtomicUsize,
    pub calls: AtomicUsize,
    pub returns: AtomicUsize,
    /// The methods that have returned at least once.
    pub reached: AtomicUsize,
    pub cuts: AtomicUsize,
    /// The resident memory that it was born with.
    pub bytes_at_start: AtomicUsize,
    pub call: Text,
    pub step: Text,
}

impl Progress {
    pub fn new() -> &'static Progress {
        let (rights, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
        // SAFETY: the mapping is new and never removed, and all zeros is a valid `Progress`.
        unsafe {
            let memory = libc::mmap(std::ptr::null_mut(), size_of::<Progress>(), rights, kind, -1, 0);
            assert_ne!(memory, libc::MAP_FAILED);
            &*memory.cast()
        }
    }

    pub fn next_job(&self) {
        self.job.fetch_add(1, Relaxed);
        self.calls_before_job.store(self.calls.load(Relaxed), Relaxed);
    }
}

/// What this process has taken so far.
#[derive(Clone, Copy)]
pub struct Usage {
    /// Of this thread.
    pub work: Duration,
    pub peak_bytes: usize,
}

impl Usage {
    pub fn now() -> Usage {
        // SAFETY: all zeros is a value of both structures, which is all that the calls write.
        unsafe {
            let (mut time, mut usage): (libc::timespec, libc::rusage) = std::mem::zeroed();
            libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time);
            libc::getrusage(libc::RUSAGE_SELF, &mut usage);
            Usage {
                work: Duration::new(time.tv_sec as u64, time.tv_nsec as u32),
                peak_bytes: usage.ru_maxrss as usize * 1024,
            }
        }
    }
}

/// Leaves a child no more rights, files and memory than it needs, and tells the VM what is the test's own.
fn confine(vm: &Vm, folder: &Folder) -> lazuli::Result<(File, TcpListener)> {
    let log = File::create(folder.path.join("log"))?;
    // SAFETY: these calls take only numbers and a limit that they read, and change only this process.
    let (user, group) = unsafe {
        libc::dup2(log.as_raw_fd(), libc::STDERR_FILENO);
        libc::dup2(log.as_raw_fd(), libc::STDOUT_FILENO);
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
        for (resource, most) in
            [(libc::RLIMIT_CORE, 0), (libc::RLIMIT_DATA, MOST_DATA), (libc::RLIMIT_FSIZE, LARGEST_FILE)]
        {
            libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most });
        }
        // A container may have no user but root.
        if libc::geteuid() == 0 && std::os::unix::fs::chown(&folder.path, Some(NOBODY), Some(NOBODY)).is_ok() {
            libc::setgroups(0, std::ptr::null());
            assert!(libc::setgid(NOBODY) == 0 && libc::setuid(NOBODY) == 0, "root's rights can be given up");
        }
        (libc::getuid(), libc::getgid())
    };
    folder.refill();
    let (file, listener) = (File::open("file")?, TcpListener::bind("127.0.0.1:0")?);
    let port = listener.local_addr()?.port().into();
    for (name, number) in
        [("$user", user), ("$group", group), ("$descriptor", file.as_raw_fd() as u32), ("$port", port)]
    {
        vm.set_global(name, number)?;
    }
    let (environment, home) = (vm.constant::<lazuli::Value>("ENV")?, folder.path.join("0").display().to_string());
    for (name, value) in [("HOME", home.as_str()), ("TMPDIR", &home), ("PATH", "/usr/bin:/bin")] {
        vm.call::<()>(&environment, "store", (name, value))?;
    }
    Ok((file, listener))
}

pub enum End {
    Exited(ExitStatus),
    Hung,
}

pub struct Child {
    pid: libc::pid_t,
    pub folder: Folder,
    /// Its number, and the time and the work when it was first seen.
    last_call: (usize, Instant, Duration),
}

impl Child {
    /// `work` gives the child's exit status.
    pub fn start(vm: &Vm, work: impl FnOnce(&Folder) -> i32) -> Child {
        static STARTED: AtomicUsize = AtomicUsize::new(0);
        let folder = Folder::new(STARTED.fetch_add(1, Relaxed));
        // SAFETY: the collector's threads are quieted by its own handler, the VMs have started no others, and the child
        // never returns from here.
        let pid = unsafe { libc::fork() };
        assert!(pid >= 0, "a child can be started");
        if pid == 0 {
            // The test harness would keep the message in this process's memory, and the VM would survive the panic.
            std::panic::set_hook(Box::new(|panic| {
                _ = std::io::Write::write_all(&mut std::io::stderr(), format!("{panic}\n").as_bytes());
                std::process::abort();
            }));
            let run = || {
                let _kept_open = confine(vm, &folder).expect("the child can be confined");
                work(&folder)
            };
            // SAFETY: the call takes only a number.
            unsafe { libc::_exit(catch_unwind(AssertUnwindSafe(run)).unwrap_or(101)) }
        }
        Child { pid, folder, last_call: (0, Instant::now(), Duration::ZERO) }
    }

    fn work(&self) -> Duration {
        let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
        // SAFETY: each call writes one value of the type that it is given.
        unsafe {
            _ = libc::clock_getcpuclockid(self.pid, &mut clock) == 0 && libc::clock_gettime(clock, &mut time) == 0
        };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }

    /// How it has ended, if it has. It is killed if `calls` has been the same for too long.
    pub fn poll(&mut self, calls: usize) -> Option<End> {
        if calls != self.last_call.0 {
            self.last_call = (calls, Instant::now(), self.work());
        }
        let (is_hung, mut status) =
            (self.last_call.1.elapsed() > MOST_TIME || self.work() > self.last_call.2 + MOST_WORK, 0);
        // SAFETY: the child has not been waited for, so the pid is still its own.
        let has_ended = unsafe {
            if is_hung {
                libc::kill(self.pid, libc::SIGKILL);
            }
            libc::waitpid(self.pid, &mut status, if is_hung { 0 } else { libc::WNOHANG }) == self.pid
        };
        has_ended.then(|| if is_hung { End::Hung } else { End::Exited(ExitStatus::from_raw(status)) })
    }

    /// The start of what it has printed.
    pub fn log(&self) -> String {
        let log = std::fs::read(self.folder.path.join("log")).unwrap_or_default();
        String::from_utf8_lossy(&log).lines().filter(|it| !it.is_empty()).take(2).collect::<Vec<_>>().join(" ")
    }
}
