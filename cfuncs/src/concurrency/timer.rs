//! The clock that ends a thread's turn. It ticks only while another thread may have something to do.

use std::sync::Arc;
use std::time::Duration;

use lazuli_interp::Interrupter;
use parking_lot::{Condvar, Mutex};

const TURN: Duration = Duration::from_millis(25);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Rest,
    Tick,
    End,
}

pub struct Timer {
    shared: Arc<(Mutex<Order>, Condvar)>,
    order: Order,
}

impl Timer {
    /// Gives none if the system has no thread to spare. Threads then switch only where they block.
    pub fn start(interrupter: Interrupter) -> Option<Timer> {
        let shared = Arc::new((Mutex::new(Order::Rest), Condvar::new()));
        let timer = Timer { shared: shared.clone(), order: Order::Rest };
        let tick = move || {
            let mut order = shared.0.lock();
            while *order != Order::End {
                if *order == Order::Rest {
                    shared.1.wait(&mut order);
                } else if shared.1.wait_for(&mut order, TURN).timed_out() && *order == Order::Tick {
                    interrupter.ring();
                }
            }
        };
        std::thread::Builder::new().name("lazuli-timer".into()).stack_size(64 << 10).spawn(tick).ok().map(|_| timer)
    }

    pub fn set_ticking(&mut self, ticks: bool) {
        self.give(if ticks { Order::Tick } else { Order::Rest });
    }

    fn give(&mut self, order: Order) {
        if std::mem::replace(&mut self.order, order) != order {
            *self.shared.0.lock() = order;
            self.shared.1.notify_one();
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.give(Order::End);
    }
}
