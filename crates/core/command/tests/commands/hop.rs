use std::future::pending;
use std::rc::Rc;

use serde_json::json;
use skybridge_device::system::Caller;

use crate::{assert_fields, assert_has, simulate};

#[test]
fn hops_are_collected_into_a_list_which_they_then_follow() {
    simulate(async |[a, b, c, publisher]| {
        let mut hops = Vec::new();
        for (computer, flags) in [(&a, ""), (&b, ""), (&c, "--exit http://relay.test")] {
            let hop = computer.run(&format!("hop --address http://{}.test {flags}", computer.name));
            assert_eq!(hop.field("listening", "url").await, "http://127.0.0.1:8421");
            assert_has(&hop.field("warning", "message").await, "No circuit is extended yet");
            publisher.write(computer.name, hop.output());
            hops.push(hop);
        }
        publisher.run("hop directory a b").fails(2, "usage").await;
        publisher.run("hop directory a b d").fails(5, "fileNotFound").await;
        publisher.run("hop directory a b c --out absent/list").fails(5, "storage").await;
        publisher.write("list", "x".repeat(100_000));
        let list = publisher.run("hop directory a b c --out list").event("directory").await;
        assert_eq!(publisher.text("list").strip_suffix('\n').unwrap(), list["list"]);
        assert_eq!(publisher.run("hop pin").field("pin", "pin").await, list["pin"]);

        a.write("home/hops.txt", publisher.text("list"));
        let loaded = json!({"hops": 3, "listed": true, "expires": list["expires"]});
        assert_fields(&hops[0].event("directory").await, loaded);
        hops[0].interrupt().ends(0).await;
    });
}

#[test]
fn a_caller_takes_a_place_until_its_time_to_speak_is_over() {
    simulate(async |[me]| {
        let connections = Rc::new(());
        let silent = |host| {
            let connection = connections.clone();
            let upgrade = Box::pin(async move {
                let _open = connection;
                pending().await
            });
            Caller { address: [192, 0, 2, host].into(), upgrade }
        };
        me.around.callers.replace((1..=3).map(silent).collect());
        let hop = me.run("hop --max-circuits 2");
        hop.event("listening").await;
        assert_eq!(Rc::strong_count(&connections) - 1, 2);
        hop.until("both to be cut", || (Rc::strong_count(&connections) == 1).then_some(())).await;
    });
}

#[test]
fn a_server_that_cannot_start_says_which_flag_to_change() {
    simulate(async |[me]| {
        for (flags, status, code, advice) in [
            ("--port 80", 4, "relayUnreachable", "--port above 1023"),
            ("--host ::", 2, "usage", "--address"),
            ("--max-circuits 0", 2, "usage", "--max-circuits"),
            ("--tls-key key.pem", 2, "usage", "both --tls-cert and --tls-key"),
            ("--tls-cert a --tls-key b", 2, "usage", "matching pair"),
        ] {
            assert_has(&me.run(&format!("hop {flags}")).fails(status, code).await, advice);
        }
    });
}
