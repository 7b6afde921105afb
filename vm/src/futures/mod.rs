//! Calls that are futures, and host functions that give futures, for any executor.
//!
//! A VM runs on native stacks of its own, so a call's future suspends all of it: when no Ruby thread can run, and when a
//! slice of time is over. `call` is that future, `function` the other direction, and `reactor` the thread that ends slices
//! and wakes the VMs that sleep.

mod call;
mod function;
mod reactor;

use std::time::Duration;

use call::Call;
pub(crate) use call::Suspension;
use smallvec::SmallVec;

use crate::args::Outgoing;
use crate::{FromRuby, IntoArgs, IntoRuby, Result, Script, Value, Vm};

/// Arguments that are converted already, since the host's conversions must not be on a stack that can be suspended.
/// They are filled and passed in place, since moving them would be a third of a short call.
struct Converted(Outgoing);

// SAFETY: only a loan is not `Send`, and arguments that are `Send` have none.
unsafe impl Send for Converted {}

impl Converted {
    #[inline]
    fn new() -> Converted {
        Converted(Outgoing { values: SmallVec::new(), extras: None })
    }

    /// A loan could outlast its lender in a future that is leaked.
    #[inline]
    fn fill(&mut self, vm: &Vm, args: impl IntoArgs + Send) -> Result<&mut Converted> {
        args.put(vm, &mut self.0).map(|()| self)
    }
}

impl IntoArgs for &mut Converted {
    #[inline]
    fn put(self, _: &Vm, list: &mut Outgoing) -> Result<()> {
        std::mem::swap(list, &mut self.0);
        Ok(())
    }
}

impl Vm {
    /// [`Vm::eval`] as a future, in which scripts can call [async functions](Vm::define_async_function).
    ///
    /// It runs on any executor, and is `Send`. It is pending while all Ruby threads wait, and after each
    /// [slice of time](Vm::set_time_slice). Dropping it ends the script as a limit does, and the next call works. If it is
    /// leaked instead, so is the VM, and using that panics.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> lazuli::Result<()> {
    /// use std::time::Duration;
    ///
    /// let mut vm = lazuli::Vm::new()?;
    /// let endless = vm.eval_async::<()>("loop {}");
    /// assert!(tokio::time::timeout(Duration::from_millis(10), endless).await.is_err());
    /// assert_eq!(vm.eval_async::<i64>("sleep 0.01; 6 * 7").await?, 42);
    /// # Ok(()) }
    /// ```
    pub async fn eval_async<R: FromRuby>(&mut self, source: &str) -> Result<R> {
        let call = Call::new(self, |vm| vm.eval(source))?;
        let value = call.await?;
        self.receive(value)
    }

    /// [`Vm::run`] as a future, like [`Vm::eval_async`].
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> lazuli::Result<()> {
    /// # let mut vm = lazuli::Vm::new()?;
    /// let script = vm.compile("sleep 0.01; :rested", "nap.rb")?;
    /// assert_eq!(vm.run_async::<String>(&script).await?, "rested");
    /// # Ok(()) }
    /// ```
    pub async fn run_async<R: FromRuby>(&mut self, script: &Script) -> Result<R> {
        let call = Call::new(self, |vm| vm.run(script))?;
        let value = call.await?;
        self.receive(value)
    }

    /// [`Vm::call`] as a future, like [`Vm::eval_async`]. No argument can be [`Lent`](crate::Lent).
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> lazuli::Result<()> {
    /// # let mut vm = lazuli::Vm::new()?;
    /// let worker: lazuli::Value = vm.eval("Thread.new { sleep 0.01; 42 }")?;
    /// assert_eq!(vm.call_async::<i64>(&worker, "value", ()).await?, 42);
    /// # Ok(()) }
    /// ```
    pub async fn call_async<R: FromRuby>(
        &mut self,
        receiver: impl IntoRuby + Send,
        name: &str,
        args: impl IntoArgs + Send,
    ) -> Result<R> {
        let (receiver, mut list) = (receiver.into_ruby(self)?, Converted::new());
        let args = list.fill(self, args)?;
        let call = Call::new(self, |vm| vm.call(receiver, name, args))?;
        let value = call.await?;
        self.receive(value)
    }

    /// [`Vm::call_function`] as a future, like [`Vm::call_async`].
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> lazuli::Result<()> {
    /// # let mut vm = lazuli::Vm::new()?;
    /// vm.eval::<()>("def slowly_double(number) = (sleep 0.01; 2 * number)")?;
    /// let task = tokio::spawn(async move { vm.call_function_async::<i64>("slowly_double", 21).await });
    /// assert_eq!(task.await.unwrap()?, 42);
    /// # Ok(()) }
    /// ```
    pub async fn call_function_async<R: FromRuby>(&mut self, name: &str, args: impl IntoArgs + Send) -> Result<R> {
        let mut list = Converted::new();
        let args = list.fill(self, args)?;
        let call = Call::new(self, |vm| vm.call_function(name, args))?;
        let value = call.await?;
        self.receive(value)
    }

    /// [`Vm::call_proc`] as a future, like [`Vm::call_async`].
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> lazuli::Result<()> {
    /// # let mut vm = lazuli::Vm::new()?;
    /// let add = vm.eval("->(a, b) { a + b }")?;
    /// assert_eq!(vm.call_proc_async::<i64>(&add, (40, 2)).await?, 42);
    /// # Ok(()) }
    /// ```
    pub async fn call_proc_async<R: FromRuby>(&mut self, callable: &Value, args: impl IntoArgs + Send) -> Result<R> {
        let mut list = Converted::new();
        let args = list.fill(self, args)?;
        let call = Call::new(self, |vm| vm.call_proc(callable, args))?;
        let value = call.await?;
        self.receive(value)
    }

    /// Sets how long a busy script runs before its future lets the executor's other tasks have a turn.
    ///
    /// It is one millisecond by default. A slice may end about a millisecond late, and calls that follow one another
    /// within one share it.
    ///
    /// ```
    /// lazuli::Vm::new()?.set_time_slice(std::time::Duration::from_millis(10));
    /// # Ok::<(), lazuli::Error>(())
    /// ```
    pub fn set_time_slice(&self, slice: Duration) {
        self.state().suspension.set_slice(slice);
    }
}
