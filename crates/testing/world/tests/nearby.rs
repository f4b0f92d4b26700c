//! Searching and announcing, on a network in memory.

use std::cell::{Cell, RefCell};
use std::io;
use std::net::IpAddr;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;

use proptest::prelude::*;
use skybridge_base::{FailureCode, Result};
use skybridge_device::nearby::{
    Announced, EmbeddedRelay, find_relay, outward_addresses, self_test,
};
use skybridge_device::system::*;
use skybridge_endpoint::{NearbySearch, room_label};
use skybridge_world::World;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

const ROOM: &str = "a-named-room";
const BROWSE: &[u8] = b"\0\0\0\0\0\x01\0\0\0\0\0\0\x0a_skybridge\x04_tcp\x05local\0\0\x0c\0\x01";

/// Everyone hears every packet, whatever subnet it is from.
#[derive(Default)]
struct Wire {
    sockets: RefCell<Vec<UnboundedSender<Datagram>>>,
    sent: RefCell<Vec<Vec<u8>>>,
    /// The number that a relay was last told to use.
    number: Cell<u32>,
}

impl Wire {
    fn send(&self, bytes: &[u8], from: IpAddr) {
        self.sent.borrow_mut().push(bytes.into());
        let datagram = Datagram { bytes: bytes.into(), from, zone: None };
        self.sockets.borrow_mut().retain(|socket| socket.send(datagram.clone()).is_ok());
    }
}

#[derive(Clone)]
struct Station(Rc<Wire>, Interface);

struct Socket(Station, UnboundedReceiver<Datagram>);

impl Servers for Station {
    fn interfaces(&self) -> Vec<Interface> {
        vec![self.1.clone()]
    }

    fn open_mdns(&self, _: &Interface) -> io::Result<Box<dyn MdnsSocket>> {
        let (socket, heard) = unbounded_channel();
        self.0.sockets.borrow_mut().push(socket);
        Ok(Box::new(Socket(self.clone(), heard)))
    }

    fn start_relay(
        &self,
        _: RelayOptions,
        _: Rc<dyn Fn(&str)>,
    ) -> LocalBoxFuture<'static, io::Result<Box<dyn RelayServer>>> {
        Box::pin(std::future::ready(Ok(Box::new(self.clone()) as _)))
    }
}

impl MdnsSocket for Socket {
    fn send(&self, packet: &[u8]) {
        self.0.0.send(packet, self.0.1.address);
    }

    fn poll_receive(&mut self, context: &mut Context) -> Poll<io::Result<Datagram>> {
        self.1.poll_recv(context).map(|it| it.ok_or(io::ErrorKind::NotConnected.into()))
    }
}

impl RelayServer for Station {
    fn port(&self) -> u16 {
        8420
    }

    fn prefer_number(&self, number: u32) {
        self.0.number.set(number);
    }

    fn named_rooms(&self) -> Vec<String> {
        vec![ROOM.into()]
    }

    fn close(&self) -> LocalBoxFuture<'_, ()> {
        Box::pin(async {})
    }
}

#[derive(Default)]
struct Lan {
    world: World,
    wire: Rc<Wire>,
}

#[cfg(test)]
impl Lan {
    fn machine(&self, address: &str) -> System {
        let servers = Rc::new(Station(self.wire.clone(), interface("eth0", address)));
        System { servers, ..self.world.machine(address).system() }
    }

    fn start(&self, address: &str, announced: Announced) -> EmbeddedRelay {
        let system = self.machine(address);
        self.world.block_on(EmbeddedRelay::start(&system, announced, &|it| panic!("{it}"))).unwrap()
    }

    fn find(&self, from: &str, label: String) -> Result<String> {
        let search = NearbySearch { label, ..NearbySearch::for_code(0) };
        self.world.block_on(find_relay(&self.machine(from), search))
    }

    /// How many packets answer these.
    fn answers_to(&self, packets: &[&[u8]], from: &str) -> usize {
        let wait = || self.world.block_on(self.world.sleep(Duration::from_secs(1)));
        wait();
        packets.iter().for_each(|packet| self.wire.send(packet, from.parse().unwrap()));
        self.wire.sent.take();
        wait();
        self.wire.sent.take().len()
    }
}

#[cfg(test)]
fn interface(name: &str, address: &str) -> Interface {
    let netmask = if address.contains(':') { "ffff:ffff::" } else { "255.255.255.0" };
    let (address, netmask) = (address.parse().unwrap(), netmask.parse().unwrap());
    Interface { name: name.into(), index: 1, address, netmask }
}

#[test]
fn a_code_is_found_from_its_own_network_until_its_relay_closes() {
    for (maker, near, far, host) in [
        ("10.0.0.1", "10.0.0.2", "10.0.1.2", "10.0.0.1"),
        ("fd00::1", "fd00::2", "fd01::2", "[fd00::1]"),
    ] {
        let lan = Lan::default();
        let relay = lan.start(maker, Announced::Code);
        let find = |from| lan.find(from, lan.wire.number.get().to_string()).map_err(|it| it.code);
        assert!((10_000..100_000).contains(&lan.wire.number.get()));
        assert_eq!(find(near), Ok(format!("http://{host}:8420")));
        assert_eq!(find(far), Err(FailureCode::CodeNotFound));
        let link = relay.network_link(&format!("{}/#code", relay.url()));
        assert_eq!(link, Some(format!("http://{host}:8420/?https#code")));
        lan.world.block_on(relay.close());
        assert_eq!(find(near), Err(FailureCode::CodeNotFound));
    }
}

#[test]
fn a_listener_answers_only_whoever_knows_its_label() {
    let lan = Lan::default();
    let _relay = lan.start("10.0.0.1", Announced::Listener);
    assert_eq!(lan.answers_to(&[BROWSE], "10.0.0.2"), 0);
    assert!(lan.find("10.0.0.2", room_label("another-room")).is_err());
    assert_eq!(lan.find("10.0.0.2", room_label(ROOM)).unwrap(), "http://10.0.0.1:8420");
}

#[test]
fn a_flood_of_questions_gets_one_answer_and_a_question_from_afar_none() {
    let lan = Lan::default();
    let _relay = lan.start("10.0.0.1", Announced::Code);
    assert_eq!(lan.answers_to(&[BROWSE; 100], "10.0.0.2"), 1);
    assert_eq!(lan.answers_to(&[BROWSE], "10.0.1.2"), 0);
}

#[test]
fn the_self_test_says_why_it_fails() {
    let lan = Lan::default();
    assert_eq!(lan.world.block_on(self_test(&lan.machine("10.0.0.1"))), Ok(()));
    let fault = lan.world.block_on(self_test(&lan.world.machine("offline").system()));
    assert_eq!(fault.unwrap_err(), "there is no network interface");
}

#[test]
fn the_likeliest_address_comes_first() {
    let interfaces = [
        ("lo", "127.0.0.1"),
        ("docker0", "172.17.0.1"),
        ("eth0", "fe80::1"),
        ("eth0", "fd00::1"),
        ("eth0", "10.0.0.1"),
    ];
    let found = outward_addresses(&interfaces.map(|(name, address)| interface(name, address)));
    assert_eq!(format!("{found:?}"), "[10.0.0.1, fd00::1, 172.17.0.1]");
}

proptest! {
    #[test]
    fn no_packet_upsets_an_announcer_or_leads_a_search_off_the_network(
        which in 0..2_usize,
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6),
        kept in prop::option::weighted(0.2, 0..400_usize),
    ) {
        let lan = Lan::default();
        let _relay = lan.start("10.0.0.1", Announced::Code);
        // Its claim is a question, which it has answered.
        let mut packet = lan.wire.sent.take().swap_remove(which);
        for (at, byte) in changes {
            *at.get_mut(&mut packet) = byte;
        }
        packet.truncate(kept.unwrap_or(usize::MAX));

        let search = NearbySearch { ambiguous: None, ..NearbySearch::for_code(lan.wire.number.get()) };
        let (searcher, stranger) = (lan.machine("10.0.0.2"), IpAddr::from([10, 0, 0, 3]));
        let meddle = async { lan.wire.send(&packet, stranger) };
        let (found, ()) = lan.world.block_on(futures_util::future::join(find_relay(&searcher, search), meddle));
        prop_assert!(found.unwrap().starts_with("http://10.0.0."));
    }
}
