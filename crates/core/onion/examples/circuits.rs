//! The part of `npm run bench -- circuits` that needs no sockets. It takes the topologies as
//! JSON, the trials for each and the rounds of handshakes, and prints JSON.
#![allow(clippy::unwrap_used, dead_code, reason = "it shares the tests' simulation")]

#[path = "../tests/onion/cast.rs"]
mod cast;
#[path = "../tests/onion/line.rs"]
mod line;
#[path = "../tests/onion/world.rs"]
mod world;

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};
use skybridge_crypto::provider::RustCrypto;
use skybridge_crypto::{Provider, Rng};
use skybridge_onion::TunnelOutput;
use skybridge_onion::ntor::{PrivateKeys, Variant};
use skybridge_testkit::Dice;

use crate::line::Leg;
use crate::world::World;

const BATCH: u32 = 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Topology {
    links: u32,
    delay_ms: f64,
    megabits: f64,
    loss_percent: f64,
}

impl Topology {
    /// The links share the delay and the loss, and are dealt out to the legs from the user's.
    fn legs(&self) -> [Leg; 4] {
        [0, 1, 2, 3].map(|leg| {
            let share = f64::from((self.links + 3 - leg) / 4) / f64::from(self.links);
            if share == 0.0 {
                return Leg::LOCAL;
            }
            Leg {
                delay: Duration::from_secs_f64(self.delay_ms * share / 1000.0),
                bits_per_second: self.megabits * 1e6,
                loss: self.loss_percent * share / 100.0,
            }
        })
    }
}

fn main() {
    let [topologies, trials, rounds] = [1, 2, 3].map(|index| std::env::args().nth(index).unwrap());
    let topologies: BTreeMap<String, Topology> = serde_json::from_str(&topologies).unwrap();
    let mut seed = 0;
    let mut trial = |topology| {
        seed += 1;
        simulate(topology, seed)
    };
    let simulated: BTreeMap<_, Vec<_>> = topologies
        .iter()
        .map(|(name, it)| (name, (0..trials.parse().unwrap()).map(|_: u32| trial(it)).collect()))
        .collect();
    println!(
        "{}",
        json!({ "handshakes": handshakes(rounds.parse().unwrap()), "trials": simulated })
    );
}

/// Milliseconds to build the circuit and then for the GET, or null if it did not open.
fn simulate(topology: &Topology, seed: u64) -> Value {
    let mut world = World::new(cast::hops(3));
    (world.legs, world.dice) = (topology.legs(), Dice::new(seed));
    world.client = cast::client("hops.txt", seed as u8);
    world.dial();
    world.run(60);
    let millis = |span: Duration| span.as_secs_f64() * 1000.0;
    match world.outputs[..] {
        [(built, TunnelOutput::Built { .. }), (opened, TunnelOutput::Opened), ..] => {
            json!({ "buildMs": millis(built), "getMs": millis(opened - built) })
        }
        _ => Value::Null,
    }
}

/// For each variant its sizes and, by provider, the microseconds for both ends in each round.
fn handshakes(rounds: usize) -> Vec<Value> {
    let providers: [Rc<dyn Provider>; 2] = [skybridge_oqs::provider(), Rc::new(RustCrypto)];
    let variants: Vec<_> = Variant::PUBLISHED.into_iter().chain([Variant::AUTHENTICATED]).collect();
    let mut times = vec![BTreeMap::<_, Vec<f64>>::new(); variants.len()];
    let mut rng = Rng::new(&[1; 32].into());
    for _ in 0..rounds {
        for (variant, times) in variants.iter().zip(&mut times) {
            for provider in &providers {
                let micros = time(*variant, &**provider, &mut rng).as_secs_f64() * 1e6;
                times.entry(provider.name()).or_default().push(micros);
            }
        }
    }
    let row = |(variant, micros): (Variant, _)| {
        let (onionskin, reply) = (variant.onionskin_len(), variant.reply_len());
        json!({ "name": variant.name, "onionskin": onionskin, "reply": reply, "micros": micros })
    };
    variants.into_iter().zip(times).map(row).collect()
}

fn time(variant: Variant, provider: &dyn Provider, rng: &mut Rng) -> Duration {
    let hop = PrivateKeys::new(provider, [7; 20], &rng.secret()).unwrap();
    let start = Instant::now();
    for _ in 0..BATCH {
        let begun = variant.begin(provider, hop.public(), rng).unwrap();
        let (reply, keys) = variant.answer(provider, &hop, begun.onionskin(), rng).unwrap();
        assert_eq!(begun.finish(&reply).unwrap(), keys);
    }
    start.elapsed() / BATCH
}
