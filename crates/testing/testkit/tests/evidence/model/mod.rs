//! An exhaustive search over what a network can do to the real policy and handshake code.

mod device;
mod network;

use skybridge_handshake::{Mode, Role, Suite};
use skybridge_testkit::{is_thorough, paired};
use stateright::{Checker, Model};

use self::device::Device;
use self::network::{NEVER_CLASSIC_UNDER_STRICT, NEVER_DOWNGRADED_REMOTELY, Network};

/// Paired devices with no post-quantum floor, which would hide a fault in the policy.
fn devices(initiator: Mode, responder: Mode) -> [Device; 2] {
    let (alice, bob) = paired();
    [(Role::Initiator, alice, initiator), (Role::Responder, bob, responder)].map(
        |(role, mut actor, mode)| Device {
            role,
            record: actor.record().clone(),
            mode,
            suite: None,
            is_classic_only: false,
            retries_classic: false,
        },
    )
}

fn search(devices: [Device; 2]) -> impl Checker<Network> {
    search_within(2, devices)
}

/// A thorough run allows the attacker one more disturbance.
fn search_within(budget: u8, devices: [Device; 2]) -> impl Checker<Network> {
    let network = Network::new(devices, budget + u8::from(is_thorough()));
    let checker = network.checker().spawn_bfs().join();
    println!("{} states", checker.unique_state_count());
    checker
}

#[test]
fn two_post_quantum_devices_under_each_pair_of_policies() {
    for initiator in [Mode::Default, Mode::Strict] {
        for responder in [Mode::Default, Mode::Strict] {
            search(devices(initiator, responder)).assert_properties();
        }
    }
}

#[test]
fn a_classic_only_initiator_against_each_policy() {
    for responder in Mode::ALL {
        let [initiator, responder] = devices(Mode::Default, responder);
        search([Device { is_classic_only: true, ..initiator }, responder]).assert_properties();
    }
}

#[test]
fn each_policy_against_a_classic_only_responder() {
    for initiator in Mode::ALL {
        let [mut initiator, responder] = devices(initiator, Mode::Default);
        initiator.record.suites = vec![Suite::CLASSIC.id()];
        search([initiator, Device { is_classic_only: true, ..responder }]).assert_properties();
    }
}

#[test]
fn fetching_a_static_key_over_a_classic_channel() {
    let [mut initiator, responder] = devices(Mode::StrictBootstrap, Mode::StrictBootstrap);
    initiator.record.forget_kem_keys();
    // Two handshakes in a row make this search far wider than the others.
    search_within(1, [Device { suite: Some(Suite::MLKEM768), ..initiator }, responder])
        .assert_properties();
}

#[test]
fn a_planted_fallback_on_failure_is_found() {
    let [initiator, responder] = devices(Mode::Strict, Mode::Default);
    let checker = search_within(1, [Device { retries_classic: true, ..initiator }, responder]);
    checker.assert_any_discovery(NEVER_CLASSIC_UNDER_STRICT);
    checker.assert_any_discovery(NEVER_DOWNGRADED_REMOTELY);
}
