//! Suites, policies and padding.

use serde_json::{Value, json};

use crate::{assert_fields, assert_has, simulate};

fn suite(name: &str, post_quantum: bool, forward_secret: bool) -> Value {
    json!({"suite": name, "postQuantum": post_quantum, "forwardSecret": forward_secret})
}

#[test]
fn strict_refuses_classic_at_both_ends_before_or_after_a_code() {
    simulate(async |[a, b]| {
        let impossible = a.run("send --text hello --policy strict --suite classic");
        impossible.fails(3, "policyRefused").await;
        assert!(impossible.events("code").is_empty());

        let (strict, classic) =
            a.start_transfer("--text hello --policy strict", &b, "-y --suite classic").await;
        strict.fails(3, "policyRefused").await;
        classic.fails(3, "policyRefused").await;
    });
}

#[test]
fn a_caller_uses_each_suite_and_classic_only_below_a_reset_floor() {
    simulate(async |[desk, laptop]| {
        desk.trust(&laptop, "").await;
        let listener = desk.listen("").await;
        for (name, forward_secret, padding) in [
            ("xwing-fs", true, "sbp1"),
            ("xwing", false, "sbp2 --padding 64k"),
            ("mlkem768", false, "sbp1"),
        ] {
            let flags = format!("--suite {name} --handshake-padding {padding}");
            assert_fields(&laptop.deliver(&desk, &flags).await, suite(name, true, forward_secret));
        }

        let refusal =
            async || laptop.offer(&desk, "--suite classic").fails(3, "policyRefused").await;
        assert_has(&refusal().await, "reset-floor");
        laptop.devices("reset-floor a").await;
        refusal().await;
        listener.see("reset-floor").await;
        desk.devices("reset-floor b").await;
        assert_fields(
            &laptop.deliver(&desk, "--suite classic").await,
            suite("classic", false, true),
        );
        assert_fields(&laptop.devices("").await[0], json!({"assurance": "legacy_classic"}));

        listener.interrupt().ends(0).await;
        let strict = desk.listen("--policy strict --once").await;
        refusal().await;
        strict.fails(3, "policyRefused").await;
    });
}

#[test]
fn a_caller_falls_back_once_and_remembers_that_across_a_restart() {
    simulate(async |[desk, laptop]| {
        desk.trust(&laptop, "--suite classic").await;
        desk.listen("").await;
        let weak = "--provider classic";
        assert_fields(&laptop.deliver(&desk, weak).await, json!({"suite": "classic"}));
        assert_has(&laptop.offer(&desk, weak).fails(3, "policyRefused").await, "just fallen back");
        assert_fields(&laptop.deliver(&desk, "").await, json!({"postQuantum": true}));
        assert_fields(&laptop.devices("").await[0], json!({"postQuantumFloor": true}));
    });
}

#[test]
fn a_rotated_key_is_fetched_only_under_strict_bootstrap() {
    simulate(async |[desk, laptop]| {
        desk.trust(&laptop, "").await;
        desk.listen("--policy strict-bootstrap").await;
        desk.devices("rotate-keys").await;
        let [strict, bootstrap] =
            ["strict", "strict-bootstrap"].map(|it| format!("--suite xwing --policy {it}"));
        let refusal =
            async |flags| laptop.offer(&desk, flags).fails(3, "suiteNegotiationFailed").await;
        assert_has(&refusal(&bootstrap).await, "forget-keys");

        laptop.devices("forget-keys a").await;
        refusal(&strict).await;
        let fetched = laptop.deliver(&desk, &bootstrap).await;
        assert_fields(&fetched, json!({"suite": "xwing", "assurance": "bootstrap_assisted"}));
        assert_fields(&laptop.deliver(&desk, &strict).await, json!({"assurance": "pqc_strict"}));
    });
}
