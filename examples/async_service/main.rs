//! A service on tokio with 1,000 tenants on two threads. Their scripts await the host, and none can hold up the others.

mod tenants;

use lazuli::{Error, Result};
use tenants::Tenant;

const TENANTS: i64 = 1000;

/// Asks them all at once, and counts the right answers. A tenant's markup is its number.
async fn count_right_prices(tenants: &[(i64, Tenant)]) -> Result<usize> {
    let asked: Vec<_> = tenants.iter().map(|(markup, it)| (markup, tokio::spawn(it.clone().ask("price", 3)))).collect();
    let mut right = 0;
    for (markup, answer) in asked {
        if answer.await.map_err(Error::host)?? == 3 * (100 + markup) {
            right += 1;
        }
    }
    Ok(right)
}

async fn run() -> Result<()> {
    let tenants = (0..TENANTS).map(|number| Ok((number, Tenant::start(number)?))).collect::<Result<Vec<_>>>()?;
    println!("{} of {} tenants gave the right price", count_right_prices(&tenants).await?, tenants.len());

    let (rogue, neighbours) = (&tenants[0].1, &tenants[1..]);
    let endless = tokio::spawn(rogue.clone().ask("spin", 0));
    println!("{} of {} did so again beside an endless loop", count_right_prices(neighbours).await?, neighbours.len());
    endless.abort();
    if endless.await.is_err_and(|it| it.is_cancelled()) {
        println!("the endless loop was still running, and was cancelled");
    }
    println!("its tenant then gave a price of {}", rogue.clone().ask("price", 3).await?);

    if let Err(error) = rogue.clone().ask("hoard", 0).await {
        println!("a hoarder was refused: {}", error.message());
    }
    Ok(())
}

fn main() -> Result<()> {
    tenants::runtime()?.block_on(run())
}
