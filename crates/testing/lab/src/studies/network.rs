//! Handshakes over simulated networks. The clock is virtual, so computing takes no time.

use std::time::Duration;

use skybridge_handshake::ReplayCache;
use skybridge_testkit::{Conditions, Dice, Route, Simulation, Transit};

use super::negotiation::paired;
use super::{Arguments, Outcome, millis};

const RETRIES: u32 = 2;
const LEAST_HOLDUP: Duration = Duration::from_millis(50);
const MOST_HOLDUP: Duration = Duration::from_millis(150);

/// Takes a round trip and how far it may vary either way.
pub fn conditions(arguments: &mut Arguments<'_>) -> Outcome<Conditions> {
    let (round_trip, jitter) = (arguments.span()?, arguments.span()?);
    Ok(Conditions { delay: round_trip.saturating_sub(jitter) / 2, jitter, ..Conditions::default() })
}

/// Round trip; Mbit/s; loss; trials; the length of each message. Gives each trial's time to open a
/// TCP connection and pass those messages in turn.
pub fn route(arguments: &mut Arguments<'_>) -> Outcome {
    let (round_trip, rate) = (arguments.span()?, arguments.parse::<f64>()?);
    let route = Route { round_trip, bits_per_second: rate * 1e6, loss: arguments.parse()? };
    let (trials, lens) = (arguments.parse::<u32>()?, arguments.remaining_numbers()?);
    let mut dice = Dice::new(0);
    let trial = |_| {
        let opening = route.connect(&mut dice);
        millis(lens.iter().fold(opening, |time, &len| time + route.deliver(len, &mut dice)))
    };
    Ok((0..trials).map(trial).collect())
}

/// Provider; suite; round trip; jitter; share of frames lost; share held up; runs. Gives the time
/// until both sides have a session, or null. A lost frame is sent again after the longest round
/// trip, and once more after twice that.
pub fn connect(arguments: &mut Arguments<'_>) -> Outcome {
    let [mut caller, mut listener] = paired(arguments)?;
    let conditions = conditions(arguments)?;
    let (loss, lateness): (f64, f64) = (arguments.parse()?, arguments.parse()?);
    let timeout = (conditions.delay + conditions.jitter) * 2;
    let mut dice = Dice::new(u64::MAX / 2);
    let mut impair = |transit: &mut Transit| {
        let losses = (0..=RETRIES).take_while(|_| dice.chance(loss)).count() as u32;
        transit.copies = usize::from(losses <= RETRIES);
        transit.delay = timeout * ((1 << losses) - 1);
        if dice.chance(lateness) {
            transit.delay += LEAST_HOLDUP + dice.up_to(MOST_HOLDUP - LEAST_HOLDUP);
        }
    };
    let run = |seed| {
        listener.replays = ReplayCache::default();
        let network = Simulation::over(conditions, seed).tampering(&mut impair);
        let run = network.by_pairing(&mut caller, &mut listener);
        let is_complete = run.traces().iter().all(|trace| trace.session().is_some());
        is_complete.then(|| run.initiator.ended.max(run.responder.ended).0)
    };
    Ok((0..arguments.parse::<u64>()?).map(run).collect())
}
