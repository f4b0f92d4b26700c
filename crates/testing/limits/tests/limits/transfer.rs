//! Both sides check an offer with the same code, which these tests reach through the sender.

use std::cell::Cell;
use std::iter::repeat_n;

use skybridge_base::{Result, Service, Time};
use skybridge_transfer::*;

use crate::{assert_limit, capped, padded};

fn entry(id: usize, name: impl Into<String>, kind: FileKind) -> SourceEntry {
    SourceEntry {
        id: id as u32,
        name: name.into(),
        raw_name: None,
        kind,
        stamp: FileStamp::default(),
        mode: None,
        target: None,
        unallocated: false,
        path: None,
        identity: None,
        error: None,
    }
}

/// Gives the offer and the number of notices. `list` is given a folder's ID, or none for the top.
fn offer_with(
    config: SenderConfig,
    list: impl Fn(Option<usize>) -> Vec<SourceEntry>,
) -> Result<(Offer, usize)> {
    let (mut sender, mut offer, mut notices) = (Sender::new(config), None, 0);
    while let Some(output) = sender.poll() {
        match output {
            SenderOutput::List { folder, .. } => {
                let entries = list(folder.map(|id| id as usize));
                sender.handle(Time(0), SenderInput::Entries { entries })?;
                sender.handle(Time(0), SenderInput::Listed { error: None })?;
            }
            SenderOutput::Ready { offer: ready } => offer = Some(ready),
            SenderOutput::Notice { .. } => notices += 1,
            other => panic!("{other:?}"),
        }
    }
    Ok((offer.unwrap(), notices))
}

fn offer(list: impl Fn(Option<usize>) -> Vec<SourceEntry>) -> Result<(Offer, usize)> {
    offer_with(SenderConfig::default(), list)
}

/// Folders with names of these lengths, each inside the last.
fn nested(lengths: &[usize]) -> Result<(Offer, usize)> {
    offer(|folder| {
        let depth = folder.map_or(0, |id| id + 1);
        Vec::from_iter(lengths.get(depth).map(|&it| entry(depth, padded("", it), FileKind::Folder)))
    })
}

/// One folder, `d`, that holds `count` entries.
fn flat(count: usize, make: impl Fn(usize) -> SourceEntry) -> Result<(Offer, usize)> {
    offer(|folder| match folder {
        None => vec![entry(0, "d", FileKind::Folder)],
        Some(_) => (0..count).map(&make).collect(),
    })
}

/// Its name takes eight bytes.
fn link(index: usize, target_length: usize) -> SourceEntry {
    let target = (padded("", 999) + "/").repeat(5)[..target_length].to_owned();
    SourceEntry { target: Some(target), ..entry(index, format!("{index:08}"), FileKind::Link) }
}

/// `fill` lists all but the last of `count` folders, which brings the offer to its limit. That is
/// taken, and one file in the last is refused. It is slow work, so one pass shows both.
#[track_caller]
fn assert_full(count: usize, reason: &str, fill: impl Fn(usize) -> Vec<SourceEntry>) {
    let has_reached_last = Cell::new(false);
    let list = |folder| match folder {
        None => (0..count).map(|id| entry(id, format!("{id:04}"), FileKind::Folder)).collect(),
        Some(id) if id + 1 < count => fill(id),
        Some(_) => {
            has_reached_last.set(true);
            vec![entry(0, "a", FileKind::File)]
        }
    };
    let failure = capped(|| offer(list)).expect_err("one beyond the limit is taken");
    assert!(has_reached_last.get() && failure.message.contains(reason), "{failure}");
}

#[test]
fn entries() {
    let files = Vec::from_iter((0..1000).map(|id| entry(id, format!("{id:04}"), FileKind::File)));
    assert_full(1000, "at most 1000000", |_| files.clone());
}

#[test]
fn the_names_together() {
    // Names are checked a character at a time, so wide characters make the test quicker.
    let steps = ("𝄞".repeat(254) + "/").repeat(4);
    let link = |index: usize, length: usize| {
        let target = Some(padded(&steps, length - 8));
        SourceEntry { target, ..entry(index, format!("{index:08}"), FileKind::Link) }
    };
    // The first leaves room for the names of the two folders.
    let lengths = [4096 - 8].into_iter().chain(repeat_n(4096, (128 << 20) / 4096 - 1));
    assert_full(2, "128 MiB", |_| {
        lengths.clone().enumerate().map(|(at, it)| link(at, it)).collect()
    });
}

#[test]
fn a_path() {
    assert_limit(512, "folders deep", |depth| nested(&vec![1; depth]));
    assert_limit(4096, "bytes long", |length| nested(&[1000, 1000, 1000, 1000, length - 4004]));
    assert_limit(4096, "bytes long", |length| flat(1, |index| link(index, length)));
}

#[test]
fn a_longer_name_is_shortened_and_noted() {
    let notices = capped(|| [1024, 1025].map(|length| nested(&[length]).unwrap().1));
    assert_eq!(notices, [0, 1]);
}

#[test]
#[cfg(target_pointer_width = "64")]
fn the_size_of_the_files() {
    assert_limit(1 << 50, "1 PiB", |size| {
        let stamp = FileStamp { size: size as u64, ..FileStamp::default() };
        flat(1, |id| SourceEntry { stamp, ..entry(id, "a", FileKind::File) })
    });
}

#[test]
fn a_text_and_a_list_of_patterns() {
    let list = |_| vec![entry(0, "b", FileKind::File)];
    assert_limit(1_000_000, "A text is", |length| {
        offer_with(SenderConfig { text: Some(padded("", length)), ..Default::default() }, list)
    });
    assert_limit(1 << 20, "1 MiB", |length| {
        let file = PatternFile { name: "list".into(), content: padded("#", length).into() };
        offer_with(SenderConfig { exclude_files: vec![file], ..Default::default() }, list)
    });
}

#[test]
fn further_notices_are_not_listed() {
    let pipe = |id: usize| entry(id, id.to_string(), FileKind::Special);
    let notices = capped(|| [10_000, 10_001].map(|count| flat(count, pipe).unwrap().1));
    assert_eq!(notices, [10_000; 2]);
}
