//! Times benchmarks on Lazuli and on an installed Ruby, and prints them side by side.

mod engine;
mod options;
mod report;

use std::process::ExitCode;

use engine::{Engine, Trial, geometric_mean, measure};
use options::{HELP, Options};

fn main() -> ExitCode {
    let result = Options::parse(std::env::args().skip(1)).and_then(|options| match options {
        Some(options) => {
            options.report.as_ref().map_or_else(|| compare(&options), |suite| report::write(&options, suite))
        }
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
        let trial = Trial { program, part: None, seconds: options.seconds };
        match measure(&engines.iter().collect::<Vec<_>>(), &trial, options.rounds) {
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
        let mean = |column: usize| geometric_mean(speed_ups.iter().map(|it| it[column]));
        let blanks = std::iter::repeat_n(String::new(), 2 * engines.len());
        print_row("geometric mean", blanks.chain([mean(0), mean(1)].map(speed_up_cell)));
    }
    if failures > 0 { Err(format!("{failures} of {} benchmarks failed", options.programs.len())) } else { Ok(()) }
}
