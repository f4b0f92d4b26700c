use std::collections::HashSet;

use proptest::prelude::*;

use super::*;

fn refusal(text: &str) -> String {
    let failure = Code::parse(text).unwrap_err();
    assert_eq!(failure.code, FailureCode::InvalidCode);
    failure.message
}

#[test]
fn takes_a_code_however_it_was_copied() {
    for text in [
        "418-maple-orbit-canvas",
        "  418 MAPLE  Orbit canvas\n",
        "\"418-maple-orbit-canvas\"",
        "“418–maple–orbit–canvas”.",
        "https://example.test:8443/app?path=relay#418-maple-orbit-canvas",
        "<http://example.test/#418%20maple%20orbit%20canvas&later=1&flag>",
    ] {
        let code = Code::parse(text).unwrap();
        assert_eq!((code.number(), code.to_string().as_str()), (418, EXAMPLE), "{text}");
    }
}

#[test]
fn a_link_carries_fields_and_a_secret_that_the_spoken_code_lacks() {
    let code = Code::parse(EXAMPLE).unwrap().with_secret(&Secret::from([0xab; 32]));
    let link = format!("http://x.test/#{}&relay=https%3A%2F%2Fr.test%2F100%", code.fragment());
    let parsed = Code::parse(&link).unwrap();

    assert_eq!(parsed.field("relay"), Some("https://r.test/100%"));
    assert_eq!(parsed.field("secret"), None);
    assert_eq!(parsed.to_string(), EXAMPLE);
    assert_eq!(*parsed.password(false), b"maple-orbit-canvas");
    assert_eq!(*parsed.password(true), [&b"maple-orbit-canvas"[..], &[0xab; 32]].concat());
    assert_eq!(format!("{parsed:?}"), "Code(418-…)");
    for name in ["key", "secret"] {
        assert!(refusal(&format!("{EXAMPLE}&{name}=abab")).contains("cut short"));
    }
}

#[test]
fn only_a_pairing_link_calls_its_secret_a_key() {
    let code = Code::parse(EXAMPLE).unwrap().with_secret(&Secret::from([0xab; 32]));
    for (pairs, name) in [(false, "secret"), (true, "key")] {
        let fragment = code.clone().for_pairing(pairs).fragment();
        assert_eq!(fragment, format!("{EXAMPLE}&{name}={}", "ab".repeat(32)));
        let parsed = Code::parse(&fragment).unwrap();
        assert_eq!((parsed.is_from_link(), parsed.is_for_pairing()), (true, pairs));
    }
}

#[test]
fn a_misspelt_word_gets_a_suggestion() {
    assert!(refusal("418-mapel-orbit-canvas").contains("Did you mean \"maple\"?"));
    assert!(refusal("418-maple-orbit-canv").contains("\"canvas\""));
    assert!(refusal("418-maple-zzzzzz-canvas").contains("Check its spelling"));
    assert!(refusal("418-maple-\x1b[2J-canvas").starts_with("\"\\u{1b}[2j\""));
}

#[test]
fn anything_else_is_shown_what_a_code_looks_like() {
    let too_long = format!("{EXAMPLE}&{}", "x".repeat(MAX_TEXT_LEN - EXAMPLE.len()));
    assert!(Code::parse(&too_long[..MAX_TEXT_LEN]).is_ok());
    for text in [
        "",
        "418-maple-orbit",
        "maple-orbit-canvas-418",
        "418-maple-orbit-canvas-maple",
        "+418-maple-orbit-canvas",
        "99999999999-maple-orbit-canvas",
        "https://example.test/",
        &too_long,
    ] {
        assert!(refusal(text).contains(EXAMPLE), "{text}");
    }
}

#[test]
fn completes_a_prefix() {
    assert_eq!(Code::complete("Mapl"), ["maple"]);
    assert!(Code::complete("ma").len() > 10);
    assert!(Code::complete("zz").is_empty());
}

#[test]
fn words_are_drawn_from_the_whole_list() {
    let codes = (0..100).map(|seed| Code::generate(1, &Secret::from([seed; 32])));
    let drawn: HashSet<String> = codes
        .flat_map(|code| code.words.split('-').map(String::from).collect::<Vec<_>>())
        .collect();
    assert!(drawn.len() > 260, "{}", drawn.len());
    assert!(drawn.iter().any(|word| word.as_str() > "w"));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn a_generated_code_parses_to_itself(number: u32, seed: [u8; 32]) {
        let code = Code::generate(number, &seed.into());
        prop_assert_eq!(Code::parse(&code.fragment()).unwrap(), code);
    }

    #[test]
    fn no_text_panics(text in "[0-9a-zé#&%= -]{0,40}") {
        prop_assume!(!text.contains("maple"));
        prop_assert!(Code::parse(&text).is_err());
    }
}
