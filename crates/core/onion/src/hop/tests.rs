//! What no honest client or exit does.

use skybridge_crypto::provider::RustCrypto;

use super::*;
use crate::cell::{self, Cell, Content, Piece};
use crate::layer::Layer;
use crate::ntor::Variant;
use crate::{Client, Message, Publisher, Tunnel, TunnelOutput};

const NOW: Time = Time(0);

fn listed_hops() -> [Hop; 3] {
    let hops = [0, 1, 2].map(|index| {
        let config = HopConfig {
            address: format!("http://hop{index}.example"),
            exits: vec!["http://relay.example".into()],
            directory: "hops.txt".into(),
            max_circuits: None,
        };
        Hop::new(&config, &Seed([index; 32].into()), Rc::new(RustCrypto), &[9; 32].into()).unwrap()
    });
    let publisher = Publisher::new(Rc::new(RustCrypto), &Seed([9; 32].into())).unwrap();
    let files = hops.each_ref().map(|hop| (String::new(), hop.descriptor()));
    let list = publisher.publish(NOW, &files, 1, &mut Rng::new(&[9; 32].into())).unwrap().list;
    hops[0].refresh(NOW, Ok(list.as_bytes()));
    hops
}

fn begin(hop: &Hop) -> crate::ntor::Begun {
    let mut rng = Rng::new(&[8; 32].into());
    Variant::AUTHENTICATED.begin(&RustCrypto, &hop.0.borrow().listing.keys, &mut rng).unwrap()
}

/// What `hop` dials when it is asked this at that position. If nothing, it must close.
fn dialled(hop: &Hop, position: u8, request: Content<'_>) -> Option<String> {
    let mut passage = hop.admit(NOW, [127, 0, 0, 1].into()).unwrap();
    passage.requested(NOW, "/v1/circuit");
    let begun = begin(hop);
    passage.receive(NOW, Side::Near, Message::Binary(cell::create(position, begun.onionskin())));
    let Some(PassageOutput::Send { message, .. }) = passage.poll(NOW) else { panic!("no reply") };
    let keys = begun.finish(cell::read_created(message.as_bytes().try_into().unwrap()).unwrap());

    let mut cell = request.into_cell();
    Layer::new(&keys.unwrap(), position).forward.seal(&mut cell);
    passage.receive(NOW, Side::Near, Message::Binary(cell.into()));
    match std::iter::from_fn(|| passage.poll(NOW)).last().unwrap() {
        PassageOutput::Dial { url } => Some(url),
        PassageOutput::Close => None,
        PassageOutput::Send { .. } => panic!("it carries on"),
    }
}

#[test]
fn a_hop_makes_no_loop_no_fourth_hop_and_no_request_but_for_a_room() {
    let [hop, other, _] = listed_hops();
    let extend = |position, next: &Hop| {
        dialled(&hop, position, Content::Extend { onionskin: begin(next).onionskin() })
    };
    assert_eq!(extend(1, &other).unwrap(), "ws://hop1.example/v1/circuit");
    assert_eq!([extend(2, &other), extend(255, &other), extend(0, &hop)], [None, None, None]);

    let open = |url| dialled(&hop, 2, Content::Open { url });
    assert!(open("ws://relay.example/v1/rooms/7?a").is_some());
    assert_eq!(open("ws://relay.example/metrics?a"), None);
    assert_eq!(open("ws://hop1.example/v1/rooms/7?a"), None);
    assert_eq!(dialled(&hop, 0, Content::Extend { onionskin: &[] }), None);
    assert_eq!(dialled(&hop, 0, Content::Credit { cells: 1 }), None);
}

/// Plays all three hops of a user's circuit.
struct Impostor {
    tunnel: Tunnel,
    layers: Vec<Layer>,
}

impl Impostor {
    fn open() -> Self {
        let hops = listed_hops();
        let client = Client::new("hops.txt", Rc::new(RustCrypto), &[7; 32].into()).unwrap();
        let mut tunnel = client.open(NOW, "ws://relay.example/v1/rooms/7?a").unwrap();
        tunnel.fetched(NOW, Ok(&hops[0].0.borrow().subscription.current(NOW).unwrap().text));
        tunnel.socket_opened(NOW);
        let mut this = Self { tunnel, layers: Vec::new() };
        for position in 0..3 {
            let Some(TunnelOutput::Send { bytes }) = this.drain().pop() else { panic!("no cell") };
            let mut cell: Cell = bytes.try_into().unwrap();
            let onionskin = match this.layers.split_last_mut() {
                None => cell::read_create(&cell).unwrap().1,
                Some((last, before)) => {
                    before.iter_mut().for_each(|layer| layer.forward.mask(&mut cell));
                    let content = last.forward.open(&mut cell).unwrap();
                    let Content::Extend { onionskin } = content else { panic!("{content:?}") };
                    onionskin
                }
            };
            let answer = |hop: &Hop| {
                let Shared { keys, rng, .. } = &mut *hop.0.borrow_mut();
                Variant::AUTHENTICATED.answer(&RustCrypto, keys, onionskin, rng).ok()
            };
            let (reply, keys) = hops.iter().find_map(answer).unwrap();
            match position {
                0 => this.tunnel.receive(NOW, Message::Binary(cell::created(&reply))),
                _ => this.say(Content::Extended { reply: &reply }),
            }
            this.layers.push(Layer::new(&keys, position));
        }
        this.say(Content::Opened);
        assert!(matches!(this.drain()[..], [.., TunnelOutput::Opened]));
        this
    }

    fn say(&mut self, content: Content<'_>) {
        let mut cell = content.into_cell();
        let (last, before) = self.layers.split_last_mut().unwrap();
        last.backward.seal(&mut cell);
        before.iter_mut().for_each(|layer| layer.backward.mask(&mut cell));
        self.tunnel.receive(NOW, Message::Binary(cell.into()));
    }

    fn drain(&mut self) -> Vec<TunnelOutput> {
        std::iter::from_fn(|| self.tunnel.poll(NOW)).collect()
    }
}

#[test]
fn an_exit_cannot_put_more_than_512_cells_before_a_user_who_is_behind() {
    let flood = |cells: usize| {
        let mut exit = Impostor::open();
        let mut taken = Vec::new();
        for sent in 1..=cells {
            exit.say(Content::Data { piece: Piece::EndOfBinary, bytes: b"x" });
            if sent % 2 == 0 {
                taken.extend(exit.tunnel.poll(NOW));
            }
        }
        taken.extend(exit.drain());
        let messages = taken.iter().filter(|it| matches!(it, TunnelOutput::Message { .. }));
        (messages.count(), matches!(taken[..], [.., TunnelOutput::Closed { .. }]))
    };
    assert_eq!([512, 513, 2000].map(flood), [(512, false), (512, true), (512, true)]);
}
