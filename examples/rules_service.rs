//! A service that prices orders with its customers' own scripts, which it does not trust.
//!
//! Each customer has a VM, so no script sees another's data. Any worker serves any customer, since a VM can move
//! between threads, and a script that misbehaves costs only its own order.

use std::sync::Mutex;
use std::time::Duration;

use lazuli::{ErrorKind, Result, Serde, Value, Vm};
use serde::{Deserialize, Serialize};

const WORKERS: usize = 4;

const SCRIPTS: [(&str, &str); 5] = [
    ("bakery", "require 'tax'; ->(order) { {cents: with_tax(order[:items].sum), note: 'with tax'} }"),
    ("books", "->(order) { {cents: order[:items].sort.drop(order[:items].size / 3).sum, note: 'three for two'} }"),
    ("spinner", "->(order) { order[:items].one? ? {cents: 1} : begin; loop {}; rescue Exception; retry; end }"),
    ("hoarder", "->(order) { all = []; loop { all << 'x' * 1_000_000 } }"),
    ("snoop", "->(order) { {cents: 0, note: File.read('prices.db')} }"),
];

#[derive(Serialize)]
struct Order {
    id: usize,
    items: Vec<u32>,
}

#[derive(Deserialize)]
struct Price {
    cents: u32,
    note: Option<String>,
}

struct Customer {
    name: &'static str,
    vm: Mutex<Vm>,
    rule: Value,
}

impl Customer {
    fn new((name, source): (&'static str, &str)) -> Result<Customer> {
        let vm = Vm::builder()
            .memory_limit(16 << 20)
            .time_limit(Duration::from_secs(1))
            .stack_limit(1 << 20)
            .stdout(std::io::sink())
            .stderr(std::io::sink())
            .loader(|name| Ok((name == "tax").then(|| "def with_tax(cents) = cents * 120 / 100".into())))
            .build()?;
        let rule = vm.run(&vm.compile(source, &format!("{name}.rb"))?)?;
        Ok(Customer { name, vm: Mutex::new(vm), rule })
    }

    fn price(&self, order: &Order) -> String {
        let vm = self.vm.lock().expect("no worker panics");
        let answer = match vm.call_proc(&self.rule, Serde(order)) {
            Ok(Serde(Price { cents, note })) => format!("{cents} cents, {}", note.as_deref().unwrap_or("no note")),
            Err(error) if error.kind() == ErrorKind::TimeLimit => "refused: too slow".into(),
            Err(error) if error.kind() == ErrorKind::MemoryLimit => "refused: too large".into(),
            Err(error) => format!("failed: {}", error.message()),
        };
        format!("order {} for {}: {answer}", order.id, self.name)
    }
}

fn main() -> Result<()> {
    let customers = SCRIPTS.into_iter().map(Customer::new).collect::<Result<Vec<_>>>()?;
    let baskets = [vec![300, 1200, 500], vec![250]];
    let orders = baskets.iter().flat_map(|items| customers.iter().map(move |customer| (customer, items.clone())));
    let queue = Mutex::new(orders.enumerate().map(|(id, (customer, items))| (customer, Order { id, items })));
    let work = || {
        let next = || queue.lock().expect("no worker panics").next();
        std::iter::from_fn(next).map(|(customer, order)| customer.price(&order)).collect::<Vec<_>>()
    };
    let mut answers: Vec<String> = std::thread::scope(|threads| {
        let workers: Vec<_> = (0..WORKERS).map(|_| threads.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("no worker panics")).collect()
    });
    answers.sort();
    println!("{}", answers.join("\n"));
    Ok(())
}
