//! The `vm` command.

use lazuli_interp::compile::Options;
use lazuli_interp::{Cx, GcConfig, error};

fn main() {
    let path = std::env::args().next_back().unwrap_or_default();
    let text = std::fs::read(&path).unwrap_or_default();
    Cx::new(GcConfig::default()).enter(7 << 20, |cx| {
        let outcome = lazuli_cfuncs::define(cx).and_then(|()| {
            let body = cx.compile(&text, Options { label: "<main>", ..Options::new(&path) })?.body;
            cx.run_file(body)
        });
        if let Err(thrown) = outcome {
            let exception = cx.take_thrown(thrown).as_object();
            let message = exception.and_then(|it| it.field(error::field::MESSAGE).as_str());
            eprintln!("{}", message.map(|it| it.lossy()).unwrap_or_default());
        }
    });
}
