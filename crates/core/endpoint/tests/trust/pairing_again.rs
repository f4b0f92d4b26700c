//! A pairing is cut off after each message and each write in turn.

use std::collections::BTreeSet;
use std::time::Duration;

use skybridge_handshake::{Grant, Side, TrustRecord};

use crate::network::{DESK, LAPTOP, Network};

#[derive(Clone, Copy, Debug)]
enum Cut {
    Kill(usize),
    Interrupt(usize),
    Network,
}

const CUTS: [Cut; 5] = [
    Cut::Kill(DESK),
    Cut::Kill(LAPTOP),
    Cut::Interrupt(DESK),
    Cut::Interrupt(LAPTOP),
    Cut::Network,
];

struct Aftermath {
    network: Network,
    /// Whether each side told its user that the pairing was made.
    succeeded: [bool; 2],
}

/// What a pairing that begins with these homes can leave, one for each cut point.
fn aftermaths(before: &Network, cut: Cut) -> impl Iterator<Item = Aftermath> {
    (0..).map_while(move |steps| {
        let mut network = before.restarted();
        let programs = network.begin_pairing();
        let end = network.now + Duration::from_secs(5);
        while programs.iter().all(|&it| network.programs[it].info().is_none()) {
            assert!(network.step(end));
        }
        (0..steps).all(|_| network.step(end)).then_some(())?;
        match cut {
            Cut::Kill(side) => network.kill(programs[side]),
            Cut::Interrupt(side) => network.interrupt(programs[side]),
            Cut::Network => network.cut_off(),
        }
        network.run(1800.0);
        let succeeded = programs.map(|index| {
            let program = &network.programs[index];
            assert!(program.is_dead || program.outcome.is_some());
            !program.is_dead && program.outcome == Some(Ok(()))
        });
        Some(Aftermath { network: network.restarted(), succeeded })
    })
}

/// For each side, whether it has its first pairing still, and whether it has a successor.
fn shape(network: &Network, old: &str) -> [(bool, bool); 2] {
    let records = network.homes.each_ref().map(|home| home.record().unwrap());
    records.map(|record| (record.fingerprint() == old, record.pairings().count() > 1))
}

fn fingerprint(network: &Network) -> String {
    network.homes[DESK].record().unwrap().fingerprint()
}

#[test]
fn wherever_it_is_cut_the_two_can_still_meet_both_ways() {
    let mut before = Network::paired();
    before.homes[DESK].change(|record| record.rename("mine"));
    let old = fingerprint(&before);
    let mut shapes = BTreeSet::new();
    for cut in CUTS {
        for Aftermath { mut network, succeeded } in aftermaths(&before, cut) {
            let shape = shape(&network, &old);
            for side in [DESK, LAPTOP] {
                let record = network.homes[side].record().unwrap();
                assert_eq!(record.name(), ["mine", "desk"][side]);
                assert_eq!(record.grants.contains(Grant::Files), shape[side].0, "{cut:?}");
                assert!(!succeeded[side] || shape[side] == (false, false), "{cut:?}");
                if !shape[side].0 {
                    let theirs = network.homes[1 - side].record().unwrap();
                    assert!(theirs.pairings().any(|it| it.fingerprint() == record.fingerprint()));
                    network.homes[side].change(|record| record.grants.allow(Grant::Files));
                }
            }
            if !shapes.insert(shape) {
                continue;
            }
            for caller in [DESK, LAPTOP] {
                let mut network = network.restarted();
                let used = network.deliver_from(caller);
                assert_eq!(used == old, shape.iter().all(|side| side.0), "{shape:?}");
                assert_eq!(network.deliver_from(1 - caller), used);
                let held = network.homes.each_ref().map(|it| it.record().unwrap().fingerprint());
                assert_eq!(held, [used.clone(), used], "the one in use has become the only one");
            }
        }
    }
    let (untouched, both, renewed) = ((true, false), (true, true), (false, false));
    let expected = [
        [untouched, untouched],
        [untouched, both],
        [both, untouched],
        [both, both],
        [both, renewed],
        [renewed, both],
        [renewed, renewed],
    ];
    assert_eq!(shapes, expected.into());
}

#[test]
fn a_second_cut_does_not_lose_what_the_first_left_in_common() {
    let before = Network::paired();
    let old = fingerprint(&before);
    let is_uneven = |it: &Aftermath| shape(&it.network, &old) == [(true, true), (false, false)];
    let uneven = aftermaths(&before, Cut::Kill(DESK)).find(is_uneven).unwrap().network;
    for Aftermath { network, .. } in aftermaths(&uneven, Cut::Kill(LAPTOP)) {
        let [ours, theirs] = network.homes.each_ref().map(|home| {
            home.record().unwrap().pairings().map(|it| it.fingerprint()).collect::<BTreeSet<_>>()
        });
        assert!(!ours.is_disjoint(&theirs));
    }
}

#[test]
fn a_first_pairing_that_one_side_reports_is_held_by_both() {
    let mut only_one_reported = 0;
    for cut in CUTS {
        for Aftermath { network, succeeded } in aftermaths(&Network::new(), cut) {
            let [ours, theirs] = network.homes.map(|home| Some(home.record()?.fingerprint()));
            assert!(succeeded == [false; 2] || (ours.is_some() && ours == theirs), "{cut:?}");
            only_one_reported +=
                usize::from(matches!(cut, Cut::Network) && succeeded[0] != succeeded[1]);
        }
    }
    assert!(only_one_reported > 0, "the last message was never lost");
}

#[test]
fn a_finished_one_keeps_the_name_and_drops_the_grants() {
    let mut network = Network::paired();
    let old = fingerprint(&network);
    network.homes[LAPTOP].identity.name = "renamed".into();
    network.pair();
    let record = network.homes[DESK].record().unwrap();
    assert_eq!((record.name(), record.grants.to_vec()), ("laptop", vec![]));
    assert_eq!(shape(&network, &old), [(false, false); 2]);
}

#[test]
fn a_successor_that_never_came_into_use_is_forgotten() {
    let before = Network::paired();
    let old = fingerprint(&before);
    let is_unsettled = |it: &Aftermath| shape(&it.network, &old) == [(true, true); 2];
    let mut network = aftermaths(&before, Cut::Network).find(is_unsettled).unwrap().network;
    network.run(3600.0);
    assert_eq!(network.deliver_from(DESK), old);
    assert_eq!(shape(&network, &old), [(true, false); 2]);
}

#[test]
fn two_at_once_leave_one_in_common_in_whatever_order_they_are_stored() {
    let earlier = Network::paired().homes[DESK].record().unwrap();
    let [first, second] = [1u8, 2].map(|secret| {
        let (keys, secret) = (earlier.keys().clone(), [secret; 32].into());
        let mut record = TrustRecord::new("laptop", keys, secret, Side::Maker, earlier.created());
        record.succeed(&earlier);
        record
    });
    for order in [[&first, &second], [&second, &first]] {
        let mut record = earlier.clone();
        order.iter().for_each(|&new| record.renew(new.clone()));
        order.iter().for_each(|new| record.complete_renewal(&new.fingerprint()));
        let held: Vec<_> = record.pairings().map(|it| it.fingerprint()).collect();
        assert_eq!(held, [order[1].fingerprint(), order[0].fingerprint()]);
        assert_eq!(record.without(&held[0]).unwrap().fingerprint(), held[1]);
    }
}

#[test]
fn pairings_that_are_cut_off_again_and_again_do_not_pile_up() {
    let mut network = Network::paired();
    let old = fingerprint(&network);
    let newest = |it: &Network| it.homes[DESK].record().unwrap().pairings().last().unwrap();
    for _ in 0..5 {
        let has_another = |it: &Aftermath| newest(&it.network).created() > network.now;
        let next = aftermaths(&network, Cut::Kill(DESK)).find(has_another).unwrap().network;
        network = next;
    }
    assert_eq!(network.homes[DESK].record().unwrap().pairings().count(), 4);
    assert_eq!(network.deliver_from(DESK), old);
}
