//! `send` and `receive`, as a person meets them.

use crate::{assert_has, simulate};

#[test]
fn the_qr_code_of_a_link_with_its_secret_fits_80_columns() {
    simulate(async |[a]| {
        let page = "https://skybridge.a-long-account-name.example/";
        let sender = a.at_terminal(&format!("send --text a --page {page}"));
        let screen = sender.see(&format!("Link: {page}")).await.see("&relay=").await.screen();
        let rows: Vec<_> = screen.lines().filter(|line| line.contains(['█', '▀', '▄'])).collect();
        assert!((11..=30).contains(&rows.len()));
        assert!(rows[0].chars().count() <= 80);
    });
}

#[test]
fn the_link_is_copied_only_for_someone_who_can_paste_it() {
    simulate(async |[a]| {
        a.set_variable("DISPLAY", ":0");
        let sender = a.at_terminal("send --text a");
        sender.see("The link is on the clipboard.").await;
        let link = sender.terminal.clipboard.take().unwrap();
        assert_has(&sender.output(), &format!("Link: {link}\n"));

        for sender in [a.at_terminal("send --text a --no-clipboard"), a.plain("send --text a")] {
            sender.see("Link: ").await.interrupt().ends(1).await;
            assert_eq!(sender.terminal.clipboard.take(), None);
        }
    });
}

#[test]
fn the_prompt_for_a_code_edits_and_always_restores_the_terminal() {
    simulate(async |[a, b]| {
        for key in ["\x03", "\x04", "signal"] {
            let receiver = b.at_terminal("receive");
            assert!(receiver.see("Code or link").await.terminal.is_raw.get());
            if key == "signal" { receiver.interrupt() } else { receiver.press(key) }.ends(1).await;
            assert!(!receiver.terminal.is_raw.get());
        }
        let code = a.run("send --text hello").code().await;
        let receiver = b.at_terminal("receive -y");
        receiver.press("418-ma\t").see("  maple  ").await;
        receiver.press("pl\torbit-canvs\r").see("418-maple-orbit-canvs").await;
        receiver.see("\"canvas\"").await.see("418-maple-orbit-canvs").await;
        let (first, rest) = code.split_at(1);
        receiver.press(&format!("\x15é{rest} x\x17\x7f\x1b[H\x1b[3~{first}\r")).ends(0).await;
        assert_eq!(receiver.output(), "hello\n");
        assert!(!receiver.terminal.is_raw.get());
    });
}

#[test]
fn neither_enter_nor_a_line_typed_early_is_an_answer() {
    simulate(async |[a, b]| {
        a.write("f", "hello");
        let sender = a.run("send f");
        let receiver = b.at_terminal(&format!("receive {}", sender.code().await));
        receiver.press("y\n").see("Accept?").await.press("\n").see("Accept?").await;
        assert!(sender.events("accepted").is_empty());
        receiver.press("NO\n").ends(1).await;
        sender.fails(1, "declined").await;
    });
}

#[test]
fn one_answer_can_settle_every_name_that_exists() {
    simulate(async |[a, b]| {
        for name in ["x", "y", "z"] {
            a.write(name, "new");
            b.write(name, "old");
        }
        let receiver = b.at_terminal(&format!("receive {}", a.run("send x y z").code().await));
        receiver.see("Accept?").await.press("y\n").see("x exists.").await.press("o\n");
        receiver
            .see("for the 2 other names")
            .await
            .press("n\n")
            .see("y exists.")
            .await
            .press("s\n");
        receiver.see("z exists.").await.press("k\n").ends(0).await;
        assert_eq!(["x", "y", "z", "z (1)"].map(|name| b.text(name)), ["new", "old", "old", "new"]);

        let receiver = b.at_terminal(&format!("receive {}", a.run("send x y z").code().await));
        receiver.see("Accept?").await.press("y\n").see("x exists.").await.press("o\n");
        receiver.see("for the 2 other names").await.press("y\n").ends(0).await;
        assert_eq!(["y", "z"].map(|name| b.text(name)), ["new", "new"]);
    });
}

#[test]
fn whoever_is_asked_sees_every_name() {
    simulate(async |[a, b]| {
        let names: Vec<_> = (10..50).map(|number| format!("f{number}")).collect();
        names.iter().for_each(|name| a.write(name, ""));
        let send = async || a.run(&format!("send {}", names.join(" "))).code().await;
        b.at_terminal(&format!("receive {}", send().await)).see("  f49\n").await;
        b.at_terminal(&format!("receive -y {}", send().await)).see("  f39\n  and 10 others").await;
    });
}

#[test]
fn the_offer_is_shown_with_its_question_under_any_flag() {
    simulate(async |[a, b]| {
        a.write("notes.txt", "hello");
        for flag in ["--json", "--quiet"] {
            let code = a.run("send notes.txt").code().await;
            let receiver = b.at_terminal(&format!("receive {code} {flag}"));
            assert_has(&receiver.see("Accept?").await.errors(), "notes.txt");
            receiver.interrupt().ends(1).await;
        }
    });
}

#[test]
fn a_listener_prints_each_text_on_lines_of_its_own() {
    simulate(async |[a, b]| {
        b.trust(&a, "").await;
        let listener = b.plain("listen --out inbox");
        listener.see("Listening").await;
        for text in ["one", "two"] {
            a.run(&format!("send --text {text} --to b")).ends(0).await;
        }
        assert_eq!(listener.output(), "one\ntwo\n");
        assert_eq!(b.text("inbox/text.txt"), "one");
    });
}
