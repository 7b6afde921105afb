//! Host functions that give a future, for which the calling Ruby thread waits.
//!
//! The function itself, and each poll of its future, runs as a plain host function does. In between, the future is all
//! that the host has on the VM's stack, and that is `Send`.

use std::pin::Pin;
use std::task::{Context, Poll, Waker, ready};

use lazuli_cfuncs::awaiting::{self, Await};
use lazuli_interp::{Core, Cx, Value as Raw, Visibility};

use crate::host::function::{Reply, call_host};
use crate::vm::State;
use crate::{ClassBuilder, FromArgs, HostClass, IntoRuby, Result, Vm};

/// A future with the conversion of its result.
trait Answer: Send {
    fn poll_in(self: Pin<&mut Self>, vm: &Vm, task: &mut Context) -> Poll<Result<Raw>>;
}

impl<R: IntoRuby, F: Future<Output = Result<R>> + Send> Answer for F {
    /// The next poll may be on another thread, so the addresses of the host's thread-locals must stay in here.
    #[inline(never)]
    fn poll_in(self: Pin<&mut Self>, vm: &Vm, task: &mut Context) -> Poll<Result<Raw>> {
        let result = ready!(self.poll(task))?;
        Poll::Ready(vm.raw(&result.into_ruby(vm)?))
    }
}

/// It is boxed, since a fiber's stack may be freed with no destructor run, which a pinned value must not be.
struct Awaited(Pin<Box<dyn Answer>>);

impl Awaited {
    fn new<R: IntoRuby>(future: impl Future<Output = Result<R>> + Send + 'static) -> Awaited {
        Awaited(Box::pin(future))
    }

    #[inline(never)]
    fn finish(mut self, cx: &mut Cx) -> lazuli_interp::Result<Raw> {
        let outcome = self.poll_until_ready(cx);
        cx.state::<State>().shield.run(|| drop(self));
        outcome
    }

    fn poll_until_ready(&mut self, cx: &mut Cx) -> lazuli_interp::Result<Raw> {
        let waiting = Await::new(cx);
        let waker = Waker::from(waiting.clone());
        let mut task = Context::from_waker(&waker);
        loop {
            let poll = |vm: &Vm| match self.0.as_mut().poll_in(vm, &mut task) {
                Poll::Ready(result) => result.map(Some),
                Poll::Pending => Ok(None),
            };
            if let Some(result) = call_host(cx, poll)? {
                return Ok(result);
            }
            waiting.wait(cx)?;
        }
    }
}

impl Reply for Awaited {
    #[inline]
    fn reply(cx: &mut Cx, function: impl FnOnce(&Vm) -> Result<Awaited>) -> lazuli_interp::Result<Raw> {
        awaiting::check_may_await(cx)?;
        call_host(cx, function)?.finish(cx)
    }
}

impl Vm {
    /// Defines a method as [`Vm::define_function`] does, of a closure that gives a future.
    ///
    /// To Ruby it is a method that blocks: the calling thread waits for the result, and the others run. The future is
    /// dropped if that thread is killed, times out or meets a limit. Only the closure can use the VM, not its future.
    ///
    /// Calling the method raises RuntimeError outside an [async call](Vm::eval_async), and in Ruby code that a plain host
    /// function has called.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> lazuli::Result<()> {
    /// # let mut vm = lazuli::Vm::new()?;
    /// vm.define_async_function("fetch", |_, key: String| async move {
    ///     tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    ///     Ok(key.to_uppercase())
    /// })?;
    /// let both = "%w[a b].map { |key| Thread.new { fetch(key) } }.map(&:value)";
    /// assert_eq!(vm.eval_async::<Vec<String>>(both).await?, ["A", "B"]);
    /// # Ok(()) }
    /// ```
    pub fn define_async_function<A: FromArgs, R: IntoRuby, F: Future<Output = Result<R>> + Send + 'static>(
        &self,
        name: &str,
        function: impl Fn(&Vm, A) -> F + Send + 'static,
    ) -> Result<()> {
        let body = move |vm: &Vm, _, args| Ok(Awaited::new(function(vm, args)));
        self.add_method(|cx| Ok(cx.core(Core::Object)), name, Visibility::Private, body)
    }
}

impl<T: HostClass> ClassBuilder<'_, T> {
    /// Defines a method that gives a future, as [`Vm::define_async_function`] does. The future cannot borrow the object.
    ///
    /// ```
    /// use lazuli::{ClassBuilder, HostClass};
    /// use tokio::sync::mpsc;
    ///
    /// struct Outbox(mpsc::Sender<String>);
    ///
    /// impl HostClass for Outbox {
    ///     const NAME: &'static str = "Outbox";
    ///
    ///     fn define(class: &mut ClassBuilder<Self>) {
    ///         class.async_method("post", |_, this, text: String| {
    ///             let sender = this.0.clone();
    ///             async move { sender.send(text).await.map_err(lazuli::Error::host) }
    ///         });
    ///     }
    /// }
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> lazuli::Result<()> {
    /// # let mut vm = lazuli::Vm::new()?;
    /// let (sender, mut receiver) = mpsc::channel(1);
    /// vm.call_async::<()>(Outbox(sender), "post", "hello").await?;
    /// assert_eq!(receiver.recv().await.unwrap(), "hello");
    /// # Ok(()) }
    /// ```
    pub fn async_method<A: FromArgs, R: IntoRuby, F: Future<Output = Result<R>> + Send + 'static>(
        &mut self,
        name: &str,
        method: impl Fn(&Vm, &T, A) -> F + Send + 'static,
    ) -> &mut Self {
        self.add(name, move |vm: &Vm, this, args| {
            vm.borrow(vm.instance::<T>(this)?, |it| Awaited::new(method(vm, it, args)))
        })
    }
}
