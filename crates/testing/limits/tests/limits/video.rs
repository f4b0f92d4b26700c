use skybridge_base::{Result, Service};
use skybridge_desktop::{HostConfig, HostInput};

use crate::assert_limit;
use crate::desktop::pair::Pair;
use crate::desktop::words;

/// The viewer takes video, and has been told of the largest screen.
pub fn viewer_reads(messages: impl IntoIterator<Item = Vec<u8>>) -> Result<()> {
    let mut pair = Pair::joined(HostConfig::default(), true);
    pair.tell_host(HostInput::Admit { control: true, clipboard: false, files: false });
    pair.viewer_link.incoming.push_back(words(2, &[8192, 4096]));
    pair.viewer_link.incoming.extend(messages);
    pair.viewer.advance(pair.now, &mut pair.viewer_link)?;
    assert!(pair.viewer_link.incoming.is_empty());
    Ok(())
}

/// A frame whose video, of `length` bytes, is a key frame at the full size of its area.
fn show(width: usize, height: usize, length: usize) -> Result<()> {
    let size = [width, height].map(|side| side.next_multiple_of(2));
    let mut video = [vec![0x10, 0, 0, 0x9d, 0x01], words(0x2a, &size)].concat();
    video.resize(length, 0);
    let header = words(7, &[0, 0, width, height]);
    let parts = video.chunks(512 << 10).map(|part| [&header[..], part].concat());
    viewer_reads(parts.chain([vec![4]]))
}

#[test]
fn the_bytes_of_a_video() {
    assert_limit(8 << 20, "oversized video", |length| show(64, 64, length));
}

#[test]
fn the_size_of_a_video() {
    assert_limit(4096, "another size", |width| show(width, 2, 10));
    assert_limit(2048, "another size", |height| show(4096, height, 10));
}
