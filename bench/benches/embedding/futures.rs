//! What async calls cost, and how the example service shares two threads among its tenants.

#[path = "../../../examples/async_service/tenants.rs"]
mod service;

use std::cell::RefCell;
use std::future::poll_fn;
use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use lazuli::{Error, Result, Value, Vm};
use service::{LOOKUP_TIME, Tenant};

use crate::{CALLS, show_calls};

/// An executor that costs nothing, for futures that never wait for long.
fn spin<T>(future: impl Future<Output = T>) -> T {
    let (mut future, mut task) = (pin!(future), Context::from_waker(Waker::noop()));
    loop {
        if let Poll::Ready(result) = future.as_mut().poll(&mut task) {
            return result;
        }
    }
}

async fn be_pending_once() {
    let mut has_yielded = false;
    poll_fn(|task| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        task.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}

const HOST_FUNCTIONS: [(&str, &str); 2] = [("ready", "add_now"), ("pending once", "add_later")];

pub fn calls() -> Result<()> {
    let vm = Vm::new()?;
    vm.define_async_function("add_now", |_, (a, b): (i64, i64)| async move { Ok(a + b) })?;
    vm.define_async_function("add_later", |_, (a, b): (i64, i64)| async move {
        be_pending_once().await;
        Ok(a + b)
    })?;
    let add: Value = vm.eval("->(a, b) { a + b }")?;
    let vm = RefCell::new(vm);
    show_calls("Lazuli: async host to script", || {
        let mut vm = vm.borrow_mut();
        (0..CALLS).fold(0, |sum, _| spin(vm.call_proc_async(&add, (black_box(sum), 1))).unwrap())
    });
    for (kind, name) in HOST_FUNCTIONS {
        let run: Value = vm.borrow().eval(&format!("->(n) {{ sum = 0; n.times {{ sum = {name}(sum, 1) }}; sum }}"))?;
        let title = format!("Lazuli: script to async host, {kind}");
        show_calls(&title, || spin(vm.borrow_mut().call_proc_async(&run, CALLS)).unwrap());
    }
    #[cfg(feature = "mlua")]
    lua_calls().expect("the Lua programs run");
    Ok(())
}

#[cfg(feature = "mlua")]
fn lua_calls() -> mlua::Result<()> {
    use mlua::Function;
    let lua = mlua::Lua::new_with(mlua::StdLib::ALL_SAFE, mlua::LuaOptions::new().thread_pool_size(4))?;
    let add_now = lua.create_async_function(|_, (a, b): (i64, i64)| async move { Ok(a + b) })?;
    let add_later = lua.create_async_function(|_, (a, b): (i64, i64)| async move {
        be_pending_once().await;
        Ok(a + b)
    })?;
    lua.globals().set("add_now", add_now)?;
    lua.globals().set("add_later", add_later)?;
    let add: Function = lua.load("return function(a, b) return a + b end").eval()?;
    show_calls("mlua: async host to script", || {
        (0..CALLS).fold(0, |sum, _| spin(add.call_async((black_box(sum), 1))).unwrap())
    });
    for (kind, name) in HOST_FUNCTIONS {
        let source =
            format!("return function(n) local sum = 0; for _ = 1, n do sum = {name}(sum, 1) end; return sum end");
        let run: Function = lua.load(source).eval()?;
        show_calls(&format!("mlua: script to async host, {kind}"), || spin(run.call_async(CALLS)).unwrap());
    }
    Ok(())
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

async fn ask_all_at_once(tenants: &[Tenant]) -> Result<Duration> {
    let start = Instant::now();
    let asked: Vec<_> = tenants.iter().map(|it| tokio::spawn(it.clone().ask("price", 1))).collect();
    for answer in asked {
        assert_eq!(answer.await.map_err(Error::host)??, 100);
    }
    Ok(start.elapsed())
}

/// How long the tenants take to answer a request that needs no work, one after the other.
async fn show_delays(title: &str, tenants: &[Tenant]) -> Result<()> {
    let mut times = Vec::new();
    for tenant in tenants {
        let start = Instant::now();
        assert_eq!(tenant.clone().ask("ping", 7).await?, 7);
        times.push(milliseconds(start.elapsed()));
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    times.sort_by(f64::total_cmp);
    println!("{title}: median {:.2} ms, at worst {:.2} ms", times[times.len() / 2], times[times.len() - 1]);
    Ok(())
}

async fn load_service() -> Result<()> {
    let tenants = (0..1000).map(|_| Tenant::start(0)).collect::<Result<Vec<_>>>()?;
    for round in ["first", "second"] {
        let time = milliseconds(ask_all_at_once(&tenants).await?);
        println!("{} scripts that each await {LOOKUP_TIME:?}, the {round} time: {time:.0} ms", tenants.len());
    }
    // With two, no thread is free of one.
    for count in [0, 1, 2] {
        let (rogues, neighbours) = tenants.split_at(count);
        let loops: Vec<_> = rogues.iter().map(|it| tokio::spawn(it.clone().ask("spin", 0))).collect();
        show_delays(&format!("an answer beside {count} endless loops"), neighbours).await?;
        for endless in loops {
            endless.abort();
            assert!(endless.await.is_err_and(|it| it.is_cancelled()));
        }
    }
    Ok(())
}

pub fn tenants() -> Result<()> {
    service::runtime()?.block_on(load_service())
}
