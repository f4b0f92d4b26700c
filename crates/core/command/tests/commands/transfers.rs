//! `send` and `receive`, as a script meets them.

use serde_json::json;

use crate::{assert_fields, assert_has, noise, simulate};

#[test]
fn a_transfer_gives_the_documented_events() {
    simulate(async |[a, b]| {
        a.write("d/f", "hello");
        let (sender, receiver) = a.start_transfer("d", &b, "-y -o out").await;
        for (side, expected) in [
            (sender, "code peerJoined connected offered accepted progress done"),
            (receiver, "peerJoined connected offer plan progress done"),
        ] {
            let events = side.ends(0).await.events("");
            let mut names: Vec<_> = events.iter().map(|it| it["event"].as_str().unwrap()).collect();
            names.dedup();
            assert_eq!(names.join(" "), expected);
            let done = json!({"event": "done", "files": 1, "bytes": 5, "transferredBytes": 5,
                "wireBytes": 5, "skipped": 0, "leftOut": 0, "path": "relay"});
            assert_eq!(side.events("done"), [done]);
            assert_eq!(side.errors(), "");
        }
        assert_eq!(b.text("out/d/f"), "hello");
    });
}

#[test]
fn the_last_line_says_what_was_moved() {
    simulate(async |[a, b]| {
        a.write("f", "hello");
        a.system().files.make_folder("empty".as_ref(), false).unwrap();
        for (send, receive, sent, received) in [
            ("f", "", "Sent 1 file (5 B), verified by b.", "Saved 1 file (5 B) in "),
            (
                "f",
                "--on-conflict skip",
                "Sent no files to b. Skipped 1 name.",
                "Saved no files in ",
            ),
            ("empty", "", "Sent 1 folder (no files) to b.", "Saved 1 folder (no files) in "),
            ("--text ''", "", "Sent a text (0 B), verified by b.", "Received a text (0 B)."),
        ] {
            let sender = a.plain(&format!("send {send}"));
            let receiver = b.plain(&format!("receive {} -y {receive}", sender.code().await));
            assert_has(&sender.ends(0).await.errors(), sent);
            assert_has(&receiver.ends(0).await.errors(), received);
        }
    });
}

#[test]
fn quiet_keeps_only_results_questions_and_errors() {
    simulate(async |[a, b]| {
        a.write("big", noise(300_000));
        let sender = a.at_terminal("send big -q --limit 100k");
        let receiver = b.plain(&format!("--quiet receive -y {}", sender.code().await));
        assert_eq!(receiver.ends(0).await.screen(), "");
        assert_eq!(sender.ends(0).await.errors(), "");
        assert_eq!(
            sender.output().lines().map(|line| &line[..5]).collect::<Vec<_>>(),
            ["Code:", "Link:"]
        );

        let sender = a.run("send big --quiet");
        let receiver = b.at_terminal(&format!("receive -q {}", sender.code().await));
        receiver.see("a offers 1 file").await.see("Fingerprint:").await;
        receiver.see("Accept?").await.press("n\n").see("Error:").await.ends(1).await;
        sender.event("offered").await;
        sender.fails(1, "declined").await;
    });
}

#[test]
fn the_receiver_can_make_the_code() {
    simulate(async |[a, b]| {
        a.write("f", "hello");
        let receiver = b.run("receive --new-code -y -o out");
        a.set_variable("SKYBRIDGE_CODE", &receiver.code().await);
        a.run("send --join f").ends(0).await;
        receiver.ends(0).await;
        assert_eq!(b.text("out/f"), "hello");
    });
}

#[test]
fn without_a_terminal_an_offer_is_declined_unless_an_answer_is_piped_in() {
    simulate(async |[a, b]| {
        a.write("f", "hello");
        for answer in [None, Some(""), Some("n\n"), Some("\n")] {
            let (sender, receiver) = a.start_transfer("f", &b, "-o out").await;
            answer.map(|answer| receiver.press(answer));
            let message = receiver.fails(1, "declined").await;
            assert_eq!(message.contains("--yes"), answer != Some("n\n"), "{message}");
            sender.fails(1, "declined").await;
            assert!(!b.exists("out"));
        }
        let (sender, receiver) = (a.run("send f"), b.run("receive -o out"));
        receiver.press(&format!("\u{feff}{}\r\nY\r\n", sender.code().await)).ends(0).await;
        assert_eq!(b.text("out/f"), "hello");
    });
}

#[test]
fn a_wrong_code_ends_both_sides_and_writes_nothing() {
    simulate(async |[a, b]| {
        a.write("f", "hello");
        let sender = a.run("send f");
        let code = sender.code().await;
        let (number, _) = code.split_once('-').unwrap();
        b.run(&format!("receive -y -o out {number}-maple-orbit-canvas"))
            .fails(3, "wrongCode")
            .await;
        sender.fails(3, "wrongCode").await;
        assert!(!b.exists("out"));
        b.run(&format!("receive -y {code}")).fails(3, "codeNotFound").await;
    });
}

#[test]
fn advice_is_worded_as_a_flag() {
    simulate(async |[a, b]| {
        a.write(".env", "secret");
        a.write("f", "hello");
        let (sender, receiver) = a.start_transfer(".env f", &b, "-y").await;
        assert_has(&receiver.fails(1, "declined").await, "--allow-dotfiles");
        sender.fails(1, "declined").await;
        assert_fields(&receiver.event("incomplete").await, json!({"files": 1, "leftOut": 1}));
        assert!(receiver.event("error").await.get("advice").is_none());
        assert!(b.exists("f") && !b.exists(".env"));
    });
}

#[test]
fn progress_is_plain_lines_where_there_is_no_terminal() {
    simulate(async |[a, b]| {
        a.write("big", noise(2_000_000));
        let sender = a.run("send big");
        let receiver = b.plain(&format!("receive {} -y --limit 200k", sender.code().await));
        let errors = receiver.ends(0).await.errors();
        let lines: Vec<_> = errors.lines().filter(|line| line.contains("%, ")).collect();
        assert!((1..=3).contains(&lines.len()), "{errors}");
        for part in [" of 2.0 MB, ", "B/s, ", " left, over the relay"] {
            assert_has(lines[0], part);
        }
        assert!(!errors.contains(['\r', '\x1b']));
    });
}

#[test]
fn a_reader_that_has_left_matters_only_to_a_payload() {
    simulate(async |[a, b]| {
        let sender = a.plain("send --text hello");
        sender.terminal.is_broken.set(true);
        let receiver = b.plain(&format!("receive -y {}", sender.code().await));
        assert_eq!(receiver.ends(0).await.output(), "hello");
        sender.ends(0).await;

        let sender = a.run("send --text hello");
        let receiver = b.plain(&format!("receive -y {}", sender.code().await));
        receiver.terminal.is_broken.set(true);
        assert_has(&sender.fails(5, "storage").await, "receiver cannot write to standard output");
        receiver.ends(5).await;
    });
}

#[test]
fn an_interrupt_is_told_to_the_peer_and_the_transfer_resumes() {
    simulate(async |[a, b]| {
        a.write("big", noise(2_000_000));
        let sender = a.run("send big --limit 200k");
        let receiver = b.plain(&format!("receive -y {}", sender.code().await));
        receiver.see("%, ").await;
        sender.interrupt().fails(1, "cancelled").await;
        assert_has(&receiver.ends(4).await.errors(), "To resume, send it to this folder again.");

        let (sender, receiver) = a.start_transfer("big", &b, "-y").await;
        assert_fields(&receiver.ends(0).await.event("plan").await, json!({"resumes": true}));
        assert!(sender.event("done").await["transferredBytes"].as_u64().unwrap() < 2_000_000);
        assert!(b.read("big") == a.read("big"));
    });
}

#[test]
fn a_forced_path_is_used_or_fails() {
    simulate(async |[a, b]| {
        // These machines have no direct path.
        for (path, works) in [("auto", true), ("relay", true), ("webrtc", false), ("tcp", false)] {
            let sender = a.run("send --text hello");
            let receiver = b.run(&format!("receive -y --path {path} {}", sender.code().await));
            if works {
                receiver.ends(0).await;
            } else {
                receiver.fails(4, "pathUnavailable").await;
            }
        }
    });
}
