use skybridge_base::{FailureCode, Result};
use skybridge_device::settings::{Key, Proxy, ProxyKind, Settings};

const V1: &str = include_str!("../../../../../tests/fixtures/settings-v1.conf");

#[test]
fn version_1_is_read_however_it_was_saved() {
    let settings = Settings::parse(V1.as_bytes()).unwrap();
    let expected = [
        "https://relay.example.org/?access=0pen",
        "https://page.example.org/app/",
        "Zoë #2",
        "strict",
        "/etc/ssl/office.pem",
    ];
    assert_eq!(Vec::from_iter(Key::ALL.iter().filter_map(|&key| settings.get(key))), expected);

    let marked = format!("\u{feff}{V1}");
    for saved in [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.replace('\n', "\r\n").into_bytes(),
        V1.replace('\n', "\r").into_bytes(),
        V1.replace('\n', "\t# note\n\n  ").into_bytes(),
        V1.replace(" = ", "=").replace("policy=strict", "Policy='Strict'").into_bytes(),
    ] {
        assert_eq!(Settings::parse(&saved).unwrap(), settings);
    }
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    let mistakes: [&[u8]; 7] = [
        b"polcy = strict",
        b"policy = lax",
        b"relay https://relay.example/?access=hunter2",
        b"relay =",
        b"name = other",
        b"ca = caf\xe9.pem",
        b"version = one",
    ];
    for mistake in mistakes {
        let failure = Settings::parse(&[b"name = a\r\n\r\n", mistake].concat()).unwrap_err();
        assert!(failure.message.starts_with("Line 3: "), "{failure}");
        assert!(!failure.message.contains("hunter2"));
    }
}

#[test]
fn a_newer_file_is_neither_read_nor_changed() {
    let file = b"colour = red\nversion = 2\n";
    assert_eq!(Settings::parse(file).unwrap_err().code, FailureCode::Storage);
    assert_eq!(Settings::edit(file, Key::Name, None).unwrap_err().code, FailureCode::Storage);
}

#[test]
fn an_edit_keeps_other_lines_and_mends_its_own() {
    let file = b"# mine\npolicy = lax\nname = a\npolicy = strict";
    let edited = Settings::edit(file, Key::Policy, Some("default")).unwrap();
    assert_eq!(edited, "version = 1\n# mine\npolicy = default\nname = a\n");

    let file = b"version = 1\nname = \"a # b\"  # the office\nca = c#d # ours\n";
    let edited = Settings::edit(file, Key::Name, Some("e")).unwrap();
    let edited = Settings::edit(edited.as_bytes(), Key::Ca, None).unwrap();
    assert_eq!(edited, "version = 1\nname = e  # the office\n# ours\n");

    for value in ["a # b", "\"a\"", "#1", "it's \"x\"", "a=b", "C:\\My CA\\x.pem"] {
        let file = Settings::edit(b"", Key::Ca, Some(value)).unwrap();
        assert_eq!(Settings::parse(file.as_bytes()).unwrap().get(Key::Ca), Some(value));
    }
    assert!(Settings::edit(b"", Key::Ca, Some("x\npolicy = default")).is_err());
}

fn choose(is_tls: bool, host: &str, variables: &[(&str, &str)]) -> Result<Option<Proxy>> {
    Proxy::choose((is_tls, host, 443), |name| {
        variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string())
    })
}

#[test]
fn the_scheme_picks_the_variable() {
    let variables = [
        ("HTTPS_PROXY", "a:1"),
        ("https_proxy", "u%40x:p@ss@b:2/"),
        ("ALL_PROXY", "socks5://[::1]"),
    ];
    let secure = choose(true, "relay.example", &variables).unwrap().unwrap();
    assert_eq!(format!("{secure:?}"), "the proxy b:2 from https_proxy");
    assert_eq!(secure.login, Some(("u@x".into(), "p@ss".into())));
    let plain = choose(false, "relay.example", &variables).unwrap().unwrap();
    assert_eq!((plain.kind, plain.host.as_str(), plain.port), (ProxyKind::Socks5, "[::1]", 1080));
}

#[test]
fn a_proxy_with_no_port_gets_the_one_that_curl_uses() {
    for (proxy, port) in [("p", 1080), ("http://p/", 1080), ("https://p", 443), ("p:80", 80)] {
        let chosen = choose(true, "relay.example", &[("ALL_PROXY", proxy)]).unwrap().unwrap();
        assert_eq!(chosen.port, port, "{proxy}");
    }
}

#[test]
fn no_proxy_covers_domains_addresses_and_networks() {
    for (entries, host, is_direct) in [
        ("*", "relay.example", true),
        ("a.test, Example", "relay.example", true),
        ("*.example:443", "relay.example", true),
        ("example:80", "relay.example", false),
        ("ample,,", "relay.example", false),
        ("10.0.0.0/8", "10.1.2.3", true),
        ("10.0.0.0/16,2.3", "10.1.2.3", false),
        ("::1", "[::1]", true),
        ("fd00::/8", "[fd12::1]", true),
    ] {
        let proxy = choose(true, host, &[("HTTPS_PROXY", "p:1"), ("no_proxy", entries)]).unwrap();
        assert_eq!(proxy.is_none(), is_direct, "{host} in {entries}");
    }
}

#[test]
fn a_bad_proxy_is_named_by_its_variable_alone() {
    for bad in ["ftp://u:hunter2@p", "http://u:hunter2", "http://u:hunter2@", "u:hunter2@p:99999"] {
        let message = choose(true, "x", &[("HTTPS_PROXY", bad)]).unwrap_err().message;
        assert!(message.contains("HTTPS_PROXY") && !message.contains("hunter2"));
    }
}
