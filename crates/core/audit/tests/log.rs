#![cfg(test)]

mod memory;

use memory::Memory;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skybridge_audit::TamperingKind::*;
use skybridge_audit::*;
use skybridge_base::{FailureCode, Time};
use skybridge_crypto::provider::{RustCrypto, at_once};
use skybridge_crypto::{Provider, Scheme, Secret};
use skybridge_policy::{Event, EventKind, Severity, Subject};

const CURRENT: &str = "audit.jsonl";

type TestLog = Log<Memory>;

fn event(time: u64) -> Event {
    Subject::default().event(EventKind::Rekeyed, Time(time))
}

fn add(log: &mut TestLog, times: impl IntoIterator<Item = u64>) -> Head {
    log.append(Time(0), &times.into_iter().map(event).collect::<Vec<_>>()).unwrap()
}

fn log_of(count: u64) -> TestLog {
    let mut log = Log(Memory::default());
    add(&mut log, 1..=count);
    log
}

fn witness(log: &mut TestLog) {
    let (head, seed) = (add(log, []), Secret::from([1; 32]));
    let key = at_once(RustCrypto.signing_key(Scheme::Ed25519, &seed)).unwrap();
    let signature = at_once(key.sign(&Checkpoint::message(head, Time(9)), &seed)).unwrap();
    log.keep(&Checkpoint::new(head, Time(9), key.public(), signature).unwrap()).unwrap();
}

fn current(log: &mut TestLog) -> &mut Vec<u8> {
    log.0.0.get_mut(CURRENT).unwrap()
}

fn edit_lines(log: &mut TestLog, edit: impl FnOnce(&mut Vec<String>)) {
    let text = String::from_utf8(current(log).clone()).unwrap();
    let mut lines = text.lines().map(|line| format!("{line}\n")).collect();
    edit(&mut lines);
    *current(log) = lines.concat().into();
}

fn finding(log: &TestLog) -> Option<(TamperingKind, u64)> {
    log.verify(&[]).unwrap().tampering.map(|found| (found.kind, found.seq))
}

#[test]
fn names_the_first_entry_that_was_touched() {
    let mut other = Log(Memory::default());
    add(&mut other, [1, 2, 99]);
    let rehashed = other.export(&AuditFilter::default(), AuditFormat::Jsonl).unwrap();
    let rehashed = format!("{}\n", rehashed.lines().last().unwrap());

    let check = |expected, edit: &dyn Fn(&mut Vec<String>)| {
        let mut log = log_of(6);
        edit_lines(&mut log, edit);
        assert_eq!(finding(&log), expected);
    };
    check(None, &|_| {});
    check(None, &|lines| lines.iter_mut().for_each(|line| *line = line.replace('\n', "\r\n")));
    check(Some((Edited, 3)), &|lines| lines[2] = lines[2].replace("info", "high"));
    check(Some((Edited, 3)), &|lines| lines[2] = rehashed.clone());
    check(Some((Edited, 2)), &|lines| lines[1] = lines[1].replace("\"v\":1", "\"v\":2"));
    check(Some((Edited, 6)), &|lines| lines[5] = "nonsense\n".into());
    check(Some((Removed, 1)), &|lines| drop(lines.remove(0)));
    check(Some((Removed, 4)), &|lines| drop(lines.remove(3)));
    check(Some((Reordered, 2)), &|lines| lines.swap(1, 4));
    check(Some((Reordered, 2)), &|lines| lines.insert(4, lines[1].clone()));
}

#[test]
fn a_checkpoint_shows_truncation_before_it_and_nothing_after_it() {
    let mut log = log_of(4);
    witness(&mut log);
    let head = add(&mut log, 5..=6);
    edit_lines(&mut log, |lines| lines.truncate(4));
    assert_eq!(finding(&log), None);
    assert_eq!(log.verify(&[]).unwrap().witnessed.unwrap().seq, 4);
    assert_eq!(log.verify(&[head]).unwrap().tampering.unwrap().kind, Truncated);

    edit_lines(&mut log, |lines| lines.truncate(3));
    assert_eq!(finding(&log), Some((Truncated, 4)));
    log.0.0.remove(CURRENT);
    assert_eq!(finding(&log), Some((Truncated, 1)));
}

#[test]
fn a_later_checkpoint_replaces_an_earlier_one_but_cannot_hide_a_forgery() {
    let mut log = log_of(3);
    for time in 4..7 {
        add(&mut log, [time]);
        witness(&mut log);
    }
    assert_eq!(log.0.0.len(), 2);

    edit_lines(&mut log, |lines| lines.truncate(2));
    add(&mut log, 20..30);
    witness(&mut log);
    assert_eq!(finding(&log), Some((Rewritten, 1)));
}

#[test]
fn a_forged_checkpoint_is_named() {
    let mut log = log_of(3);
    witness(&mut log);
    let stored = log.0.0.values_mut().next().unwrap();
    *stored = String::from_utf8_lossy(stored).replace("\"time\":9", "\"time\":8").into();
    assert_eq!(finding(&log), Some((BadCheckpoint, 1)));
}

#[test]
fn a_crash_at_any_byte_is_no_tampering_and_the_log_carries_on() {
    let whole = current(&mut log_of(2)).clone();
    for cut in 1..whole.len() {
        let mut log = log_of(1);
        *current(&mut log) = whole[..cut].into();
        let is_torn = !matches!(whole[cut - 1], b'}' | b'\n');
        for _ in 0..2 {
            let verdict = log.verify(&[]).unwrap();
            assert_eq!((verdict.tampering, verdict.torn.len()), (None, is_torn.into()), "{cut}");
            add(&mut log, [7]);
        }
    }
}

#[test]
fn nor_is_a_second_crash_during_the_recovery() {
    let whole = current(&mut log_of(2)).clone();
    for first in 1..whole.len() {
        let mut recovered = log_of(1);
        *current(&mut recovered) = whole[..first].into();
        add(&mut recovered, [7]);
        for second in first + 1..first + 4 {
            let mut log = Log(recovered.0.clone());
            current(&mut log).truncate(second);
            for _ in 0..2 {
                assert_eq!(finding(&log), None, "{first}, {second}");
                add(&mut log, [8]);
            }
        }
    }
}

#[test]
fn the_chain_runs_through_rotated_files() {
    let mut log = log_of(1);
    witness(&mut log);
    while log.0.0.len() < 4 {
        add(&mut log, 0..500);
    }
    let head = add(&mut log, [1]);
    witness(&mut log);
    let verdict = log.verify(&[]).unwrap();
    assert_eq!((verdict.entries, verdict.tampering), (head.seq, None));
    assert!(log.0.0.values().all(|file| file.len() < ROTATE_AT * 5 / 4));

    log.0.0.pop_first();
    assert_eq!(finding(&log), Some((Removed, 1)));
}

#[test]
fn a_newer_log_is_left_alone() {
    let mut log = log_of(1);
    current(&mut log).extend(b"{\"v\":2}\n");
    let before = current(&mut log).clone();
    let failure = log.append(Time(0), &[event(1)]).unwrap_err();
    assert!(failure.code == FailureCode::Storage && failure.message.contains(CURRENT));
    assert_eq!(*current(&mut log), before);
}

#[test]
fn filters_by_peer_time_and_severity() {
    let mut log = log_of(5);
    let subject = Subject { device_id: Some("abcdef".into()), ..Subject::default() };
    log.append(Time(0), &[subject.event(EventKind::IdentityMismatch, Time(6))]).unwrap();
    let seqs = |filter| log.entries(&filter).unwrap().iter().map(|it| it.seq).collect::<Vec<_>>();
    let all = AuditFilter::default;
    assert_eq!(seqs(AuditFilter { since: Some(Time(2)), until: Some(Time(3)), ..all() }), [2, 3]);
    assert_eq!(seqs(AuditFilter { severity: Some(Severity::Warning), ..all() }), [6]);
    assert_eq!(seqs(AuditFilter { device_id: Some("abc".into()), ..all() }), [6]);
}

#[test]
fn text_planted_in_the_log_stays_text() {
    let mut log = log_of(1);
    edit_lines(&mut log, |lines| lines[0] = lines[0].replace("rekeyed", r#"=SUM(1,\"\u001b\n\")"#));
    let csv = log.export(&AuditFilter::default(), AuditFormat::Csv).unwrap();
    assert!(csv.contains(r#","'=SUM(1,""\u{1b}\n"")","#), "{csv}");
    assert!(!log.entries(&AuditFilter::default()).unwrap()[0].summary.contains('\x1b'));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn no_change_to_a_signed_byte_passes(at: prop::sample::Index, flip in 1..=255u8) {
        let mut log = log_of(3);
        witness(&mut log);
        let bytes = current(&mut log);
        let at = at.index(bytes.len() - 1);
        bytes[at] ^= flip;
        prop_assert!(log.verify(&[]).map_or(true, |verdict| verdict.tampering.is_some()));
    }
}
