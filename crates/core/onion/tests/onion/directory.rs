use std::time::Duration;

use skybridge_base::FailureCode;
use skybridge_crypto::{Rng, kdf};
use skybridge_onion::{DirectoryEvent, HopConfig, Seed, Source, Via};
use skybridge_testkit::Dice;

use crate::cast::{self, START};
use crate::world::World;

const HOUR: Duration = Duration::from_secs(60 * 60);

#[test]
fn a_client_refuses_another_publishers_list_an_altered_one_and_an_expired_one() {
    let mut world = World::new(cast::hops(3));
    world.client = cast::client(&format!("hops.txt#{}", cast::publisher(1).pin()), 0);
    assert!(world.fail_to_build().starts_with("identityMismatch"));

    let (genuine, mut dice) = (world.list.list.clone(), Dice::new(1));
    for _ in 0..20 {
        let at = 22 + dice.below(genuine.len() - 22);
        world.list.list = genuine.clone();
        world.list.list.replace_range(at..=at, if &genuine[at..=at] == "A" { "B" } else { "A" });
        world.client = cast::client("hops.txt", 0);
        assert!(world.fail_to_build().starts_with("signatureVerificationFailed"));
    }
    assert!(world.sockets.is_empty());

    world.list.list = genuine;
    world.build();
    world.elapsed += 24 * HOUR;
    assert!(world.fail_to_build().contains("has expired"));
}

#[test]
fn a_client_that_stays_up_fetches_again_each_hour_and_outlasts_its_source() {
    let mut world = World::new(cast::hops(4));
    let fetches = |world: &World| {
        world.sockets.iter().filter(|socket| socket.url.ends_with("directory")).count()
    };
    world.build();
    world.build();
    assert_eq!(fetches(&world), 1);

    world.elapsed += HOUR;
    world.kill(crate::GUARD);
    world.build();
    assert_eq!(fetches(&world), 2);
}

#[test]
fn a_hop_takes_a_newer_list_and_keeps_it_against_an_older_or_a_foreign_one() {
    let (hops, publisher) = (cast::hops(4), cast::publisher(1));
    let directory = format!("{}#{}", cast::RELAY, publisher.pin());
    let hop = cast::hop(&HopConfig { directory, ..cast::config(0, false) }, 0);
    let old = cast::publish(&publisher, START, &hops[1..]).unwrap();
    let new = cast::publish(&publisher, START + HOUR, &hops).unwrap();
    let foreign = cast::publish(&cast::publisher(2), START + 2 * HOUR, &hops).unwrap();
    let give = |list: &str| hop.refresh(START + 2 * HOUR, Ok(list.as_bytes())).event;

    let loaded = |hops, expires, listed| Some(DirectoryEvent::Loaded { hops, expires, listed });
    assert_eq!(give(&old.list), loaded(3, old.expires, false));
    assert_eq!(give(&new.list), loaded(4, new.expires, true));
    assert_eq!(give(&new.list), None);
    for (list, fault) in [(&old.list, "is older"), (&foreign.list, "pinned key")] {
        let Some(DirectoryEvent::Trouble { message }) = give(list) else { panic!("it was taken") };
        assert!(message.starts_with("Keeping") && message.contains(fault));
    }
}

#[test]
fn a_list_needs_three_distinct_genuine_hops_and_an_exit() {
    let (hops, publisher) = (cast::hops(4), cast::publisher(1));
    let [a, b, c, exit] = [0, 1, 2, 3].map(|hop| hops[hop].descriptor());
    let publish = |text: String, days| {
        publisher.publish(START, &[("all".into(), text)], days, &mut Rng::new(&[0; 32].into()))
    };
    let log = format!("{a}\n{{\"descriptor\":\"{b}\"}}\r\n{exit}\nstarted again\n{a}");
    assert_eq!(publish(log.clone(), 1).unwrap().hops, [1, 3, 0].map(cast::address));

    let same_keys = cast::hop(&cast::config(7, false), 0).descriptor();
    let same_address = cast::hop(&cast::config(0, false), 7).descriptor();
    for (text, days, fault) in [
        (format!("{a} {exit}"), 1, "needs 3 hops"),
        (format!("{a} {b} {c}"), 1, "is an exit"),
        (format!("{log} {same_keys}"), 1, "same keys"),
        (format!("{log} {same_address}"), 1, "Two hops claim"),
        (format!("{log} {}", &c[..c.len() - 4]), 1, "all: That hop's descriptor is cut short"),
        (c.replace(":1:", ":2:"), 1, "newer SkyBridge"),
        ("nothing".into(), 1, "no descriptor"),
        (log.clone(), 0, "days"),
    ] {
        let message = publish(text, days).unwrap_err().message;
        assert!(message.contains(fault), "{message}");
    }
}

#[test]
fn a_server_needs_a_whole_pin_and_a_file_does_not() {
    let pin = "ab".repeat(32);
    let source = |via: &str| Via::parse(via).map(|via| via.source()).map_err(|fault| fault.code);
    let url = "wss://hop.example/v1/directory".into();
    assert_eq!(source(&format!("https://hop.example/#{pin}")), Ok(Source::Socket { url }));
    assert_eq!(source(&format!("a#b.txt#{pin}")), Ok(Source::File { path: "a#b.txt".into() }));
    for bad in ["", "https://hop.example", &format!("https://hop.example#{}", &pin[2..])] {
        assert_eq!(source(bad), Err(FailureCode::Usage));
    }
}

#[test]
fn a_stored_seed_of_version_1_keeps_its_keys() {
    let stored = hex::decode(STORED).unwrap();
    let seed = Seed::from_bytes(&stored).unwrap();
    assert_eq!(*seed.to_bytes(), stored);
    assert_eq!(seed.0, [1; 32].into());
    let descriptor = cast::hop(&cast::config(0, false), 1).descriptor();
    let unsigned = kdf::hash(&[&descriptor.as_bytes()[..descriptor.len() - 4420]]);
    assert_eq!([cast::publisher(1).pin(), hex::encode(unsigned)], [PIN, DESCRIPTOR_HASH]);

    for at in 0..stored.len() {
        let mut damaged = stored.clone();
        damaged[at] ^= 2;
        let fault = if at == 4 { "newer" } else { "damaged" };
        assert!(Seed::from_bytes(&damaged).unwrap_err().message.contains(fault));
        assert!(Seed::from_bytes(&stored[..at]).is_err());
    }
}

const STORED: &str =
    "5342484b0101010101010101010101010101010101010101010101010101010101010101017292d7f6506f798e";
const PIN: &str = "222a99dacfe6730189418f2e11d97945abf19fe06e95f5703fe4805bac756174";
const DESCRIPTOR_HASH: &str = "f743d48d6e44c3c5f19fe22838abf794062c71ce6f86257c1ddeebe43d6c9a03";
