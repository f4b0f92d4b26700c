//! What each party sees, and what becomes of a cell that one of them meddles with.

use std::collections::{BTreeSet, HashSet};

use data_encoding::BASE64URL_NOPAD;
use skybridge_onion::{CELL_LEN, Hop, HopConfig, Message, TunnelOutput};
use skybridge_testkit::Dice;

use crate::world::{Party, World};
use crate::{EXIT, GUARD, MIDDLE, cast, text};

const CHAIN: [Party; 5] = [Party::User, GUARD, MIDDLE, EXIT, Party::Relay];
const PAYLOAD: &str = "a message for the relay alone";

/// Each direction of each socket that carries cells.
fn legs() -> impl Iterator<Item = [Party; 2]> {
    CHAIN[..4].windows(2).flat_map(|pair| [[pair[0], pair[1]], [pair[1], pair[0]]])
}

/// The ID follows the signing key in a descriptor.
fn id_of(world: &World, hop: usize) -> Vec<u8> {
    let descriptor = world.hops[hop].descriptor();
    let encoded = descriptor.rsplit(':').next().unwrap();
    BASE64URL_NOPAD.decode(encoded.as_bytes()).unwrap()[1952..][..20].into()
}

#[test]
fn each_party_sees_only_its_neighbours() {
    let mut world = World::open();
    (0..3).for_each(|_| world.say(text(PAYLOAD)));
    world.run(1);
    assert_eq!(world.heard(), [0; 3].map(|_| text(PAYLOAD)));

    let met: BTreeSet<_> = world.sockets.iter().map(|socket| socket.parties).collect();
    assert_eq!(met, CHAIN.windows(2).map(|pair| [pair[0], pair[1]]).collect());

    // The list, which the guard also serves, names every hop and says nothing of this circuit.
    let sockets = || world.sockets.iter().filter(|socket| !socket.url.ends_with("directory"));
    let who_sees = |needle: &[u8]| {
        let has_it = |bytes: &[u8]| bytes.windows(needle.len()).any(|window| window == needle);
        let seen_on = sockets().filter(|socket| {
            has_it(socket.url.as_bytes())
                || socket.sent.iter().flatten().any(|message| has_it(message.as_bytes()))
        });
        seen_on.flat_map(|socket| socket.parties).collect::<Vec<_>>()
    };
    for hop in 0..3 {
        assert_eq!(who_sees(&id_of(&world, hop)), CHAIN[hop..][..2]);
        assert_eq!(who_sees(format!("hop{hop}.example").as_bytes()), CHAIN[hop..][..2]);
    }
    for secret in [PAYLOAD, "relay.example", "secret-token"] {
        assert_eq!(who_sees(secret.as_bytes()), [EXIT, Party::Relay]);
    }

    // Nothing that one leg carries can be recognised on another, nor a repeated message on one.
    let mut blocks = HashSet::new();
    for socket in sockets().filter(|socket| socket.parties[1] != Party::Relay) {
        for message in socket.sent.iter().flatten() {
            assert_eq!(message.as_bytes().len() % CELL_LEN, 0);
            let windows = message.as_bytes().windows(16);
            let mut telling = windows.filter(|it| it.iter().filter(|&&byte| byte == 0).count() < 4);
            assert!(telling.all(|window| blocks.insert(window)));
        }
    }
}

#[test]
fn an_altered_repeated_reordered_dropped_or_cut_cell_ends_the_circuit() {
    type Fault = fn([Vec<u8>; 2], &mut Dice) -> Vec<Vec<u8>>;
    let faults: [(Fault, usize); 5] = [
        (
            |[mut first, second], dice| {
                dice.corrupt(&mut first);
                vec![first, second]
            },
            0,
        ),
        (|[first, second], _| vec![first.clone(), first, second], 1),
        (|[first, second], _| vec![second, first], 0),
        (|[_, second], _| vec![second], 0),
        (|[first, second], _| vec![first[1..].into(), second], 0),
    ];
    let mut world = World::open();
    for (seed, leg) in legs().enumerate() {
        for (fault, unharmed) in faults {
            world.tamper = Box::new(|_, message| vec![message]);
            world.build();
            world.sockets.iter_mut().for_each(|socket| socket.sent = Default::default());
            let (mut held, mut dice) = (None, Dice::new(seed as u64));
            world.tamper = Box::new(move |parties, message| {
                if parties != leg {
                    return vec![message];
                }
                let Some(first) = held.replace(message.as_bytes().to_vec()) else { return vec![] };
                let cells = fault([first, message.as_bytes().into()], &mut dice);
                cells.into_iter().map(Message::Binary).collect()
            });
            world.say(text("first"));
            world.say(text("second"));
            world.run(1);

            let is_forward = leg[0] < leg[1];
            let arrived = if is_forward { world.sent_to_relay() } else { world.heard() };
            assert_eq!(arrived, [text("first")][..unharmed], "{leg:?}");
            assert!(world.is_torn_down(), "{leg:?}");
        }
    }
}

#[test]
fn no_circuit_opens_if_any_cell_that_builds_it_is_altered() {
    let mut world = World::open();
    for (seed, leg) in legs().enumerate() {
        let mut dice = Dice::new(seed as u64);
        let cells = 4 - CHAIN.iter().position(|party| leg.contains(party)).unwrap();
        // The first two are a version and a position, and the last is padding or a tag.
        let places = (0..cells).flat_map(|cell| [0, 1, 2000, CELL_LEN - 1].map(|at| (cell, at)));
        for (cell, at) in places {
            let (mut count, bit) = (0, 1 << dice.below(2));
            world.tamper = Box::new(move |parties, message| {
                count += usize::from(parties == leg);
                let mut bytes = message.as_bytes().to_vec();
                if parties == leg && count == cell + 1 {
                    bytes[at] ^= bit;
                }
                vec![Message::Binary(bytes)]
            });
            world.fail_to_build();
            assert!(world.is_torn_down(), "{leg:?}, cell {cell}, byte {at}");
        }
    }
}

#[test]
fn the_list_is_never_fetched_from_the_relay_in_use_or_from_the_exit() {
    let mut world = World::new(cast::hops(3));
    let from = |server: &str| cast::client(&format!("{server}#{}", world.list.pin), 0);
    let failure = from("http://RELAY.example/list").open(world.now(), cast::ROOM).unwrap_err();
    assert!(failure.message.contains("would show it your address"));

    world.client = from(&cast::address(2));
    assert!(world.fail_to_build().contains("knows your address"));
    assert_eq!(world.sockets.len(), 1);
}

/// The user has the list as a file, so no hop is the guard for having served it.
fn six_exits() -> World {
    let mut world = World::new((0..6).map(|it| cast::hop(&cast::config(it, true), it)).collect());
    world.client = cast::client("hops.txt", 1);
    world
}

/// The guards of twelve circuits that are begun before any is built.
fn guards_dialled(hops: &[Hop]) -> HashSet<String> {
    let list = cast::publish(&cast::publisher(99), cast::START, hops).unwrap().list;
    let client = cast::client("hops.txt", 1);
    let dialled = (0..12).map(|_| {
        let mut tunnel = client.open(cast::START, cast::ROOM).unwrap();
        tunnel.fetched(cast::START, Ok(list.as_bytes()));
        match std::iter::from_fn(|| tunnel.poll(cast::START)).last() {
            Some(TunnelOutput::Dial { url }) => url,
            other => panic!("{other:?}"),
        }
    });
    dialled.collect()
}

#[test]
fn circuits_that_are_begun_together_share_a_guard() {
    assert_eq!(guards_dialled(&cast::hops(8)).len(), 1);
}

#[test]
fn the_guard_is_neither_on_the_relays_machine_nor_an_exit_if_another_will_do() {
    let hops = (0..9).map(|it| {
        let address = match it {
            0..4 => format!("{}:{}", cast::RELAY, 8421 + it),
            _ => cast::address(it),
        };
        cast::hop(&HopConfig { address, ..cast::config(it, it > 4) }, it)
    });
    let guards = guards_dialled(&hops.collect::<Vec<_>>());
    assert_eq!(guards, HashSet::from(["ws://hop4.example/v1/circuit".to_string()]));
}

#[test]
fn a_guard_does_not_become_the_exit_when_every_other_has_failed() {
    let mut world = six_exits();
    world.kill(Party::Relay);
    for _ in 0..3 {
        world.fail_to_build();
    }
    let ends = || world.sockets.iter().map(|socket| socket.parties);
    let guards: BTreeSet<_> = ends().filter(|it| it[0] == Party::User).map(|it| it[1]).collect();
    let exits: BTreeSet<_> = ends().filter(|it| it[1] == Party::Relay).map(|it| it[0]).collect();
    assert_eq!((guards.len(), exits.len()), (1, 5));
    assert!(guards.is_disjoint(&exits));
}

#[test]
fn one_guard_is_kept_while_the_other_hops_change() {
    let mut world = six_exits();
    let paths: Vec<_> = (0..12).map(|_| world.build()).collect();
    let distinct = |place: usize| paths.iter().map(|it| &it[place]).collect::<HashSet<_>>().len();
    assert!(distinct(0) == 1 && distinct(1) > 2 && distinct(2) > 2);
    assert!(paths.iter().all(|path| path.iter().collect::<HashSet<_>>().len() == 3));
}
