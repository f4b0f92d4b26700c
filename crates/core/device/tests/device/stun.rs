use std::net::SocketAddr;

use skybridge_device::stun::{mapped_address, request, udp_servers};
use skybridge_endpoint::IceServer;

const ID: [u8; 12] = [7; 12];

/// An attribute of no interest and an odd length, and then 192.0.2.1 or 2001:db8::1, port 4660.
fn answer(is_ipv6: bool) -> Vec<u8> {
    let v4 = [0, 0x20, 0, 8, 0, 1, 0x33, 0x26, 0xe1, 0x12, 0xa6, 0x43].to_vec();
    let v6 = [&[0, 0x20, 0, 20, 0, 2, 0x33, 0x26, 0x01, 0x13, 0xa9, 0xfa][..], &[7; 11], &[6]];
    let body = [b"\x80\x22\0\x03abc\0".to_vec(), if is_ipv6 { v6.concat() } else { v4 }].concat();
    [&[1, 1, 0, body.len() as u8], &request(ID)[4..], &body].concat()
}

#[test]
fn an_answer_gives_its_address_only_when_it_is_whole() {
    assert_eq!(request(ID), [&[0, 1, 0, 0, 0x21, 0x12, 0xa4, 0x42][..], &ID].concat());
    for address in ["192.0.2.1:4660", "[2001:db8::1]:4660"] {
        let address: SocketAddr = address.parse().unwrap();
        let answer = answer(address.is_ipv6());
        assert_eq!(mapped_address(&answer, ID), Some(address));
        assert!((0..answer.len()).all(|length| mapped_address(&answer[..length], ID).is_none()));
    }
}

#[test]
fn no_altered_answer_panics_or_passes_for_ours() {
    for good in [answer(false), answer(true)] {
        for (index, byte) in (0..good.len()).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
            let mut altered = good.clone();
            altered[index] = byte;
            let is_ours = altered[..2] == good[..2] && altered[4..20] == good[4..20];
            assert!(mapped_address(&altered, ID).is_none() || is_ours);
        }
    }
}

#[test]
fn only_a_few_udp_servers_are_named() {
    let urls = [
        "turns:a.test:443",
        "turn:a.test?transport=tcp",
        "turn:a.test:80?transport=tcp",
        "stun:",
        "stun:a.test:0",
        "stun:a.test",
        "turn:a.test:3478?transport=udp",
        "stun:[2001:db8::1]",
        "stun:[2001:db8::1]:9",
        "turn:192.0.2.1:9",
        "stun:fifth.test",
    ];
    let server =
        IceServer { urls: urls.map(String::from).into(), username: None, credential: None };
    let wanted = [("a.test", 3478), ("2001:db8::1", 3478), ("2001:db8::1", 9), ("192.0.2.1", 9)];
    assert_eq!(udp_servers(&[server]), wanted.map(|(host, port)| (host.to_string(), port)));
}
