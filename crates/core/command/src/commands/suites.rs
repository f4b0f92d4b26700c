use std::rc::Rc;

use serde::Serialize;
use skybridge_base::Result;
use skybridge_crypto::Provider;
use skybridge_crypto::provider::Limited;
use skybridge_device::system::Runtime;
use skybridge_handshake::{Mode, Suite, SuiteListing, catalogue, select_provider};

use crate::Context;
use crate::ui::{table, units};

const COST: [&str; 2] = ["RT", " BYTES"];

const LEGEND: &str = "\
* The default. Choose another with --suite or --provider.
RT: round trips between paired devices; a code adds one. BYTES: the handshake, both ways.
PQ: post-quantum. FS: forward secret. HIDES: whose identity an eavesdropper does not see.";

/// List the cryptographic suites, and the providers that run them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skybridge suites")]
pub struct Args {}

#[derive(Serialize)]
struct SuiteEvent<'a> {
    #[serde(flatten)]
    listing: &'a SuiteListing,
    providers: Vec<&'a str>,
}

pub fn run(context: &Context) -> Result<()> {
    let runtime = &*context.system.runtime;
    let suites = catalogue(select_provider(&runtime.providers(), None, Mode::Default)?)?;
    let (_, providers) = providers(runtime);
    for (suite, listing) in Suite::all().zip(&suites) {
        let runners = providers.iter().filter(|provider| suite.runs_on(&***provider));
        let providers = runners.map(|provider| provider.name()).collect();
        context.reporter.event("suite", SuiteEvent { listing, providers });
    }
    let tables = [recommended(&suites), signed(&suites), noise(&suites), runners(&providers)];
    context.reporter.result(&format!("{}\n\n{LEGEND}", tables.join("\n\n")));
    Ok(())
}

type Providers = Vec<Rc<dyn Provider>>;

/// The platform's providers, and all that can be named here. The default is first.
pub fn providers(runtime: &dyn Runtime) -> (Providers, Providers) {
    let available: Providers =
        runtime.providers().into_iter().chain(runtime.platform_provider()).collect();
    let limited = [Limited::ClassicOnly, Limited::Refusing].map(|it| Rc::new(it) as _);
    (available.clone(), available.into_iter().chain(limited).collect())
}

fn recommended(suites: &[SuiteListing]) -> String {
    let row = |suite: &SuiteListing| {
        Some([name_and_cost(suite), vec![suite.recommended_for.clone()?]].concat())
    };
    headed(&[&["RECOMMENDED"], &COST, &["FOR"]], suites.iter().filter_map(row))
}

fn signed(suites: &[SuiteListing]) -> String {
    let rows = suites.iter().filter(|suite| suite.family != "noise").map(|suite| {
        let algorithms = vec![suite.key_exchange.clone(), suite.cipher.clone()];
        [name_and_cost(suite), vec![yes_or_no(suite.post_quantum)], secrecy(suite), algorithms]
            .concat()
    });
    headed(&[&["WITH SIGNATURES"], &COST, &["PQ", "FS", "HIDES", "KEY EXCHANGE", "CIPHER"]], rows)
}

/// One row for each pattern, whose three variants agree in secrecy and in what they hide.
fn noise(suites: &[SuiteListing]) -> String {
    let rows = suites.iter().filter(|it| it.family == "noise" && !it.post_quantum).map(|classic| {
        let variants = suites.iter().filter(|suite| suite.name.starts_with(&classic.name));
        variants.flat_map(name_and_cost).chain(secrecy(classic)).collect()
    });
    let [classic, pq, hybrid] = [["NOISE (NOT PQ)"], ["ML-KEM-768"], ["WITH X25519 TOO"]];
    headed(&[&classic, &COST, &pq, &COST, &hybrid, &COST, &["FS", "HIDES"]], rows)
}

fn runners(providers: &[Rc<dyn Provider>]) -> String {
    let rows = providers.iter().enumerate().map(|(index, provider)| {
        let runs: Vec<_> = Suite::all().filter(|suite| suite.runs_on(&**provider)).collect();
        let share = match runs.len() {
            0 => "nothing".into(),
            count if count == Suite::all().count() => "every suite".into(),
            _ if Suite::all().all(|suite| suite.is_post_quantum() != runs.contains(&suite)) => {
                "the suites that are not PQ".into()
            }
            _ => runs.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
        };
        vec![starred(provider.name(), index == 0), share]
    });
    headed(&[&["PROVIDER", "RUNS HERE"]], rows)
}

fn headed(heading: &[&[&str]], rows: impl Iterator<Item = Vec<String>>) -> String {
    let heading = heading.concat().into_iter().map(String::from).collect();
    table(&[heading].into_iter().chain(rows).collect::<Vec<_>>())
}

fn name_and_cost(suite: &SuiteListing) -> Vec<String> {
    let (name, bytes) = (&suite.name, units::grouped(suite.handshake_bytes as u64));
    vec![starred(name, suite.is_default), format!("{:2}", suite.round_trips), format!("{bytes:>6}")]
}

fn secrecy(suite: &SuiteListing) -> Vec<String> {
    vec![yes_or_no(suite.forward_secret), format!("{:?}", suite.identity_hiding).to_lowercase()]
}

fn starred(name: &str, is_default: bool) -> String {
    if is_default { format!("{name} *") } else { name.into() }
}

fn yes_or_no(holds: bool) -> String {
    if holds { "yes" } else { "no" }.into()
}
