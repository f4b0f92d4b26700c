//! Standard output that cannot be written.

use crate::{assert_has, simulate};

#[test]
fn a_text_whose_event_is_lost_has_not_arrived() {
    simulate(async |[a, b]| {
        let (sender, receiver) = a.start_transfer("--text hello", &b, "--yes").await;
        receiver.terminal.is_broken.set(true);
        receiver.fails(5, "storage").await;
        sender.fails(5, "storage").await;
    });
}

#[test]
fn a_result_may_be_lost_to_a_reader_that_left_but_not_to_a_full_disk() {
    simulate(async |[me]| {
        let piped = me.plain("hop pin");
        piped.terminal.is_broken.set(true);
        assert_eq!(piped.ends(0).await.errors(), "");

        let saved = me.plain("hop pin");
        saved.terminal.is_full.set(true);
        assert_has(&saved.ends(5).await.errors(), "Cannot write to standard output");
    });
}
