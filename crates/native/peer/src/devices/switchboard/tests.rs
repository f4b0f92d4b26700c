use clap::Parser;
use skybridge_base::Time;
use skybridge_handshake::Side;

use super::*;
use crate::cli::{Arguments, Reporter};

#[tokio::test]
async fn sixteen_calls_of_one_device_are_taken_at_once_and_another_when_one_has_ended() {
    let home = tempfile::tempdir().unwrap();
    let home = home.path().to_str().unwrap();
    // Nothing is paired in that home, so the relay is never dialled.
    let flags = ["peer", "listen", "--out", home, "--home", home, "--relay", "http://127.0.0.1:1"];
    let options = Arguments::try_parse_from(flags).unwrap().options;
    let context = Context { options, reporter: Reporter::new(std::iter::empty()) };
    let mut switchboard = Switchboard::new(&context, Purpose::Receive).await.unwrap();

    let record = TrustRecord::new("a", Default::default(), [0; 32].into(), Side::Maker, Time(0));
    let (device, _stay) = (PairedDevice::from(&record), oneshot::channel().0);
    let post = Post { device, is_listening: true, lines: Rc::default(), _stay };
    switchboard.posts.insert("a".into(), post);
    let mut ring = || {
        switchboard.hear("a", PairingOutput::Call { ticket: String::new() });
        switchboard.news.pop_front()
    };

    let mut calls: Vec<_> = (0..16).map(|_| ring().unwrap()).collect();
    assert!(ring().is_none());
    calls.pop();
    assert!(matches!([ring(), ring()], [Some(News::Call(_)), None]));
}
