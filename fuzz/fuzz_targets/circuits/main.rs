//! Circuits: every socket of a build, what a cell holds under its layers, and lists of hops.
#![no_main]

mod cast;
#[path = "../../../crates/core/onion/tests/onion/line.rs"]
mod line;
#[path = "../../../crates/core/onion/tests/onion/world.rs"]
mod world;

// Only a holder of the circuit's keys reaches these, so they are compiled here and called directly.
#[path = "../../../crates/core/onion/src/cell.rs"]
mod cell;
#[path = "../../../crates/core/onion/src/stream.rs"]
#[allow(unexpected_cfgs)]
mod stream;

use cast::{ROOM, START};
use cell::{Content, Ending, Piece};
use data_encoding::BASE64URL_NOPAD;
use skybridge_crypto::{Rng, Scheme};
use skybridge_fuzz::{Scene, Tap, play, write_seeds};
use skybridge_onion::{Client, Message, Publisher, Seed, TunnelOutput, Via, ntor};
use world::World;

const SCENES: [Scene; 5] = [
    Scene::new("build", 1, build),
    Scene::new("cells", 1, cells),
    Scene::new("list", 2, list),
    Scene::new("descriptor", 2, descriptor),
    Scene::new("addresses", 1, addresses),
];

libfuzzer_sys::fuzz_target!(init: write_seeds(&SCENES), |input: &[u8]| {
    play(&SCENES, input);
});

thread_local! {
    static DESCRIPTORS: Vec<String> = cast::hops(3).iter().map(|hop| hop.descriptor()).collect();
    static LIST: String = cast::publish(&cast::publisher(1), START, &cast::hops(3)).unwrap().list;
    static PUBLISHER: Publisher = cast::publisher(1);
    static CLIENT: Client = cast::client("hops.txt", 0);
}

fn build(_: usize, tap: &Tap) -> bool {
    let (mut world, tap) = (World::new(cast::hops(3)), tap.clone());
    world.tamper = Box::new(move |_, message| {
        vec![match message {
            Message::Binary(bytes) => Message::Binary(tap.pass(bytes)),
            Message::Text(text) => Message::Text(tap.pass_text(&text)),
        }]
    });
    world.dial();
    world.run(1);
    world.tunnel.iter_mut().for_each(|tunnel| tunnel.send(Message::Text("ping".into())));
    world.run(1);
    world.outputs.iter().any(|(_, output)| matches!(output, TunnelOutput::Message { .. }))
}

fn cells(_: usize, tap: &Tap) -> bool {
    let data = |piece| Content::Data { piece, bytes: b"text" };
    let contents = [
        Content::Open { url: ROOM },
        data(Piece::Part),
        data(Piece::EndOfText),
        Content::Credit { cells: 0 },
        Content::End(Ending::RelayClosed),
        data(Piece::EndOfBinary),
    ];
    let mut stream = stream::Stream::new();
    let completes_a_message = |content: &Content<'_>| {
        let plaintext = tap.pass(&content.into_cell()[..128]);
        matches!(Content::read(&plaintext).and_then(|read| stream.receive(read)), Ok(Some(_)))
    };
    contents.into_iter().filter(completes_a_message).count() == 2
}

/// The fuzzer writes the whole of a signed document, or else the body within its Base64.
fn signed(variant: usize, document: &str, tap: &Tap) -> String {
    if variant == 0 {
        return tap.pass_text(document);
    }
    let (prefix, encoded) = document.rsplit_once(':').unwrap();
    let bytes = BASE64URL_NOPAD.decode(encoded.trim().as_bytes()).unwrap();
    let (key, rest) = bytes.split_at(Scheme::MlDsa65.public_len());
    let (body, signature) = rest.split_last_chunk::<3309>().unwrap();
    format!("{prefix}:{}", BASE64URL_NOPAD.encode(&[key, &tap.pass(body), signature].concat()))
}

/// With no pin, the list may be signed by anyone, and so by the fuzzer.
fn list(variant: usize, tap: &Tap) -> bool {
    let client = cast::client("hops.txt", 0);
    let mut tunnel = client.open(START, ROOM).unwrap();
    tunnel.poll(START);
    tunnel.fetched(START, Ok(&LIST.with(|list| signed(variant, list, tap)).into_bytes()));
    tunnel.socket_opened(START);
    matches!(tunnel.poll(START), Some(TunnelOutput::Dial { .. }))
}

fn descriptor(variant: usize, tap: &Tap) -> bool {
    let file = |descriptor: &String| ("a.hop".to_owned(), signed(variant, descriptor, tap));
    let files: Vec<_> = DESCRIPTORS.with(|all| all.iter().map(file).collect());
    let mut rng = Rng::new(&[0; 32].into());
    PUBLISHER.with(|publisher| publisher.publish(START, &files, 1, &mut rng).is_ok())
}

fn addresses(_: usize, tap: &Tap) -> bool {
    let via = format!("https://[2001:db8::1]:443/a/#{}", "ab".repeat(32));
    Via::parse(&tap.pass_text(&via)).is_ok()
        && CLIENT.with(|client| client.open(START, &tap.pass_text(ROOM)).is_ok())
        && Seed::from_bytes(&tap.pass(&Seed([1; 32].into()).to_bytes()[..])).is_ok()
}
