//! What earlier releases left with a Durable Object's sockets and in its storage.

use skybridge_base::Time;
use skybridge_room::{Alarm, Context, Occupant, Random, Refusal, Room, Settings};

use super::{admitted, raw, told};

const MAKER: &str = r#"{"version":1,"kind":"code","seat":"a","token":"0000000000000001",
    "lease":{"client":"192.0.2.1","id":"00112233aabbccdd"},"hasMetPeer":true,"activeAt":1000,
    "smallMessages":{"level":0.5,"at":1000},"backlog":{"sent":8388608,"acknowledged":0,
    "messagesSinceMark":0,"marks":[{"token":"ffeeddccbbaa9988","offset":524288}]}}"#;

pub fn context() -> Context {
    Context::new(Settings::parse(&raw(&[])).unwrap(), Random::new([7; 32]))
}

#[test]
fn an_attachment_keeps_its_spent_code_its_lease_and_its_backlog() {
    let (mut room, context, now) = (Room::default(), &mut context(), Time(2000));
    room.restore(context, 1, serde_json::from_str(MAKER).unwrap());
    assert_eq!(room.check(&admitted("7?", 2), now), Err(Refusal::RoomFull));
    assert!(room.holds_lease("00112233aabbccdd"));

    let joiner = MAKER.replace(r#""seat":"a""#, r#""seat":"b""#);
    room.restore(context, 2, serde_json::from_str(&joiner).unwrap());
    room.text(context, 1, r#"{"type":"ack","token":"ffeeddccbbaa9988"}"#, now);
    assert_eq!(room.forward(context, 2, 1, now), Some(1));
    assert_eq!(room.forward(context, 1, 1, now), None);
    assert_eq!(told(&context.outputs, 1)[0]["reason"], "overrun");
}

#[test]
fn a_kept_seat_waits_for_its_token() {
    let (mut room, context) = (Room::default(), &mut context());
    let maker = MAKER.replace("hasMetPeer", "hasAnswered");
    let absence = format!(r#"{{"sitter":{maker},"until":9000,"hasQuit":false}}"#);
    room.restore_absence(context, serde_json::from_str(&absence).unwrap());
    let back = |token| room.check(&admitted("7?seat=a&back=1&", token), Time(2000));
    assert_eq!([1, 2].map(back), [Ok(()), Err(Refusal::NoSuchRoom)]);
    room.wake(context, Time(9000));
    assert_eq!(room.new_alarm(context), Some(Alarm::Off));
}

#[test]
fn a_room_that_has_lost_its_sockets_is_erased_by_its_alarm() {
    let (mut room, context) = (Room::default(), &mut context());
    room.wake(context, Time(0));
    assert_eq!(room.new_alarm(context), Some(Alarm::Off));
}

#[test]
fn a_seat_of_a_later_version_is_not_misread() {
    let later = MAKER.replace(r#""version":1"#, r#""version":2"#);
    assert!(serde_json::from_str::<Occupant>(&later).is_err());
}
