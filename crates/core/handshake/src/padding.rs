//! Compass's padding of whole frames. It is neither negotiated nor authenticated, and leaves the
//! true length readable, so it hides sizes only from an observer outside TLS or DTLS.

use skybridge_crypto::Rng;

/// A magic and a length.
pub const HEADER_LEN: usize = 8;

const SBP1: &[u8; 4] = b"SBP1";
const SBP2: &[u8; 4] = b"SBP2";
const SMALLEST_BUCKET: usize = 256;

/// The sizes to which something is padded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Buckets {
    /// From 256 bytes up to `cap`.
    PowersOfTwo {
        cap: usize,
    },
    Fixed(usize),
}

impl Buckets {
    pub const SBP1: Self = Self::PowersOfTwo { cap: 16 * 1024 };
    pub const SBP2: Self = Self::PowersOfTwo { cap: 64 * 1024 };

    /// The smallest bucket that holds `len` bytes, or `len` if none does.
    pub fn fit(self, len: usize) -> usize {
        match self {
            Self::Fixed(size) => size.max(len),
            Self::PowersOfTwo { cap } => {
                let bucket = len.max(SMALLEST_BUCKET).checked_next_power_of_two();
                bucket.filter(|&bucket| bucket <= cap).unwrap_or(len)
            }
        }
    }
}

/// How this side pads what it sends before the session. Any receiver strips both layers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Padding {
    /// Around each handshake frame.
    pub sbp1: Option<Buckets>,
    /// Around every frame, outside SBP1.
    pub sbp2: Option<Buckets>,
}

impl Padding {
    pub const SBP1: Self = Self { sbp1: Some(Buckets::SBP1), sbp2: None };
    pub const SBP2: Self = Self { sbp1: None, sbp2: Some(Buckets::SBP2) };

    pub fn apply(self, mut frame: Vec<u8>, is_handshake: bool, rng: &mut Rng) -> Vec<u8> {
        if let Some(buckets) = self.sbp1.filter(|_| is_handshake) {
            frame = wrap(SBP1, buckets, &frame, rng);
        }
        if let Some(buckets) = self.sbp2 {
            frame = wrap(SBP2, buckets, &frame, rng);
        }
        frame
    }
}

/// Removes SBP2 and then SBP1, where present. A length that overruns leaves the frame as it is.
pub fn strip(frame: &[u8]) -> &[u8] {
    [SBP2, SBP1].into_iter().fold(frame, |frame, magic| unwrap(magic, frame).unwrap_or(frame))
}

fn wrap(magic: &[u8; 4], buckets: Buckets, inner: &[u8], rng: &mut Rng) -> Vec<u8> {
    let used = HEADER_LEN + inner.len();
    let mut fill = vec![0; buckets.fit(used) - used];
    rng.fill(&mut fill);
    [magic, &(inner.len() as u32).to_be_bytes(), inner, &fill].concat()
}

fn unwrap<'a>(magic: &[u8; 4], frame: &'a [u8]) -> Option<&'a [u8]> {
    let (len, rest) = frame.strip_prefix(magic)?.split_first_chunk()?;
    rest.get(..u32::from_be_bytes(*len) as usize)
}

#[cfg(test)]
mod tests {
    use proptest::{prop_assert_eq, proptest};

    use super::*;

    fn padded(padding: Padding, len: usize, is_handshake: bool) -> Vec<u8> {
        padding.apply(vec![7; len], is_handshake, &mut Rng::new(&[1; 32].into()))
    }

    #[test]
    fn pads_to_the_smallest_bucket_and_leaves_the_oversized_alone() {
        for (len, expected) in [(0, 256), (248, 256), (249, 512), (16376, 16384), (16377, 16385)] {
            assert_eq!(padded(Padding::SBP1, len, true).len(), expected);
        }
        assert_eq!(padded(Padding::SBP1, 10, false).len(), 10);
        assert_eq!(padded(Padding::SBP2, 40_000, false).len(), 65536);
        assert_eq!(padded(Padding::SBP2, 65_529, false).len(), 65537);
        assert_eq!([Buckets::Fixed(900).fit(10), Buckets::Fixed(900).fit(901)], [900, 901]);
        assert!(padded(Padding::SBP1, 2, true).starts_with(b"SBP1\0\0\0\x02\x07\x07"));
    }

    #[test]
    fn costs_what_the_compass_paper_reports() {
        for (payload, percent) in [(32, 276), (300, 52), (900, 9), (1400, 43), (4096, 98)] {
            let raw = payload + 36;
            let overhead = padded(Padding::SBP2, raw, false).len() as f64 / raw as f64 - 1.0;
            assert_eq!((overhead * 100.0).round(), f64::from(percent));
        }
    }

    #[test]
    fn an_overlong_length_leaves_the_frame_untouched() {
        assert_eq!(strip(b"SBP1\0\0\0\x03ab"), b"SBP1\0\0\0\x03ab");
        assert_eq!(strip(b"SBP2\0"), b"SBP2\0");
    }

    proptest! {
        #[test]
        fn stripping_undoes_any_padding(len in 0..2000usize, inner: bool, outer: bool) {
            let padding = Padding {
                sbp1: inner.then_some(Buckets::SBP1),
                sbp2: outer.then_some(Buckets::Fixed(1000)),
            };
            let frame = padded(padding, len, true);
            prop_assert_eq!(strip(&frame), vec![7; len]);
        }
    }
}
