//! The numbers that begin codes. Someone who mistypes one must not reach a stranger's code, which
//! their wrong guess would spend.

use crate::Random;

/// Two apart, so that a dropped or added digit gives a length that no number has.
pub const LENGTHS: [u32; 4] = [3, 5, 7, 9];

/// As in an ISBN: each place has its own weight and the modulus is prime, so changing one digit, or
/// swapping any two, changes the sum. Weights count from the right, so leading zeros add nothing.
pub fn passes_check(number: u32) -> bool {
    let weighted = (0..10).map(|place| number / 10_u32.pow(place) % 10 * (place + 1));
    weighted.sum::<u32>().is_multiple_of(11)
}

/// `length` is one of [`LENGTHS`].
pub fn random(length: u32, random: &mut Random) -> u32 {
    let lowest = 10_u32.pow(length - 1);
    loop {
        let number = lowest + (random.number() % u64::from(9 * lowest)) as u32;
        if passes_check(number) {
            return number;
        }
    }
}
