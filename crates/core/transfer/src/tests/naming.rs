use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::memory::{Body, Memory};
use super::pair::{Pair, transfer};
use crate::*;

/// Sends files that each hold their own name.
fn send(files: &[&str], rules: NameRules) -> Pair {
    let mut source = Memory::default();
    files.iter().for_each(|name| source.write_file(&format!("d/{name}"), *name));
    let mut pair = Pair::new(source, Memory::default());
    pair.traits.names = rules;
    assert_eq!(pair.run().unwrap().failure, None);
    pair
}

#[test]
fn names_that_windows_cannot_hold_are_renamed_and_listed_before_the_question() {
    let renames = [
        ("a:b", "a_b (1)"),
        ("q?", "q_"),
        ("x|y", "x_y"),
        ("dot.", "dot_"),
        ("space ", "space_"),
        ("CON", "_CON"),
        ("nul.a.txt", "_nul.a.txt"),
        ("com¹", "_com¹"),
        ("readme", "readme (1)"),
        ("\u{e9}", "\u{e9} (1)"),
    ];
    let unchanged = ["console.log", "a_b", "README", "e\u{301}", "com10"];
    let names: Vec<_> = renames.iter().map(|(name, _)| *name).chain(unchanged).collect();
    let pair = send(&names, NameRules::Windows);
    for (name, stored) in renames.into_iter().chain(unchanged.map(|name| (name, name))) {
        assert_eq!(pair.store.text(&format!("d/{stored}")), name);
    }

    let mut declined = Pair { choice: None, store: Memory::default(), ..pair.again() };
    declined.run().unwrap_err();
    assert_eq!(declined.received.noticed(NoticeKind::Renamed).len(), renames.len());
}

#[test]
fn ordinary_names_arrive_unchanged() {
    let longest = "x".repeat(255);
    let names = [
        "-rf",
        " a ",
        "a:b",
        "CON",
        "a\\x2db",
        "...",
        "A",
        "a",
        "\u{e9}",
        "e\u{301}",
        "日本語",
        "a\nb",
        &longest,
    ];
    let pair = send(&names, NameRules::Posix);
    assert_eq!(pair.store.tree(), pair.source.tree());
}

#[test]
fn a_long_name_is_shortened_only_where_it_does_not_fit() {
    let names = ["1.txt", "2.txt"].map(|end| "語".repeat(200) + end);
    let names = names.each_ref().map(String::as_str);
    let pair = send(&names, NameRules::Apple);
    assert_eq!(pair.store.tree(), pair.source.tree());

    let pair = send(&names, NameRules::Posix);
    let stored = &pair.store.paths()[1..];
    assert_eq!(stored.len(), 2);
    assert!(
        stored
            .iter()
            .all(|path| path.len() <= 257 && path.starts_with("d/語") && path.ends_with(".txt"))
    );
}

#[test]
fn a_sender_renames_what_no_receiver_would_take() {
    assert_eq!(names::offerable("caf\u{fffd}", Some(b"caf\xe9")), "caf%E9");
    let pair = send(&["..\\x", "C:\\x"], NameRules::Posix);
    assert_eq!(pair.store.paths(), ["d", "d/.._x", "d/C:_x"]);
    assert_eq!(pair.sent.noticed(NoticeKind::Renamed).len(), 2);
}

#[test]
fn an_offer_cannot_plant_a_journal() {
    let pair = send(&[".SkyBridge-partial-0123/journal"], NameRules::Posix);
    assert_eq!(pair.store.paths()[1], "d/_.SkyBridge-partial-0123");
}

#[test]
fn control_sequences_in_names_are_spelt_out() {
    let name = "\x1b[2J\r\n\x1b]52;c;QQ==\x07\u{9b}\u{202e}";
    let mut source = Memory::with_files(&[(name, ""), (&format!(".{name}"), "")]);
    source.put(&format!("d/{name}"), Body::Pipe);
    let mut pair = Pair::new(source, Memory::with_files(&[(name, "")]));
    pair.run().unwrap();

    let mut shown = pair.plan.dotfiles;
    shown.extend(pair.plan.conflicts.into_iter().map(|conflict| conflict.name));
    shown.extend(pair.received.offer.unwrap().items.into_iter().map(|item| item.name));
    shown.extend(pair.received.notices.into_iter().flat_map(|notice| [notice.path, notice.detail]));
    assert_eq!(shown.iter().filter(|text| text.contains("[2J")).count(), 8);
    assert!(shown.concat().chars().all(|c| (' '..='~').contains(&c)));
}

#[test]
fn only_links_that_stay_inside_arrive() {
    let mut source = Memory::with_files(&[("d/e/file", "x")]);
    let kept =
        [("d/dangling", "nowhere"), ("d/loop", "loop"), ("d/e/up", ".."), ("d/to", "./e/file")];
    let outside =
        [("d/absolute", "/etc"), ("d/chain", "e/up/.."), ("d/out", "../d"), ("d/win", "..\\x")];
    for (path, target) in kept.into_iter().chain(outside) {
        source.put(path, Body::Link(target.into()));
    }
    source.put("d/x-fifo", Body::Pipe);
    let mut pair = transfer(source);

    let left_out = ["d/absolute", "d/chain", "d/out", "d/win"];
    for report in [&pair.sent, &pair.received] {
        assert_eq!(report.noticed(NoticeKind::LeftOut), left_out);
        assert_eq!(report.noticed(NoticeKind::Skipped), ["d/x-fifo"]);
    }
    pair.source.nodes.retain(|path, _| !left_out.contains(&path.as_str()) && path != "d/x-fifo");
    assert_eq!(pair.store.tree(), pair.source.tree());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_two_files_are_ever_merged(
        spellings in prop::collection::btree_set((prop::collection::vec(prop::sample::select(FRAGMENTS), 1..4), 0..8_usize), 1..24),
        rules in prop::sample::select(&[NameRules::Posix, NameRules::Apple, NameRules::Windows][..]),
    ) {
        let name = |(fragments, length): &(Vec<&str>, usize)| "語".repeat(length.saturating_sub(5) * 127) + &fragments.concat();
        let offered: BTreeSet<String> = spellings.iter().map(name).collect();
        let pair = send(&offered.iter().map(String::as_str).collect::<Vec<_>>(), rules);

        let stored = &pair.store.paths()[1..];
        let contents: BTreeSet<String> = stored.iter().map(|path| pair.store.text(path).to_owned()).collect();
        let keys: BTreeSet<String> = stored.iter().map(|path| names::key(path, rules)).collect();
        prop_assert_eq!(keys.len(), offered.len());
        prop_assert_eq!(contents, offered);
        for name in stored.iter().map(|path| &path[2..]) {
            prop_assert!(names::is_plain(name));
            prop_assert_eq!(names::fit(name, rules), name);
        }
    }
}

const FRAGMENTS: &[&str] = &[
    "a", "A", "_", ":", "\\", ".", " ", " (1)", "\u{e9}", "e\u{301}", "ß", "SS", "con", ".txt",
    "\n",
];

#[test]
fn a_path_that_the_store_cannot_hold_is_refused_before_anything_is_saved() {
    let long = format!("d/{}/{}", "x".repeat(200), "y".repeat(200));
    for fits in [true, false] {
        let source = Memory::with_files(&[("d/a", "one"), (long.as_str(), "two")]);
        let mut pair = Pair::new(source, Memory::default());
        pair.store.max_path = Some(long.len() - usize::from(!fits));
        assert_eq!(pair.run().is_ok(), fits);
        assert_eq!(pair.store.paths().is_empty(), !fits);
    }
}
