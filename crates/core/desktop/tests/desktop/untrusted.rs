use std::io::Write;

use proptest::prelude::*;
use skybridge_base::{FailureCode, Service, Time, cbor};
use skybridge_desktop::*;

use crate::pair::{Image, Link, Pair, seeded};

fn words(kind: u8, values: &[u16]) -> Vec<u8> {
    [kind].into_iter().chain(values.iter().flat_map(|value| value.to_le_bytes())).collect()
}

/// A message that starts the connection's zstd stream with `content`.
fn compressed(header: Vec<u8>, content: &[u8]) -> Vec<u8> {
    let mut stream = zstd::stream::write::Encoder::new(header, 1).unwrap();
    stream.write_all(content).unwrap();
    stream.flush().unwrap();
    stream.get_ref().clone()
}

fn frame(steps: &[u8]) -> Vec<u8> {
    compressed(vec![4], steps)
}

/// Gives `message` to a viewer that has been told of a 200×100 screen. Drawing outside it panics.
fn viewer_reads(message: Vec<u8>) -> skybridge_base::Result<()> {
    viewer_reads_all(vec![message])
}

fn viewer_reads_all(messages: Vec<Vec<u8>>) -> skybridge_base::Result<()> {
    let mut pair = Pair::joined(HostConfig::default(), true);
    pair.tell_host(HostInput::Admit { control: true, clipboard: false, files: false });
    pair.viewer_link.incoming.extend([words(2, &[200, 100])].into_iter().chain(messages));
    pair.viewer.advance(pair.now, &mut pair.viewer_link)?;
    while let Some(output) = pair.viewer.poll() {
        if let ViewerOutput::Paint { steps } = output {
            steps.iter().for_each(|step| Image::new(200, 100).paint(step));
        }
    }
    Ok(())
}

#[test]
fn a_flood_of_cursors_is_read_a_few_at_a_time() {
    let mut pair = Pair::greeted(HostConfig::default());
    pair.tell_host(HostInput::Admit { control: true, clipboard: false, files: false });
    let mut stream = zstd::stream::write::Encoder::new(Vec::new(), 1).unwrap();
    for _ in 0..40 {
        stream.write_all(&[0; 4]).unwrap();
        stream.flush().unwrap();
        let message = [words(5, &[1, 1, 0, 0]), std::mem::take(stream.get_mut())].concat();
        pair.viewer_link.incoming.push_back(message);
    }
    for unread in [24, 8, 0] {
        let now = pair.viewer.deadline().unwrap_or(pair.now);
        pair.viewer.advance(now, &mut pair.viewer_link).unwrap();
        assert_eq!(pair.viewer_link.incoming.len(), unread);
    }
    assert_eq!(pair.viewer.deadline(), None);
}

#[test]
fn each_limit_on_the_screen_stream_is_held() {
    let copy_all = words(0, &[0, 0, 200, 100, 0, 0]);
    let copy_one = words(0, &[0, 0, 1, 1, 0, 0]);
    let cases = [
        (words(2, &[16_385, 1]), "a screen of"),
        (words(2, &[8192, 8192]), "a screen of"),
        (words(2, &[0, 100]), "a screen of"),
        (frame(&vec![0; 512 * 1024 + 1]), "expands beyond"),
        (frame(&words(1, &[199, 0, 2, 1])), "outside the screen"),
        (frame(&words(0, &[0, 0, 10, 10, 0, 91])), "outside the screen"),
        (frame(&words(1, &[0, 0, 1, 1, 0])), "malformed frame"),
        (frame(&copy_all.repeat(3)), "draws too much"),
        (frame(&copy_one.repeat(16_385)), "draws too much"),
        // A zstd header that asks for a window of 16 MiB.
        (vec![4, 0x28, 0xb5, 0x2f, 0xfd, 0, 14 << 3, 0, 0, 0], "does not decompress"),
        (compressed(words(5, &[257, 1, 0, 0]), &[0; 257 * 4]), "malformed cursor"),
        (compressed(words(5, &[1, 1, 1, 0]), &[0; 4]), "malformed cursor"),
        (vec![0; 5000], "oversized"),
    ];
    for (message, reason) in cases {
        let failure = viewer_reads(message).unwrap_err();
        assert_eq!(failure.code, FailureCode::ProtocolViolation);
        assert!(failure.message.contains(reason), "{failure} lacks {reason:?}");
    }
    assert_eq!(viewer_reads(frame(&copy_all.repeat(2))), Ok(()));
}

#[test]
fn each_limit_on_video_and_monitors_is_held() {
    let video = |area: [u16; 4], data: &[u8]| [&words(7, &area), data].concat();
    let key =
        |width, height| [&[0x10, 0, 0, 0x9d, 0x01][..], &words(0x2a, &[width, height])].concat();
    let area = [10, 10, 63, 64];
    let (sound, end) = (video(area, &key(64, 64)), frame(&words(2, &area)));
    let layout = |count, shown| {
        let monitors = vec![Monitor { name: "a".into(), area: ScreenRect::default() }; count];
        [vec![10], cbor::encode(&DisplayLayout { monitors, shown, resizable: false })].concat()
    };
    let cases = [
        (vec![video([150, 0, 64, 64], &key(64, 64))], "outside the screen"),
        (vec![video(area, &key(16_383, 16_383)), end.clone()], "another size"),
        (vec![video(area, &[0x11, 0, 0]), end.clone()], "without a key frame"),
        (vec![video(area, &[0x01, 0, 0]), end.clone()], "malformed video"),
        (vec![video(area, &[]), end.clone()], "malformed video"),
        (vec![sound.clone(), frame(&words(2, &[9, 10, 5, 5]))], "outside its video"),
        (vec![end.clone()], "outside its video"),
        (vec![sound.clone(), video([0, 0, 8, 8], &[])], "two videos"),
        (vec![sound.clone(), words(2, &[20, 20])], "middle of a frame"),
        (vec![video(area, &vec![0; 1_000_000]); 9], "oversized video"),
        (vec![layout(17, None)], "too many monitors"),
        (vec![layout(2, Some(2))], "not in its list"),
        (vec![layout(1000, None)], "oversized list"),
    ];
    for (messages, reason) in cases {
        let failure = viewer_reads_all(messages).unwrap_err();
        assert_eq!(failure.code, FailureCode::ProtocolViolation);
        assert!(failure.message.contains(reason), "{failure} lacks {reason:?}");
    }
    assert_eq!(viewer_reads_all(vec![layout(16, Some(15)), sound.clone(), end]), Ok(()));

    let mut without_video = Pair::sharing();
    without_video.viewer_link.incoming.push_back(sound);
    assert!(without_video.settle().unwrap_err().message.contains("out of turn"));

    let size = Some(ScreenSize { width: 16_385, height: 1 });
    let request = [vec![10], cbor::encode(&Arrangement { monitor: None, size })].concat();
    let mut pair = Pair::sharing();
    pair.host_link.incoming.push_back(request);
    assert!(pair.settle().unwrap_err().message.contains("beyond the limits"));
}

#[test]
fn an_acknowledgement_cannot_widen_the_window() {
    let mut pair = Pair::sharing();
    pair.host_link.incoming.push_back(vec![1, 0]);
    assert_eq!(pair.settle().unwrap_err().code, FailureCode::ProtocolViolation);
}

/// Fixed bytes, so that a change to the format cannot pass unnoticed.
#[test]
fn a_viewer_understands_this_version_and_skips_a_later_ones_additions() {
    let recorded = [
        "00a20081637670380701", // features ["vp8"], and a field 7
        "01a100f5",             // admitted with control
        "7f0102",               // a kind from the future
        "0202000100",           // 2×1
        "0428b52ffd0048780000010000000002000100ff00000000ff", // red, blue
    ];
    let incoming = recorded.iter().map(|text| hex::decode(text).unwrap()).collect();
    let mut link = Link { incoming, ..Link::default() };
    let mut viewer = Viewer::new(ViewerConfig::default());
    viewer.advance(Time(0), &mut link).unwrap();
    let size = ScreenSize { width: 2, height: 1 };
    let pixels = vec![255, 0, 0, 255, 0, 0, 255, 255];
    let paint =
        ViewerOutput::Paint { steps: vec![PaintStep::Pixels { area: size.whole(), pixels }] };
    assert_eq!(std::iter::from_fn(|| viewer.poll()).last(), Some(paint));

    let modifiers = HeldModifiers { alt: true, ..HeldModifiers::default() };
    let inputs = [
        ViewerInput::Painted,
        ViewerInput::Text { text: "é".into() },
        ViewerInput::Pointer { position: ScreenPoint { x: 1, y: 2 }, buttons: 4, modifiers },
        ViewerInput::Wheel { x: -1.0, y: 120.0, unit: WheelUnit::Pixel, modifiers },
    ];
    inputs.into_iter().for_each(|input| viewer.handle(Time(0), input).unwrap());
    viewer.advance(Time(0), &mut link).unwrap();
    let sent: Vec<_> = link.outgoing.iter().map(hex::encode).collect();
    assert_eq!(
        sent,
        ["00a10080", "0100", "04e9000000", "0304", "0501000200", "0604", "07ffff7800"]
    );
}

fn garbage() -> impl Strategy<Value = Vec<u8>> {
    // Small bytes make known kinds and areas that nearly fit.
    let byte = prop_oneof![3 => Just(0), 3 => 0..12u8, 1 => any::<u8>()];
    prop::collection::vec(byte, 0..40)
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn garbage_is_skipped_or_refused(bytes in garbage()) {
        let mut pair = Pair::greeted(HostConfig::default());
        pair.tell_host(HostInput::Admit { control: true, clipboard: false, files: false });
        pair.host_link.incoming.push_back(bytes.clone());
        let results = [pair.advance_host(), viewer_reads(frame(&bytes)), viewer_reads(bytes)];
        for failure in results.into_iter().filter_map(Result::err) {
            prop_assert_eq!(failure.code, FailureCode::ProtocolViolation);
        }
    }
}
