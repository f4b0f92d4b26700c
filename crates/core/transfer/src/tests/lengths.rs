//! A source whose listed sizes are not its lengths, as in `/proc` and `/sys`.

use skybridge_base::{Result, Service};

use super::memory::{Body, Memory, noise};
use super::pair::Pair;
use crate::*;

/// Every file is listed with `size` bytes. After the listing, `meanwhile` may change the source.
fn send(
    source: Memory,
    size: u64,
    unallocated: bool,
    meanwhile: impl FnOnce(&mut Memory),
) -> Result<Pair> {
    let mut pair = Pair::new(source, Memory::default());
    let mut meanwhile = Some(meanwhile);
    let mut sender = pair.sender.take().unwrap();
    while pair.sent.summary.is_none() {
        sender.advance(pair.wire.now, &mut pair.wire)?;
        while let Some(output) = sender.poll() {
            let mut inputs = match output {
                SenderOutput::List { folder, .. } => pair.source.list(folder).into(),
                SenderOutput::Read { ranges } => {
                    vec![SenderInput::Read { result: pair.source.read_source(&ranges) }]
                }
                SenderOutput::Ready { offer } => {
                    pair.sent.offer = Some(offer);
                    meanwhile.take().unwrap()(&mut pair.source);
                    continue;
                }
                SenderOutput::Done { summary } => {
                    pair.sent.summary = Some(summary);
                    continue;
                }
                _ => continue,
            };
            match &mut inputs[0] {
                SenderInput::Entries { entries } => entries.iter_mut().for_each(|entry| {
                    (entry.stamp.size, entry.unallocated) = (size, unallocated);
                }),
                SenderInput::Read { result } => {
                    let stamps = result.parts.iter_mut().flat_map(|part| &mut part.stamp);
                    stamps.for_each(|stamp| stamp.size = size);
                }
                _ => {}
            }
            inputs.into_iter().try_for_each(|input| sender.handle(pair.wire.now, input))?;
        }
        pair.step()?;
    }
    Ok(pair)
}

#[test]
fn a_file_that_the_kernel_makes_up_arrives_as_one_read_gave_it() {
    let lengths = [0, 1, 100, 4095, 4097, 65_536, 700_000];
    for listed in [0, 4096] {
        let mut source = Memory::default();
        lengths.iter().for_each(|&it| source.write_file(&format!("d/{it}"), noise(1, it)));
        let expected = source.clone();
        let pair = send(source, listed, true, |now| now.write_file("d/100", "later")).unwrap();
        assert_eq!(pair.sent.summary.unwrap().failure, None);
        assert_eq!(pair.sent.offer.unwrap().bytes, Some(lengths.iter().sum::<usize>() as u64));
        assert!(pair.store.tree() == expected.tree());
    }
}

#[test]
fn any_other_file_of_another_length_is_left_out() {
    for listed in [0, 4, 6] {
        let pair = send(Memory::with_files(&[("d/a", "12345")]), listed, false, |_| {}).unwrap();
        assert_eq!(pair.sent.summary.unwrap().left_out, 1, "{listed}");
        assert_eq!(pair.store.paths(), ["d"]);
    }
}

#[test]
fn one_without_an_end_is_refused_before_the_offer() {
    let mut source = Memory::default();
    source.put("pagemap", Body::Sparse(1 << 40));
    let failure = send(source, 0, true, |_| panic!("it was offered")).unwrap_err();
    assert!(failure.message.contains("longer than its listed size"), "{failure}");
}
