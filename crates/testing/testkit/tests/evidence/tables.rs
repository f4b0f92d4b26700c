//! The Compass paper's Table 2, end to end. Its Table 6 is in the policy crate's tests.

use std::rc::Rc;

use skybridge_crypto::provider::Limited;
use skybridge_handshake::{EventKind, Mode, Suite};
use skybridge_testkit::{Actor, Simulation};

#[derive(Clone, Copy, Debug)]
enum Able {
    PostQuantum(Mode),
    ClassicOnly,
}

fn actor(name: &str, able: Able) -> Actor {
    match able {
        Able::PostQuantum(mode) => Actor { mode, ..Actor::throwaway(name) },
        Able::ClassicOnly => {
            Actor { provider: Rc::new(Limited::ClassicOnly), ..Actor::throwaway(name) }
        }
    }
}

#[test]
fn who_reaches_whom() {
    use Able::{ClassicOnly, PostQuantum};
    let [default, strict, bootstrap] = Mode::ALL.map(PostQuantum);
    let (post_quantum, classic) = (Some(Suite::XWING_FS), Some(Suite::CLASSIC));

    for (initiator, responder, expected) in [
        (default, default, post_quantum),
        (default, strict, post_quantum),
        (strict, default, post_quantum),
        (strict, strict, post_quantum),
        (bootstrap, bootstrap, post_quantum),
        (default, ClassicOnly, classic),
        (strict, ClassicOnly, None),
        (bootstrap, ClassicOnly, None),
        (ClassicOnly, default, classic),
        (ClassicOnly, strict, None),
        (ClassicOnly, bootstrap, None),
        (ClassicOnly, ClassicOnly, classic),
    ] {
        let case = format!("{initiator:?} to {responder:?}");
        let run =
            Simulation::default().by_code(&mut actor("a", initiator), &mut actor("b", responder));
        for trace in run.traces() {
            assert_eq!(trace.session().map(|session| session.suite), expected, "{case}");
            assert_eq!(trace.ended.0, 0, "{case}: both sides end at once");
            match trace.failure() {
                Some(failure) => assert_eq!(failure.code.exit_status(), 3, "{case}"),
                None => {
                    let downgrades = trace.count(EventKind::CryptoDowngrade);
                    assert_eq!(downgrades, usize::from(expected == classic), "{case}");
                }
            }
        }
    }
}
