//! The facade's contract with its host, and frames that no honest peer sends.

use std::rc::Rc;
use std::task::Waker;
use std::time::Duration;

use proptest::prelude::ProptestConfig;
use proptest::proptest;
use skybridge_base::{Failure, FailureCode, Time};
use skybridge_handshake::padding::Padding;
use skybridge_handshake::{EventKind, Mode, Negotiation, Role, Side, Step, Suite};
use skybridge_testkit::{Actor, Conditions, Deferred, Simulation, Trace, paired};

fn start(side: Side, mut actor: Actor) -> Negotiation {
    let setup = actor.setup(Waker::noop().clone());
    Negotiation::by_code(side, &actor.code, setup, Time(0))
}

fn drain(negotiation: &mut Negotiation, now: Time) -> Trace {
    Trace { steps: std::iter::from_fn(|| negotiation.poll(now)).collect(), ended: now }
}

/// What a maker does with these frames.
fn maker_given(frames: &[&[u8]]) -> Trace {
    let mut maker = start(Side::Maker, Actor::throwaway("maker"));
    frames.iter().for_each(|frame| maker.receive(Time(0), frame));
    drain(&mut maker, Time(0))
}

fn code_of(trace: &Trace) -> Option<FailureCode> {
    trace.failure().map(|failure| failure.code)
}

#[test]
fn it_wants_a_message_only_while_it_waits_for_one() {
    let deferred = Actor { provider: Rc::new(Deferred::default()), ..Actor::throwaway("joiner") };
    let mut joiner = start(Side::Joiner, deferred);
    assert!(!joiner.wants_message());
    let sent =
        (0..20).filter_map(|_| joiner.poll(Time(0))).filter(|it| matches!(it, Step::Send(_)));
    assert_eq!(sent.count(), 1);
    assert!(joiner.wants_message());
    assert_eq!(joiner.deadline(), Some(Time(30_000)));
    assert_eq!(format!("{joiner:?}"), "Negotiation { deadline: Some(Time(30000)), .. }");

    joiner.abort(Time(7), Failure::new(FailureCode::Cancelled, "Cancelled."));
    assert_eq!((joiner.wants_message(), joiner.deadline()), (false, None));
    let trace = drain(&mut joiner, Time(9));
    assert_eq!(
        (code_of(&trace), trace.frames()),
        (Some(FailureCode::Cancelled), vec![&b"\x7fcancelled"[..]])
    );
    assert_eq!(trace.events()[0].time, Time(7));

    joiner.abort(Time(9), Failure::new(FailureCode::Cancelled, "Again."));
    joiner.receive(Time(9), b"\x7fwrongCode");
    assert!(joiner.poll(Time(99_000)).is_none());
}

#[test]
fn settings_can_be_checked_before_a_code_is_shown() {
    let mut setup = Actor::throwaway("maker").setup(Waker::noop().clone());
    assert!(setup.check().is_ok());
    (setup.mode, setup.suite) = (Mode::Strict, Some(Suite::CLASSIC));
    assert_eq!(setup.check().unwrap_err().code, FailureCode::PolicyRefused);
}

#[test]
fn events_name_the_policy_even_before_there_is_a_peer() {
    let mut maker = start(Side::Maker, Actor { mode: Mode::Strict, ..Actor::throwaway("maker") });
    let trace = drain(&mut maker, Time(30_000));
    let policies: Vec<_> = trace.events().iter().map(|event| event.policy).collect();
    assert_eq!(policies, [Mode::Strict; 3]);
}

#[test]
fn each_message_has_30_seconds_and_junk_buys_no_more() {
    let mut maker = start(Side::Maker, Actor::throwaway("maker"));
    maker.receive(Time(29_000), &[3, 1]);
    assert_eq!(code_of(&drain(&mut maker, Time(29_999))), None);
    assert_eq!(code_of(&drain(&mut maker, Time(30_000))), Some(FailureCode::Timeout));

    let slow = Conditions { delay: Duration::from_secs(14), ..Conditions::default() };
    let run =
        Simulation::over(slow, 0).by_code(&mut Actor::throwaway("a"), &mut Actor::throwaway("b"));
    assert_eq!((run.sessions()[0].suite, run.responder.ended), (Suite::XWING_FS, Time(70_000)));
}

#[test]
fn frames_may_be_doubled_or_overtaken() {
    let (mut alice, mut bob) = paired();
    let run = Simulation::default()
        .tampering(|it| {
            it.copies = 2;
            it.delay = Duration::from_millis(if it.index == 0 { 10 } else { 0 });
        })
        .by_pairing(&mut alice, &mut bob);
    assert_eq!(run.sessions()[0].role, Role::Initiator);
}

#[test]
fn a_frame_out_of_turn_raises_an_alarm() {
    assert_eq!(code_of(&maker_given(&[&[3, 1], &[4, 2]])), None);
    for frame in [[5, 0], [1, 3]] {
        let trace = maker_given(&[&frame]);
        assert_eq!(code_of(&trace), Some(FailureCode::ProtocolViolation));
        assert_eq!(trace.count(EventKind::UnexpectedStateTransition), 1);
    }
}

#[test]
fn an_empty_oversized_or_newer_frame_is_a_violation() {
    let early = |len: usize| [&[3, 1][..], &vec![0; len]].concat();
    assert_eq!(code_of(&maker_given(&[&early(32 * 1024)])), None);

    let mut newer =
        drain(&mut start(Side::Joiner, Actor::throwaway("joiner")), Time(0)).frames().concat();
    newer[2] = 2;
    for frame in [&[][..], &[1], &early(32 * 1024 + 1), &newer] {
        assert_eq!(code_of(&maker_given(&[frame])), Some(FailureCode::ProtocolViolation));
    }
}

#[test]
fn a_refusal_is_explained_in_our_own_words_and_not_answered() {
    use FailureCode::*;
    let known = [WrongCode, IdentityMismatch, SignatureVerificationFailed, SuiteNotSupported]
        .into_iter()
        .chain([SuiteNegotiationFailed, PqcProviderUnavailable, PolicyRefused, ReplayDetected])
        .chain([Timeout, ProtocolViolation])
        .map(|code| (code.to_string(), code));
    let others =
        ["cancelled", "diskFull", "visit evil.test \x1b[2J"].map(|it| (it.into(), PeerLeft));
    for (name, expected) in known.chain(others) {
        let trace = maker_given(&[&[b"\x7f", name.as_bytes()].concat()]);
        assert_eq!((code_of(&trace), trace.frames().len()), (Some(expected), 0));
        assert!(!trace.failure().unwrap().message.contains(&name));
    }
}

#[test]
fn padding_fills_buckets_and_needs_no_agreement() {
    let lengths = |padding| {
        let mut joiner = Actor { padding, ..Actor::throwaway("joiner") };
        let run = Simulation::default().by_code(&mut joiner, &mut Actor::throwaway("maker"));
        assert_eq!(run.sessions()[0].handshake_bytes, 9425);
        run.initiator.frames().iter().map(|frame| frame.len()).collect::<Vec<_>>()
    };
    let bare = lengths(Padding::default());
    assert_eq!(lengths(Padding::SBP1), [bare[0], bare[1], 8192, 256]);
    assert_eq!(lengths(Padding::SBP2), [2048, 4096, 8192, 256]);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn no_body_panics_or_passes_for_a_hello(body: Vec<u8>) {
        let trace = maker_given(&[&[&[1, 0, 1], &body[..]].concat()]);
        assert!(trace.failure().is_some());
    }
}

#[test]
fn g3_no_exit_leaves_a_secret_behind() {
    let hop = Conditions { delay: Duration::from_millis(10), ..Conditions::default() };
    let before = skybridge_crypto::live_secrets();
    for time in (0..=60).step_by(10) {
        for role in [Role::Initiator, Role::Responder] {
            let run = Simulation::over(hop, 0)
                .cancelling(role, Time(time))
                .by_code(&mut Actor::throwaway("joiner"), &mut Actor::throwaway("maker"));
            assert_eq!(run.secrets_left, 0, "{role:?} at {time}");
        }
    }
    assert_eq!(skybridge_crypto::live_secrets(), before);
}
