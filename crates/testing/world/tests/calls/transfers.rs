use futures_util::{StreamExt, stream};
use skybridge_base::{FailureCode, Result};
use skybridge_device::*;
use skybridge_endpoint::ConnectionEvent;
use skybridge_transfer::TransferSummary;
use skybridge_world::World;

use crate::user::{User, noise};

fn folder(user: &User) -> Destination {
    Destination::folder(&user.context.system, "in".as_ref()).unwrap()
}

async fn transfer(
    world: &World,
    (sender, outgoing): (&User, Outgoing),
    (receiver, destination): (&User, Destination),
) -> [Result<TransferSummary>; 2] {
    let receiving = async {
        let peer = Peer::Code(sender.code(world).await);
        receive(&receiver.context, destination, Default::default(), receiver, &peer).await
    };
    tokio::join!(send(&sender.context, outgoing, &Peer::NewCode), receiving).into()
}

#[test]
fn a_cancelled_transfer_says_that_it_can_resume_and_does() {
    let world = World::default();
    let (a, b) = (User::new(&world, "a"), User::new(&world, "b"));
    a.machine.write("album/big", noise(6_000_000));
    let album = |user: &User, rate| user.outgoing(Content::Paths(vec!["album".into()]), rate);
    let is_well_along =
        |it: &Event| matches!(it, Event::Progress { progress } if progress.bytes > 3_000_000);
    let cancelling = async {
        world.until(|| b.has_heard(is_well_along).then_some(())).await;
        a.cancel.notify_one();
    };
    let first = transfer(&world, (&a, album(&a, Some(1_000_000))), (&b, folder(&b)));
    let (outcomes, ()) = world.block_on(async { tokio::join!(first, cancelling) });
    assert_eq!(
        outcomes.map(|it| it.unwrap_err().code),
        [FailureCode::Cancelled, FailureCode::PeerLeft]
    );
    assert!(b.has_heard(|event| matches!(event, Event::Resumable)));

    let a = User::at(a.machine, Options::default()).unwrap();
    b.events.take();
    let [sent, _] = world.block_on(transfer(&world, (&a, album(&a, None)), (&b, folder(&b))));
    assert!(sent.unwrap().transferred_bytes < 6_000_000);
    assert!(b.machine.read("in/album/big") == Some(noise(6_000_000)));
    assert!(!b.has_heard(|event| matches!(event, Event::Resumable)));
    assert!(world.block_on(b.audit_kinds()).ends_with(&["sessionEnded".into()]));
}

#[test]
fn a_stream_arrives_whole_whatever_the_size_of_its_chunks() {
    let world = World::default();
    let (a, b) = (User::new(&world, "a"), User::new(&world, "b"));
    let chunks = [1, 3_000_000, 7, 262_144, 262_145].map(noise);
    let bytes = stream::iter(chunks.clone().map(Ok)).boxed_local();
    let outgoing = a.outgoing(Content::Stream { name: "x".into(), bytes }, None);
    let sink = Destination::Sink(b.context.system.disk.stdout().unwrap());
    let outcomes = world.block_on(transfer(&world, (&a, outgoing), (&b, sink)));
    assert_eq!(outcomes.map(|it| it.unwrap().files), [1, 1]);
    assert!(b.machine.take_stdout() == chunks.concat());
}

#[test]
fn a_text_is_handed_over_unless_it_is_declined() {
    let world = World::default();
    let (a, mut b) = (User::new(&world, "a"), User::new(&world, "b"));
    for declines in [true, false] {
        b.declines = declines;
        let text = a.outgoing(Content::Text("hi".into()), None);
        let [sent, _] = world.block_on(transfer(&world, (&a, text), (&b, folder(&b))));
        assert_eq!(sent.err().map(|it| it.code), declines.then_some(FailureCode::Declined));
    }
    assert_eq!((b.texts.take(), b.machine.list("in")), (vec!["hi".into()], vec![]));
}

#[test]
fn a_log_that_cannot_be_written_is_warned_of_once_and_stops_nothing() {
    let world = World::default();
    let (a, b) = (User::new(&world, "a"), User::new(&world, "b"));
    b.machine.write("/home/b/.config/skybridge", "a file");
    let text = a.outgoing(Content::Text("hi".into()), None);
    assert!(
        world.block_on(transfer(&world, (&a, text), (&b, folder(&b)))).iter().all(Result::is_ok)
    );
    let is_warning = |it: &Event| matches!(it, Event::Connection(ConnectionEvent::Warning { .. }));
    assert_eq!(b.events.take().into_iter().filter(is_warning).count(), 1);
}

#[test]
fn a_pipe_carries_bytes_both_ways() {
    let world = World::default();
    let (a, b) = (User::new(&world, "a"), User::new(&world, "b"));
    let run = async |user: &User, peer, length| {
        let disk = &user.context.system.disk;
        user.machine.set_stdin(noise(length));
        pipe(&user.context, &peer, disk.stdin().unwrap(), disk.stdout().unwrap()).await.unwrap();
    };
    let joining = async { run(&b, Peer::Code(a.code(&world).await), 10).await };
    world.block_on(async { tokio::join!(run(&a, Peer::NewCode, 3_000_000), joining) });
    assert!(a.machine.take_stdout() == noise(10) && b.machine.take_stdout() == noise(3_000_000));
}
