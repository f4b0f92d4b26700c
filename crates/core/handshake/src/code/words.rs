//! The 2,048 words of a code, sorted, no two of which are one typing slip apart.
//!
//! They are chosen from the BIP-39 English list and the Electronic Frontier Foundation's long
//! passphrase list; `NOTICE` gives their licences. Every release must accept all of them.

pub const COUNT: usize = 2048;

pub fn all() -> impl Iterator<Item = &'static str> {
    include_str!("words.txt").lines()
}

/// Up to three words that `typed` may have been meant as.
pub fn suggestions(typed: &str) -> Vec<&'static str> {
    let near = all().filter(|word| is_one_slip_apart(word.as_bytes(), typed.as_bytes()));
    let longer = all().filter(|word| word.len() > typed.len() + 1 && word.starts_with(typed));
    near.chain(longer).take(3).collect()
}

/// Whether one insertion, deletion, substitution or swap of neighbours turns one into the other.
fn is_one_slip_apart(left: &[u8], right: &[u8]) -> bool {
    let shared = left.iter().zip(right).take_while(|(a, b)| a == b).count();
    match (&left[shared..], &right[shared..]) {
        ([a, b, rest @ ..], [c, d, other @ ..]) if (a, b, rest) == (d, c, other) => true,
        ([_, rest @ ..], [_, other @ ..]) if rest == other => true,
        ([_, rest @ ..], other) | (other, [_, rest @ ..]) if rest == other => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_is_sorted_short_and_plain() {
        let words: Vec<_> = all().collect();
        assert_eq!(words.len(), COUNT);
        assert!(words.is_sorted_by(|a, b| a < b));
        assert!(words.iter().all(|word| (4..=8).contains(&word.len())));
        assert!(words.iter().all(|word| word.bytes().all(|b| b.is_ascii_lowercase())));
    }

    #[test]
    fn no_two_words_are_one_slip_apart() {
        let words: Vec<_> = all().collect();
        for (index, word) in words.iter().enumerate() {
            let comparable = words[..index].iter().filter(|it| it.len().abs_diff(word.len()) < 2);
            for other in comparable {
                assert!(!is_one_slip_apart(word.as_bytes(), other.as_bytes()), "{word}, {other}");
            }
        }
    }

    #[test]
    fn suggests_a_word_once_however_much_of_it_was_typed() {
        for typed in ["canva", "canv"] {
            assert_eq!(suggestions(typed), ["canvas"], "{typed}");
        }
    }

    #[test]
    fn knows_each_kind_of_slip() {
        for slip in ["aple", "mapl", "mapple", "maples", "mable", "xaple", "mpale", "mapel"] {
            assert!(is_one_slip_apart(b"maple", slip.as_bytes()), "{slip}");
            assert!(is_one_slip_apart(slip.as_bytes(), b"maple"), "{slip}");
        }
        for other in ["maple", "map", "mabel", "elpam", "amlpe", "mapless", ""] {
            assert!(!is_one_slip_apart(b"maple", other.as_bytes()), "{other}");
        }
    }
}
