//! A game whose behaviour is a script, which is loaded again whenever its file changes.
//!
//! The host owns the world and lends it to the script for each frame. Run it with the path of a script, such as
//! `examples/game.rb`, and press Enter for each frame; edit the file in between.

use std::time::Duration;

use lazuli::{Block, ClassBuilder, HostClass, Lent, Result, Tracer, Value, Vm};

const WIDTH: usize = 12;

/// Rust's state, which Ruby can reach only during a frame.
#[derive(Default)]
struct World {
    frame: u32,
    ball: usize,
}

impl HostClass for World {
    const NAME: &'static str = "Game::World";

    fn define(class: &mut ClassBuilder<Self>) {
        class.method("frame", |_, this, ()| Ok(this.frame));
        class.method("ball", |_, this, ()| Ok(this.ball));
        class.method_mut("ball=", |_, this, place: usize| {
            this.ball = place % WIDTH;
            Ok(())
        });
    }
}

/// An object that scripts make. It holds a block, which may refer back to it.
struct Timer {
    period: u32,
    action: Value,
}

impl HostClass for Timer {
    const NAME: &'static str = "Game::Timer";

    fn define(class: &mut ClassBuilder<Self>) {
        class.constructor(|_, (period, Block(action))| Ok(Timer { period, action }));
        class.method("tick", |vm, this, frame: u32| match frame.checked_rem(this.period) {
            Some(0) => vm.call_proc(&this.action, ()),
            _ => Ok(()),
        });
    }

    fn trace(&self, tracer: &mut Tracer) {
        tracer.visit(&self.action);
    }
}

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or("examples/game.rb".into());
    let vm = Vm::builder().time_limit(Duration::from_secs(2)).build()?;
    vm.define_class::<Timer>()?;
    let (mut world, mut loaded) = (World::default(), String::new());
    for line in std::io::stdin().lines() {
        line?;
        let source = std::fs::read_to_string(&path)?;
        if source != loaded {
            // A script with a mistake leaves the game running on the one before.
            if let Err(error) = vm.compile(&source, "game.rb").and_then(|script| vm.run::<()>(&script)) {
                println!("not loaded: {}", error.class_name());
            }
            loaded = source;
        }
        world.frame += 1;
        if let Err(error) = vm.call_function::<()>("update", Lent::new(&mut world)) {
            println!("{error}");
        }
        println!("|{}o{}|", " ".repeat(world.ball), " ".repeat(WIDTH - 1 - world.ball));
    }
    Ok(())
}
