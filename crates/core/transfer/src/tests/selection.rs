use skybridge_base::{Failure, FailureCode};

use super::memory::{Body, Memory};
use super::pair::Pair;
use crate::*;

fn files_sent(source: Memory, config: SenderConfig) -> Result<Vec<String>, Failure> {
    let mut pair = Pair::configured(source, Memory::default(), config);
    pair.run()?;
    let files = pair.store.nodes.into_iter().filter(|(_, node)| node.body != Body::Folder);
    Ok(files.map(|(path, _)| path).collect())
}

fn with_list(content: &[u8], paths: &[&str]) -> Result<Vec<String>, Failure> {
    let files: Vec<_> = paths.iter().map(|path| (*path, "")).collect();
    let exclude_files = vec![PatternFile { name: "list".into(), content: content.into() }];
    files_sent(Memory::with_files(&files), SenderConfig { exclude_files, ..Default::default() })
}

fn with_gitignore(content: &[u8], paths: &[&str]) -> Result<Vec<String>, Failure> {
    let mut source = Memory::default();
    source.write_file("p/.gitignore", content);
    paths.iter().for_each(|path| source.write_file(&format!("p/{path}"), ""));
    let sent = files_sent(source, SenderConfig { gitignore: true, ..SenderConfig::default() })?;
    Ok(sent
        .iter()
        .filter(|path| *path != "p/.gitignore")
        .map(|path| path[2..].to_owned())
        .collect())
}

#[test]
fn patterns_mean_what_they_mean_to_git() {
    let cases: [(&str, &[&str], &[&str]); 12] = [
        ("*.log", &["a.log", "d/.log"], &["a.logs"]),
        ("/top", &["top"], &["d/top"]),
        ("d/x", &["d/x"], &["e/d/x"]),
        ("build/", &["build/a", "d/build/a"], &["e/build"]),
        ("**/a/b", &["a/b", "x/y/a/b"], &["a/x/b"]),
        ("a/**/b", &["a/b", "a/x/y/b"], &["x/a/b"]),
        ("a/**\n!a/keep", &["a/x/y"], &["a/keep"]),
        ("*.o\n!main.o", &["a.o"], &["main.o"]),
        ("f?[0-9][!a]\n[[:upper:]]", &["fe1b", "Q"], &["fx1a", "fxxb", "q"]),
        ("\\#a\n\\!b\n#c", &["#a", "!b"], &["#c"]),
        ("a  \nb\\ ", &["a", "b "], &["b"]),
        ("Icon[\r]\n", &["Icon\r", ".git/config"], &["Icon"]),
    ];
    for (patterns, ignored, kept) in cases {
        assert_eq!(
            with_gitignore(patterns.as_bytes(), &[ignored, kept].concat()).unwrap(),
            kept,
            "{patterns}"
        );
    }
}

#[test]
fn the_nearest_gitignore_wins_and_the_user_wins_over_all() {
    let files =
        [("p/.gitignore", "*.log\n.gitignore"), ("p/d/.gitignore", "!*.log\n/x"), ("p/a.log", "")];
    let mut source = Memory::with_files(&files);
    for path in ["p/x", "p/d/x", "p/d/a.log", "p/d/b.log", "p/d/c.log", "top.tmp"] {
        source.write_file(path, "");
    }
    let exclude = ["d/b.log", "p/d/c.log", "*.tmp"].map(String::from).to_vec();
    let config = SenderConfig { gitignore: true, exclude, ..SenderConfig::default() };
    assert_eq!(files_sent(source, config).unwrap(), ["p/d/a.log", "p/x"]);
}

#[test]
fn a_list_reads_the_same_however_it_was_saved() {
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        "\u{feff}a\r\né\r\n".encode_utf16().flat_map(unit).collect::<Vec<_>>()
    };
    let forms: [&[u8]; 6] = [
        "\u{feff}a\né".as_bytes(),
        "a\r\n\r\n  \r\né\r\n".as_bytes(),
        "a\ré\r".as_bytes(),
        b"# caf\xe9\na\n\xc3\xa9\t\n",
        &utf16(u16::to_le_bytes),
        &utf16(u16::to_be_bytes),
    ];
    for form in forms {
        assert_eq!(with_list(form, &["a", "b", "é"]).unwrap(), ["b"]);
    }
    for form in [forms[0], forms[1], forms[4], forms[5]] {
        assert_eq!(with_gitignore(form, &["a", "b", "é"]).unwrap(), ["b"]);
    }
}

#[test]
fn a_mistake_in_a_list_is_reported_with_its_line() {
    for mistake in [&b"[abc"[..], b"build\\", b"caf\xe9", "[é]".as_bytes()] {
        let failure = with_list(&[b"ok\r\n\r\n", mistake].concat(), &[]).unwrap_err();
        assert_eq!(failure.code, FailureCode::Usage);
        assert!(failure.message.starts_with("list, line 3: "), "{failure}");
    }
}

#[test]
fn a_line_that_is_nothing_to_git_still_means_something_as_the_users_own() {
    assert_eq!(with_gitignore(b"./x\ny\\\n[z\nw", &["w", "x", "y"]).unwrap(), ["x", "y"]);
    assert_eq!(with_list(b"./x", &["p/x", "p/d/x"]).unwrap(), ["p/d/x"]);
}

#[test]
fn what_cannot_be_sent_at_all_is_reported_before_the_offer() {
    let mut pipe = Memory::default();
    pipe.put("fifo", Body::Pipe);
    let deep = Memory::with_files(&[(&["d"; limits::MAX_DEPTH + 1].join("/"), "")]);
    let mut mixed = Memory::with_files(&[("a", "")]);
    mixed.put("stdin", Body::Stream(Vec::new()));
    for (source, code) in [
        (pipe, FailureCode::Storage),
        (deep, FailureCode::LimitExceeded),
        (mixed, FailureCode::Usage),
        (Memory::default(), FailureCode::Usage),
    ] {
        let mut pair = Pair::new(source, Memory::default());
        assert_eq!(pair.run().unwrap_err().code, code);
        assert_eq!(pair.sent.offer, None);
    }
}
