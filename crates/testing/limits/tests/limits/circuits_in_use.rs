//! The queues and the waits of a circuit. In a queue, each message counts 128 bytes more than its
//! length.

use std::iter::repeat_n;
use std::time::Duration;

use skybridge_base::{Failure, Result};
use skybridge_onion::{CELL_LEN, HopConfig, Message, Passage, TunnelOutput};

use crate::cast::{self, START};
use crate::line::Leg;
use crate::world::{Owner, Party, World};
use crate::{assert_limit, capped};

const GUARD: Party = Party::Hop(0);
const MIDDLE: Party = Party::Hop(1);
const EXIT: Party = Party::Hop(2);

/// A user who has begun to dial. Nothing takes time, so only a test moves the clock.
fn dialling() -> World {
    let config = |hop| HopConfig { max_circuits: Some(2000), ..cast::config(hop, hop == 2) };
    let mut world = World::new((0..3).map(|hop| cast::hop(&config(hop), hop)).collect());
    world.legs = [Leg { bits_per_second: f64::INFINITY, ..Leg::LOCAL }; 4];
    world.dial();
    world
}

fn open() -> World {
    let mut world = dialling();
    wait(&mut world, 0);
    assert!(matches!(world.outputs[..], [.., (_, TunnelOutput::Opened)]));
    world
}

fn wait(world: &mut World, millis: usize) {
    world.run(0);
    world.elapsed += Duration::from_millis(millis as u64);
    world.run(0);
}

fn say(world: &mut World, message: Message) {
    world.tunnel.as_mut().unwrap().send(message);
    world.run(0);
}

/// Fails with the reason that the user has been given, if the tunnel has ended.
fn as_user_sees(world: &World) -> Result<()> {
    match world.outputs.last() {
        Some((_, TunnelOutput::Closed { reason })) => Err(Failure::violation(reason)),
        _ => Ok(()),
    }
}

/// A hop gives no reason, but hangs up on both sides.
fn is_held_by(world: &World, hop: Party) -> bool {
    world.sockets.iter().rfind(|socket| socket.parties[1] == hop).unwrap().owners[1].is_some()
}

/// Messages that spend all of a circuit's credit, and then more that weigh `weight` in all.
fn beyond_credit(weight: usize) -> impl Iterator<Item = Message> {
    let last = weight - 47 * (256 << 10);
    let weights = repeat_n(129, 512).chain(repeat_n(256 << 10, 47)).chain([last]);
    weights.map(|weight| Message::Binary(vec![0; weight - 128]))
}

/// Whether the middle keeps a circuit whose guard reads nothing, and whose exit sends this.
fn middle_holds(mut world: World, cells: usize, messages: usize) -> bool {
    world.stalled.push(GUARD);
    let share = move |index| (cells + index) / messages * CELL_LEN;
    let flood = move || (0..messages).map(|index| Message::Binary(vec![0; share(index)])).collect();
    world.tamper = Box::new(move |[from, _], it| if from == EXIT { flood() } else { vec![it] });
    world.send(Owner::Relay, Message::Binary(Vec::new()));
    world.run(0);
    is_held_by(&world, MIDDLE)
}

#[test]
fn cells_in_flight() {
    let sent = |messages: usize| {
        let mut world = open();
        world.stalled.push(GUARD);
        let before = world.sockets[1].sent[0].len();
        (0..messages).for_each(|_| say(&mut world, Message::Binary(Vec::new())));
        world.sockets[1].sent[0][before..].iter().map(|it| it.as_bytes().len()).sum::<usize>()
    };
    assert_eq!(capped(|| [512, 513].map(sent)), [2 << 20; 2]);
}

#[test]
fn a_message() {
    assert_limit(257 << 10, "broke", |length| {
        let mut world = open();
        say(&mut world, Message::Binary(vec![0; length]));
        as_user_sees(&world)
    });
}

#[test]
fn waiting_at_the_user_for_credit() {
    assert_limit(12 << 20, "not taking what is sent", |weight| {
        let mut world = open();
        world.stalled.push(EXIT);
        beyond_credit(weight).for_each(|message| say(&mut world, message));
        as_user_sees(&world)
    });
}

#[test]
fn waiting_at_an_exit_for_credit() {
    let is_held = |weight| {
        let mut world = open();
        world.stalled.push(Party::User);
        beyond_credit(weight).for_each(|message| world.send(Owner::Relay, message));
        world.run(0);
        is_held_by(&world, EXIT)
    };
    assert_eq!(capped(|| [12 << 20, (12 << 20) + 1].map(is_held)), [true, false]);
}

/// Cells come whole, so the least step beyond is the same cells in one more message.
#[test]
fn waiting_on_one_socket() {
    let cells = ((5 << 20) - 32 * 128) / CELL_LEN;
    let is_held = |messages| middle_holds(open(), cells, messages);
    assert_eq!(capped(|| [32, 33].map(is_held)), [true, false]);
}

/// Callers that have each asked the middle for its list, of 256 KiB in a queue, and read nothing.
fn hoarders(world: &World, count: usize) -> Vec<Passage> {
    let (hop, list) = (&world.hops[1], &world.list.list);
    let list = list.clone() + &" ".repeat((256 << 10) - 128 - list.len());
    hop.refresh(START, Ok(list.as_bytes()));
    let hoard = |index| {
        let now = START + Duration::from_secs(index as u64);
        let mut passage = hop.admit(now, [127, 0, 0, 1].into()).unwrap();
        passage.requested(now, "/v1/directory");
        passage.poll(now);
        passage
    };
    (0..count).map(hoard).collect()
}

#[test]
fn waiting_in_all() {
    let is_held = |others, cells, messages| {
        let world = open();
        let _hoarders = hoarders(&world, others);
        middle_holds(world, cells, messages)
    };
    // 255 MiB of others', and 1 MiB of its own.
    assert_eq!(capped(|| [32, 33].map(|messages| is_held(1020, 255, messages))), [true, false]);
    // 256 MiB of others', and its own even share of that: 261,888 bytes.
    assert_eq!(capped(|| [30, 31].map(|messages| is_held(1024, 63, messages))), [true, false]);
}

#[test]
fn a_hops_wait_for_each_of_the_callers_four_steps() {
    let is_held = |steps: usize, millis| {
        let (mut world, mut sent) = (dialling(), 0);
        world.tamper = Box::new(move |[from, _], message| {
            sent += usize::from(from == Party::User);
            if from == Party::User && sent > steps { Vec::new() } else { vec![message] }
        });
        world.run(0);
        // Otherwise it would give up first.
        world.tunnel = None;
        wait(&mut world, millis);
        is_held_by(&world, GUARD)
    };
    for steps in 0..4 {
        assert_eq!(capped(|| [9_999, 10_000].map(|it| is_held(steps, it))), [true, false]);
    }
}

#[test]
fn the_wait_for_the_next_party_in_a_build() {
    let waits = [
        (GUARD, 5_999, "no answer in 6 s"),
        (MIDDLE, 4_999, "cannot reach it"),
        (EXIT, 4_999, "cannot reach it"),
        (Party::Relay, 4_999, "cannot reach it"),
    ];
    for (silent, limit, reason) in waits {
        assert_limit(limit, reason, |millis| {
            let mut world = open();
            world.stalled.push(silent);
            world.dial();
            wait(&mut world, millis);
            as_user_sees(&world)
        });
    }
}

#[test]
fn the_wait_for_the_list() {
    assert_limit(5_999, "cannot be read: no answer in 6 s", |millis| {
        let mut world = dialling();
        world.stalled.push(GUARD);
        wait(&mut world, millis);
        as_user_sees(&world)
    });
}

#[test]
fn silence() {
    assert_limit(119_999, "broke", |millis| {
        let mut world = open();
        wait(&mut world, 90_000);
        say(&mut world, Message::Text("ping".into()));
        wait(&mut world, millis);
        as_user_sees(&world)
    });
}
