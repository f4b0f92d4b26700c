#![cfg(test)]

mod cast;
mod directory;
mod guards;
mod limits;
mod line;
mod privacy;
mod rebuilding;
mod world;

use skybridge_onion::{Message, TunnelOutput};
use skybridge_testkit::Dice;
use world::{Owner, Party, World};

const GUARD: Party = Party::Hop(0);
const MIDDLE: Party = Party::Hop(1);
const EXIT: Party = Party::Hop(2);

impl World {
    /// With a circuit open through hops 0, 1 and 2.
    fn open() -> Self {
        let mut world = World::new(cast::hops(3));
        assert_eq!(world.build(), [0, 1, 2].map(cast::address));
        world
    }

    /// Gives the hops of a new tunnel, which must open.
    fn build(&mut self) -> Vec<String> {
        self.dial();
        self.run(20);
        match &self.outputs[..] {
            [.., (_, TunnelOutput::Built { hops, .. }), (_, TunnelOutput::Opened)] => hops.clone(),
            output => panic!("{output:?}"),
        }
    }

    /// Gives the reason why a new tunnel did not open.
    fn fail_to_build(&mut self) -> String {
        self.dial();
        self.run(30);
        assert!(!self.outputs.iter().any(|(_, output)| matches!(output, TunnelOutput::Opened)));
        self.ending().unwrap()
    }

    fn say(&mut self, message: Message) {
        self.tunnel.as_mut().unwrap().send(message);
        self.run(0);
    }

    fn heard(&self) -> Vec<Message> {
        let message = |(_, output): &(_, TunnelOutput)| match output {
            TunnelOutput::Message { message } => Some(message.clone()),
            _ => None,
        };
        self.outputs.iter().filter_map(message).collect()
    }

    fn sent_to_relay(&self) -> Vec<Message> {
        let sockets = self.sockets.iter().filter(|socket| socket.parties[1] == Party::Relay);
        sockets.flat_map(|socket| socket.sent[0].clone()).collect()
    }

    fn ending(&self) -> Option<String> {
        match &self.outputs.last()?.1 {
            TunnelOutput::Closed { reason } => Some(reason.clone()),
            TunnelOutput::Failed { failure } => Some(format!("{}: {failure}", failure.code)),
            _ => None,
        }
    }

    fn is_torn_down(&self) -> bool {
        self.ending().is_some() && self.sockets.iter().all(|socket| socket.owners == [None, None])
    }
}

fn text(text: &str) -> Message {
    Message::Text(text.into())
}

fn bulk(fill: usize) -> Message {
    Message::Binary(vec![fill as u8; 256 * 1024])
}

#[test]
fn messages_keep_their_kind_bounds_and_order_far_beyond_one_window() {
    let mut dice = Dice::new(1);
    let edges = [0, 1, 4076, 4077, 4078, 2 * 4077, 257 * 1024];
    let lengths: Vec<_> = (0..60).map(|_| dice.below(200_000)).chain(edges).collect();
    let messages = lengths.iter().enumerate().map(|(index, &len)| match index % 3 {
        0 => Message::Text("é".repeat(len / 2)),
        _ => Message::Binary((0..len).map(|at| (at / 7 + index) as u8).collect()),
    });
    let messages: Vec<_> = messages.collect();

    let mut world = World::open();
    messages.iter().for_each(|message| world.say(message.clone()));
    world.run(1);
    assert_eq!(world.sent_to_relay(), messages);
    assert_eq!(world.heard(), messages);
}

#[test]
fn closing_delivers_what_is_queued_and_wipes_every_key() {
    let mut world = World::new(cast::hops(3));
    let before = skybridge_crypto::live_secrets();
    world.build();
    assert!(skybridge_crypto::live_secrets() > before);
    let messages: Vec<_> = (0..20).map(bulk).collect();
    messages.iter().for_each(|message| world.say(message.clone()));
    let now = world.now();
    world.tunnel.as_mut().unwrap().close(now);
    world.run(1);
    assert_eq!(world.sent_to_relay(), messages);
    assert!(world.is_torn_down());
    assert_eq!(skybridge_crypto::live_secrets(), before);
}

#[test]
fn the_relays_last_words_arrive_before_its_closing() {
    let mut world = World::open();
    let messages: Vec<_> = (0..12).map(bulk).chain([text("refused")]).collect();
    messages.iter().for_each(|message| world.send(Owner::Relay, message.clone()));
    world.hang_up(Owner::Relay);
    world.run(1);
    assert_eq!(world.heard(), messages);
    assert_eq!(world.ending().unwrap(), "it closed the connection");
    assert!(world.is_torn_down());
}
