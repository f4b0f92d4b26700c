use std::rc::Rc;
use std::task::Waker;

use serde_json::json;
use skybridge_base::FailureCode;
use skybridge_crypto::provider::RustCrypto;
use skybridge_endpoint::{Endpoint, Environment, Path, check_nearby};

use crate::world::{JOINER, MAKER, World};
use crate::{assert_delivers_within, paths};

#[test]
fn with_a_circuit_nothing_else_is_dialled_and_the_peer_tries_no_direct_path() {
    for hidden in [MAKER, JOINER] {
        let mut world = World::new(|side, config| {
            config.direct_paths = vec![Path::Webrtc, Path::Tcp];
            config.via = (side == hidden).then(|| "hops.txt".into());
        })
        .connect();
        world.cut_sockets(Some(hidden));
        assert_delivers_within(&mut world, 20.0);

        assert_eq!(world.devices[hidden].dials, ["circuit", "circuit"]);
        assert_eq!(world.devices[1 - hidden].dials, ["relay", "relay"]);
        assert_eq!(paths(&world, hidden), [Path::Relay]);
        assert!(world.devices[hidden].connected().unwrap().via);
    }
}

#[test]
fn a_direct_path_or_the_local_network_is_a_mistake_of_use() {
    for (path, is_allowed) in [("relay", true), ("tcp", false), ("webrtc", false)] {
        let config = json!({
            "name": "a", "purposes": ["send"], "directPaths": [path], "forcedPath": path, "via": ""
        });
        let (waker, seed) = (Waker::noop().clone(), [0; 32].into());
        let environment = Environment { provider: Rc::new(RustCrypto), waker, seed };
        let made = Endpoint::<Vec<u8>>::new(serde_json::from_value(config).unwrap(), environment);
        assert_eq!(made.err().map(|it| it.code), (!is_allowed).then_some(FailureCode::Usage));
    }
    assert_eq!(check_nearby(Some("hops.txt")).unwrap_err().code, FailureCode::Usage);
    assert_eq!(check_nearby(None), Ok(()));
}
