use serde_json::{Value, json};

use crate::{Computer, assert_has, simulate};

const STORED: &str = include_str!("../../../../../tests/fixtures/settings-v1.conf");

async fn listed(computer: &Computer) -> Value {
    let events = computer.run("config").ends(0).await.events("");
    events.iter().map(|it| (it["key"].as_str().unwrap(), it["value"].clone())).collect()
}

#[test]
fn a_hand_edited_file_is_changed_and_a_relays_secret_is_hidden() {
    simulate(async |[me]| {
        me.write("home/settings.conf", format!("\u{feff}{}", STORED.replace('\n', "\r\n\r\n")));
        me.run("config set policy default").ends(0).await;
        me.run("config unset ca").ends(0).await;
        me.run("config set relay nowhere").fails(2, "usage").await;
        let wanted = json!({
            "relay": "https://relay.example.org/?access=…",
            "page": "https://page.example.org/app/",
            "name": "Zoë #2",
            "policy": "default",
        });
        assert_eq!(listed(&me).await, wanted);
        let whole = me.run("config get relay").field("setting", "value").await;
        assert_eq!(whole, "https://relay.example.org/?access=0pen");
        assert_eq!(me.run("config get ca").event("setting").await["value"], Value::Null);
        let told =
            me.plain("config set RELAY https://a.test/?access=0pen&b=c").ends(0).await.screen();
        assert_eq!(told, "relay is now https://a.test/?access=…&b=c.\n");
    });
}

#[test]
fn a_slip_makes_no_folder_and_a_mistake_in_the_file_can_be_mended() {
    simulate(async |[me]| {
        for line in ["set polcy strict", "unset polcy", "get polcy"] {
            assert_has(&me.run(&format!("config {line}")).fails(2, "usage").await, "policy");
        }
        assert_has(&me.plain("config list").ends(0).await.errors(), "Nothing is set.");
        assert!(!me.exists("home"));

        me.write("home/settings.conf", "policy = lax\n");
        assert_has(&me.run("config list").fails(2, "usage").await, "Line 1");
        me.run("config set policy strict").ends(0).await;
        assert_eq!(me.plain("config get policy").ends(0).await.output(), "strict\n");
    });
}

#[test]
fn a_file_must_be_of_use_and_is_stored_by_its_full_path() {
    simulate(async |[me]| {
        let pin = "0".repeat(64);
        me.write("hops.txt", "");
        for (line, cause) in [
            ("ca ca.pem", "Cannot use the CA file ca.pem"),
            ("ca hops.txt", "no certificate"),
            ("via none", "config unset via"),
            ("via https://hop.test", "ADDRESS#PIN"),
        ] {
            assert_has(&me.run(&format!("config set {line}")).fails(2, "usage").await, cause);
        }
        me.write("ca.pem", "-----BEGIN CERTIFICATE-----");
        me.run("config set ca ca.pem").ends(0).await;
        me.run(&format!("config set via hops.txt#{pin}")).ends(0).await;
        let wanted = json!({"ca": "/work/ca.pem", "via": format!("/work/hops.txt#{pin}")});
        assert_eq!(listed(&me).await, wanted);
    });
}
