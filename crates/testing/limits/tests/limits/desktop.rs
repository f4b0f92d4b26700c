#[allow(dead_code)]
#[path = "../../../../core/desktop/tests/desktop/exchange_pair.rs"]
pub mod exchange_pair;
#[allow(dead_code)]
#[path = "../../../../core/desktop/tests/desktop/pair.rs"]
pub mod pair;

use std::io::Write;

use exchange_pair::{ExchangePair, HOST, VIEWER};
use pair::Pair;
use skybridge_base::{Result, Service, StreamId, cbor};
use skybridge_desktop::*;

use crate::assert_limit;

pub fn words(kind: u8, values: &[usize]) -> Vec<u8> {
    [kind]
        .into_iter()
        .chain(values.iter().flat_map(|&value| (value as u16).to_le_bytes()))
        .collect()
}

/// A message that starts the connection's zstd stream with `content`.
pub fn compressed(header: Vec<u8>, content: &[u8]) -> Vec<u8> {
    let mut stream = zstd::stream::write::Encoder::new(header, 1).unwrap();
    stream.write_all(content).unwrap();
    stream.flush().unwrap();
    stream.get_ref().clone()
}

/// The viewer has been told of a screen of 200×100.
fn viewer_reads(message: Vec<u8>) -> Result<()> {
    let mut pair = Pair::greeted(HostConfig::default());
    pair.tell_host(HostInput::Admit { control: true, clipboard: false, files: false });
    pair.viewer_link.incoming.extend([words(2, &[200, 100]), message]);
    pair.viewer.advance(pair.now, &mut pair.viewer_link).map(drop)
}

/// Succeeds only once the viewer has the clip.
fn copy(clip: Clip) -> Result<()> {
    let mut pair = ExchangePair::new("control clipboard").without_outputs();
    pair.tell(HOST, ExchangeInput::Copied { clip: clip.clone() });
    if let Some(ExchangeOutput::ClipSettled { failure: Some(failure) }) = pair.take(HOST).pop() {
        return Err(failure);
    }
    assert_eq!(pair.take(VIEWER), [ExchangeOutput::SetClipboard { clip }]);
    Ok(())
}

#[test]
fn a_screen() {
    assert_limit(16_384, "a screen of", |width| viewer_reads(words(2, &[width, 1])));
    assert_limit(4096, "a screen of", |height| viewer_reads(words(2, &[8192, height])));
}

#[test]
fn a_frame() {
    let copies = |step: &[usize], count| compressed(vec![4], &words(0, step).repeat(count));
    assert_limit(16_384, "too much", |count| viewer_reads(copies(&[0, 0, 1, 1, 0, 0], count)));
    assert_limit(2, "too much", |count| viewer_reads(copies(&[0, 0, 200, 100, 0, 0], count)));
    // A zstd header that asks for a window of this power of two, and an empty block.
    assert_limit(23, "does not decompress", |log| {
        viewer_reads(vec![4, 0x28, 0xb5, 0x2f, 0xfd, 0, (log as u8 - 10) << 3, 0, 0, 0])
    });
}

#[test]
fn a_cursor() {
    assert_limit(256, "malformed cursor", |width| {
        viewer_reads(compressed(words(5, &[width, 1, 0, 0]), &vec![0; width * 4]))
    });
}

#[test]
fn monitors() {
    assert_limit(16, "too many monitors", |count| {
        let monitors = vec![Monitor { name: "a".into(), area: ScreenRect::default() }; count];
        let layout = DisplayLayout { monitors, ..DisplayLayout::default() };
        viewer_reads([vec![10], cbor::encode(&layout)].concat())
    });
}

#[test]
fn a_clip() {
    assert_limit(16 << 20, "16 MiB", |length| copy(Clip::Text { text: "x".repeat(length) }));
    assert_limit(8192, "64 megapixels", |width| {
        let start = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";
        let size = [width as u32, 8192].map(u32::to_be_bytes);
        copy(Clip::Png { bytes: [&start[..], size.as_flattened()].concat() })
    });
}

#[test]
fn names_on_offer() {
    assert_limit(100, "oversized", |count| {
        let offered = vec!["a".to_owned(); count];
        let allowance = cbor::encode(&Allowance { offered, ..Allowance::default() });
        let message = [vec![0], allowance].concat();
        ExchangePair::new("").forge(VIEWER, StreamId::DesktopExchange, &[&message])
    });
}
