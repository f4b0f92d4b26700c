use std::rc::Rc;
use std::time::Duration;

use skybridge_base::{FailureCode, Time};
use skybridge_crypto::provider::{Limited, RustCrypto};
use skybridge_handshake::{Assurance, Code, EventKind, Mode, Role, Suite, catalogue};
use skybridge_policy::Severity;
use skybridge_testkit::{Actor, Conditions, Deferred, Run, Simulation};

fn meet(configure: impl FnOnce(&mut Actor, &mut Actor)) -> Run {
    let (mut joiner, mut maker) = (Actor::throwaway("joiner"), Actor::throwaway("maker"));
    configure(&mut joiner, &mut maker);
    let run = Simulation::default().by_code(&mut joiner, &mut maker);
    assert!(joiner.record.is_none() && maker.record.is_none());
    assert_eq!(run.secrets_left, 0);
    run
}

#[test]
fn a_code_gives_the_joiner_a_session_in_two_round_trips() {
    let network = Conditions { delay: Duration::from_millis(50), ..Conditions::default() };
    let run = Simulation::over(network, 0)
        .by_code(&mut Actor::throwaway("joiner"), &mut Actor::throwaway("maker"));
    assert_eq!((run.initiator.ended, run.responder.ended), (Time(200), Time(250)));

    let [joiner, maker] = run.sessions();
    assert_eq!((joiner.role, joiner.peer.name.as_str()), (Role::Initiator, "maker"));
    assert_eq!((maker.role, maker.peer.name.as_str()), (Role::Responder, "joiner"));
    assert_eq!((joiner.suite, joiner.provider), (Suite::XWING_FS, "rustcrypto"));
    assert_eq!(joiner.assurance, Assurance::PqcStrict);
    assert!(joiner.post_quantum && joiner.forward_secret && !joiner.peer.paired);

    use EventKind::*;
    let events: Vec<_> = run.initiator.events().iter().map(|it| (it.kind, it.severity)).collect();
    let expected = [CryptoProviderSelected, SessionEstablished, ContextZeroized];
    assert_eq!(events, expected.map(|kind| (kind, Severity::Info)));
}

#[test]
fn either_side_can_name_any_suite_and_the_catalogue_gives_its_size() {
    let listings = catalogue(Rc::new(RustCrypto)).unwrap();
    assert_eq!(listings.len(), Suite::all().count());
    for (suite, listing) in Suite::all().zip(&listings) {
        let by_joiner = meet(|joiner, _| joiner.suite = Some(suite));
        let [session, _] = by_joiner.sessions();
        assert_eq!((session.suite, session.handshake_bytes), (suite, listing.handshake_bytes));
        assert_eq!(session.post_quantum, listing.post_quantum);
        assert_eq!(session.forward_secret, listing.forward_secret);
        assert_eq!(listing.is_default, suite == Suite::XWING_FS);
        assert_eq!(meet(|_, maker| maker.suite = Some(suite)).sessions()[0].suite, suite);
    }
}

#[test]
fn the_default_handshake_stays_under_9600_bytes_with_its_framing() {
    let run = meet(|_, _| {});
    let frames = [&run.initiator.frames()[2..], &run.responder.frames()[1..]].concat();
    assert!(frames.concat().len() < 9600);
    let listings = catalogue(Rc::new(RustCrypto)).unwrap();
    let sizes: Vec<_> = listings.iter().map(|it| it.handshake_bytes).take(4).collect();
    assert_eq!(sizes, [9425, 12035, 12011, 683]);
}

#[test]
fn a_throwaway_device_makes_only_the_keys_that_the_suite_needs() {
    let reply_len = |suite| meet(|it, _| it.suite = Some(suite)).responder.frames()[0].len();
    let [classic, default, with_static_key] =
        [Suite::CLASSIC, Suite::XWING_FS, Suite::XWING].map(reply_len);
    assert!((1900..1950).contains(&(default - classic)));
    assert!((1216..1230).contains(&(with_static_key - default)));

    let [none, curve, both] =
        ["noise-kn-hybrid", "noise-kk", "noise-kk-hybrid"].map(|it| reply_len(it.parse().unwrap()));
    assert!((32..40).contains(&(curve - none)) && (1184..1192).contains(&(both - curve)));
    assert!((1952..1960).contains(&(default - none)));
}

#[test]
fn a_wrong_code_ends_both_sides_at_once_and_says_what_to_do() {
    let run = meet(|joiner, _| joiner.code = Code::parse("42-maple-orbit-orbit").unwrap());
    assert_eq!(run.failures(), [FailureCode::WrongCode; 2]);
    for trace in run.traces() {
        assert_eq!(trace.ended, Time(0));
        assert!(trace.failure().unwrap().message.starts_with("The code was wrong"));
        assert!(trace.failure().unwrap().message.contains("new one"));
    }
    assert_eq!(run.initiator.frames().len(), 2, "the hello and the refusal");
}

#[test]
fn a_stripped_or_altered_share_spends_the_code_without_a_fallback() {
    // The CPace share and the KEM value of the hello and the reply, and both introductions.
    let places = [(Role::Initiator, 0, 3..35), (Role::Initiator, 0, 60..1200)].into_iter().chain([
        (Role::Responder, 0, 2..34),
        (Role::Responder, 0, 34..1154),
        (Role::Responder, 0, 1300..1301),
        (Role::Initiator, 1, 2..34),
        (Role::Initiator, 1, 100..101),
    ]);
    for (from, index, range) in places {
        let run = Simulation::default()
            .altering(from, index, |it| it.frame[range.clone()].fill(0xff))
            .by_code(&mut Actor::throwaway("joiner"), &mut Actor::throwaway("maker"));
        assert_eq!(run.failures(), [FailureCode::WrongCode; 2], "{from:?} {range:?}");
        assert_eq!(run.initiator.count(EventKind::CryptoDowngrade), 0);
    }
}

#[test]
fn a_link_secret_must_match_but_may_be_left_out_by_the_joiner() {
    let verdict = |joiner_secret: Option<u8>, maker_secret: Option<u8>| {
        let run = meet(|joiner, maker| {
            for (actor, secret) in [(joiner, joiner_secret), (maker, maker_secret)] {
                if let Some(secret) = secret {
                    actor.code = actor.code.clone().with_secret(&[secret; 32].into());
                }
            }
        });
        run.responder.failure().map(|failure| failure.code)
    };
    assert_eq!([verdict(Some(1), Some(1)), verdict(None, Some(1))], [None; 2]);
    let wrong = Some(FailureCode::WrongCode);
    assert_eq!([verdict(Some(2), Some(1)), verdict(Some(1), None)], [wrong; 2]);
}

#[test]
fn a_maker_without_a_link_secret_does_not_answer_a_claim_to_one() {
    let run = meet(|joiner, _| joiner.code = joiner.code.clone().with_secret(&[1; 32].into()));
    assert_eq!(run.responder.frames(), [b"\x7fwrongCode"]);
}

#[test]
fn every_refusal_ends_both_sides_at_once_with_status_3() {
    type Configure = fn(&mut Actor, &mut Actor);
    let cases: [(Configure, FailureCode); 5] = [
        (
            |joiner, maker| {
                (joiner.suite, maker.suite) = (Some(Suite::XWING), Some(Suite::MLKEM768))
            },
            FailureCode::SuiteNotSupported,
        ),
        (
            |joiner, maker| (joiner.suite, maker.mode) = (Some(Suite::CLASSIC), Mode::Strict),
            FailureCode::PolicyRefused,
        ),
        (
            |joiner, maker| (joiner.mode, maker.suite) = (Mode::Strict, Some(Suite::CLASSIC)),
            FailureCode::SuiteNotSupported,
        ),
        (
            |joiner, _| joiner.provider = Rc::new(Limited::Refusing),
            FailureCode::PqcProviderUnavailable,
        ),
        (
            |_, maker| maker.provider = Rc::new(Limited::Refusing),
            FailureCode::PqcProviderUnavailable,
        ),
    ];
    for (configure, code) in cases {
        let run = meet(configure);
        assert_eq!((run.failures(), code.exit_status()), ([code; 2], 3));
        assert_eq!(run.traces().map(|trace| trace.ended), [Time(0); 2]);
    }
}

#[test]
fn a_classic_provider_is_a_warning_and_a_reported_downgrade() {
    let run = meet(|_, maker| maker.provider = Rc::new(Limited::ClassicOnly));
    assert_eq!(run.sessions()[0].assurance, Assurance::LegacyClassic);
    let selected = run.responder.events()[0];
    assert_eq!(
        (selected.severity, selected.provider.as_deref()),
        (Severity::Warning, Some("classic"))
    );
    assert_eq!(run.traces().map(|trace| trace.count(EventKind::CryptoDowngrade)), [1, 1]);
}

#[test]
fn an_asynchronous_provider_sends_the_same_bytes() {
    for suite in Suite::all() {
        let at_once = meet(|joiner, _| joiner.suite = Some(suite));
        let deferred = meet(|joiner, maker| {
            joiner.suite = Some(suite);
            joiner.provider = Rc::new(Deferred::default());
            maker.provider = Rc::new(Deferred::default());
        });
        assert_eq!(deferred.sessions()[0].root, at_once.sessions()[0].root);
        assert_eq!(deferred.responder.frames(), at_once.responder.frames());
    }
}

#[test]
fn the_network_cannot_make_a_link_count_as_bare_words() {
    let [mut joiner, mut maker] = ["joiner", "maker"].map(Actor::stored);
    joiner.code = joiner.code.clone().with_secret(&[1; 32].into());
    maker.code = joiner.code.clone();
    let run = Simulation::default()
        .altering(Role::Initiator, 0, |it| {
            // Field 2 follows the X-Wing key, and CBOR's false is one less than its true.
            let flag = it.frame.windows(3).rposition(|bytes| bytes == b"\x02\xf5\x03").unwrap();
            it.frame[flag + 1] -= 1;
        })
        .by_code(&mut joiner, &mut maker);
    assert_eq!(run.failures(), [FailureCode::WrongCode; 2]);
}
