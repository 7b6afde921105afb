//! Tenants as tasks: each owns a VM, and answers its requests in turn.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use lazuli::{Error, Result, Vm};
use tokio::runtime::Runtime;
use tokio::sync::{mpsc, oneshot};

/// How long the database behind `unit_price` takes.
pub const LOOKUP_TIME: Duration = Duration::from_millis(100);

const SCRIPT: &str = "
    def price(count) = count * (unit_price('bread') + MARKUP)
    def ping(number) = number
    def spin(_) = loop {}
    def hoard(_) = [].then { |all| loop { all << 'x' * 100_000 } }
";

/// By default, tokio looks at its timers, sockets and shared queue only after dozens of polls. Each may be a whole slice.
pub fn runtime() -> std::io::Result<Runtime> {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(2).event_interval(1).global_queue_interval(1).enable_time().build()
}

struct Request {
    method: &'static str,
    argument: i64,
    reply: oneshot::Sender<Result<i64>>,
}

#[derive(Clone)]
pub struct Tenant(mpsc::Sender<Request>);

impl Tenant {
    pub fn start(markup: i64) -> Result<Tenant> {
        let vm = Vm::builder().memory_limit(8 << 20).cpu_time_limit(Duration::from_secs(60)).build()?;
        vm.define_async_function("unit_price", |_, product: String| async move {
            tokio::time::sleep(LOOKUP_TIME).await;
            Ok(20 * product.len())
        })?;
        vm.set_constant("MARKUP", markup)?;
        vm.eval::<()>(SCRIPT)?;
        let (requests, inbox) = mpsc::channel(16);
        tokio::spawn(serve(vm, inbox));
        Ok(Tenant(requests))
    }

    /// Dropping this future stops the tenant's script.
    pub async fn ask(self, method: &'static str, argument: i64) -> Result<i64> {
        let (reply, answer) = oneshot::channel();
        self.0.send(Request { method, argument, reply }).await.map_err(|_| Error::host("the tenant is gone"))?;
        answer.await.map_err(Error::host)?
    }
}

async fn serve(mut vm: Vm, mut inbox: mpsc::Receiver<Request>) {
    while let Some(Request { method, argument, mut reply }) = inbox.recv().await {
        let mut call = pin!(vm.call_function_async(method, argument));
        let unless_abandoned = poll_fn(|task| match reply.poll_closed(task) {
            Poll::Ready(()) => Poll::Ready(None),
            Poll::Pending => call.as_mut().poll(task).map(Some),
        });
        if let Some(result) = unless_abandoned.await {
            _ = reply.send(result);
        }
    }
}
