//! Times benchmarks on Lazuli and on an installed Ruby, and prints them side by side.

mod engine;
mod options;

use std::path::Path;
use std::process::ExitCode;

use engine::{Engine, Timing};
use options::{HELP, Options};

fn main() -> ExitCode {
    let result = Options::parse(std::env::args().skip(1)).and_then(|options| match options {
        Some(options) => compare(&options),
        None => {
            println!("{HELP}");
            Ok(())
        }
    });
    result.inspect_err(|message| eprintln!("lazuli-bench: {message}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// Lazuli, and then Ruby if there is one.
fn find_engines(options: &Options) -> Result<Vec<Engine>, String> {
    let ruby = match &options.ruby {
        Some(path) => Some(Engine::ruby(path.clone(), options.peer)?),
        None => {
            Engine::ruby("ruby".into(), options.peer).inspect_err(|why| eprintln!("Timing Lazuli alone: {why}")).ok()
        }
    };
    Ok([Engine::lazuli(options.vm.clone())?].into_iter().chain(ruby).collect())
}

/// The engines take turns and each keeps its best round, so that a busy moment of the machine favours neither.
fn measure(engines: &[Engine], program: &Path, options: &Options) -> Result<Vec<Timing>, String> {
    let mut best = vec![Timing { warm: f64::INFINITY, first: f64::INFINITY }; engines.len()];
    for _ in 0..options.rounds {
        for (engine, best) in engines.iter().zip(&mut best) {
            let timing = engine.time(program, options.seconds);
            *best = best.best(timing.map_err(|why| format!("failed on {}: {why}", engine.name))?);
        }
    }
    Ok(best)
}

fn print_row(name: &str, cells: impl Iterator<Item = String>) {
    println!("{name:20}{}", cells.map(|cell| format!("{cell:>16}")).collect::<String>());
}

fn speed_up_cell(ratio: f64) -> String {
    format!("{ratio:.2}x")
}

fn compare(options: &Options) -> Result<(), String> {
    let engines = find_engines(options)?;
    engines.iter().for_each(|engine| println!("{}: {}", engine.name, engine.description));
    println!();
    let titles = engines.iter().flat_map(|engine| ["warm", "first"].map(|kind| format!("{} {kind}", engine.name)));
    let speed_up_titles = engines[1..].iter().flat_map(|_| ["warm speed-up", "first speed-up"].map(String::from));
    print_row("benchmark", titles.chain(speed_up_titles));

    let (mut speed_ups, mut failures) = (Vec::new(), 0);
    for program in &options.programs {
        let name = program.file_stem().unwrap_or_default().to_string_lossy();
        match measure(&engines, program, options) {
            Ok(timings) => {
                let own = timings[0];
                let speed_up = timings.get(1).map(|ruby| [ruby.warm / own.warm, ruby.first / own.first]);
                let times = timings.iter().flat_map(|it| [it.warm, it.first]).map(|it| format!("{:.2} ms", it * 1e3));
                print_row(&name, times.chain(speed_up.into_iter().flatten().map(speed_up_cell)));
                speed_ups.extend(speed_up);
            }
            Err(why) => {
                println!("{name:20}{why}");
                failures += 1;
            }
        }
    }
    if speed_ups.len() > 1 {
        let mean =
            |column: usize| (speed_ups.iter().map(|it| it[column].ln()).sum::<f64>() / speed_ups.len() as f64).exp();
        let blanks = std::iter::repeat_n(String::new(), 2 * engines.len());
        print_row("geometric mean", blanks.chain([mean(0), mean(1)].map(speed_up_cell)));
    }
    if failures > 0 { Err(format!("{failures} of {} benchmarks failed", options.programs.len())) } else { Ok(()) }
}
