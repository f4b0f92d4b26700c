use skybridge_base::FailureCode;
use skybridge_endpoint::PairingOutput;

use crate::network::{LAPTOP, Network};

/// The laptop's user has been asked.
fn asked() -> (Network, [usize; 2]) {
    let mut network = Network::new();
    network.settings[LAPTOP].asks = true;
    let programs = network.begin_pairing();
    network.run(5.0);
    (network, programs)
}

fn has_stored_nothing(network: &mut Network) -> bool {
    network.homes.iter_mut().all(|home| {
        home.record().is_none()
            && home.logged("devicePaired") + home.logged("checkpointSigned") == 0
            && home.folder.files.keys().eq(["audit.jsonl"])
    })
}

#[test]
fn neither_side_stores_until_the_one_that_is_asked_agrees() {
    let (mut network, [maker, joiner]) = asked();
    let [PairingOutput::Proposed { record }] = &network.programs[joiner].pairing_outputs[..] else {
        panic!()
    };
    let shown_by_maker = network.programs[maker].info().unwrap().fingerprint.clone();
    assert_eq!((record.0.name(), record.0.fingerprint()), ("desk", shown_by_maker));

    network.run(590.0);
    assert!(has_stored_nothing(&mut network));
    network.confirm(joiner);
    network.run(5.0);
    assert_eq!(network.outcomes([maker, joiner]), [Some(Ok(())), Some(Ok(()))]);
    network.grant();
    network.deliver_from(LAPTOP);
}

#[test]
fn a_refusal_or_fifteen_minutes_end_it_on_both_sides() {
    for code in [FailureCode::Declined, FailureCode::Timeout] {
        let (mut network, programs) = asked();
        if code == FailureCode::Declined {
            network.abort(programs[LAPTOP], code);
        }
        network.run(900.0);
        assert_eq!(programs.map(|it| network.programs[it].failure()), [Some(code); 2]);
        assert!(has_stored_nothing(&mut network));
    }
}
