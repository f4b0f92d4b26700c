use std::fmt;

use subtle::ConstantTimeEq;
use zeroize::Zeroize;

/// Key material: boxed so that moves leave no copies, wiped on drop, redacted when printed and
/// compared in constant time.
pub struct Secret<const N: usize>(Box<[u8; N]>);

impl<const N: usize> Secret<N> {
    /// Lets `fill` write the secret in its final place.
    pub fn fill(fill: impl FnOnce(&mut [u8; N])) -> Self {
        let mut bytes = Box::new([0; N]);
        fill(&mut bytes);
        LIVE.set(LIVE.get() + 1);
        Self(bytes)
    }

    /// `None` unless `bytes` is `N` long.
    pub fn from_slice(bytes: &[u8]) -> Option<Self> {
        (bytes.len() == N).then(|| Self::fill(|secret| secret.copy_from_slice(bytes)))
    }

    pub fn expose(&self) -> &[u8; N] {
        &self.0
    }
}

impl<const N: usize> From<[u8; N]> for Secret<N> {
    fn from(mut bytes: [u8; N]) -> Self {
        let secret = Self::fill(|secret| *secret = bytes);
        bytes.zeroize();
        secret
    }
}

impl<const N: usize> Clone for Secret<N> {
    fn clone(&self) -> Self {
        Self::fill(|copy| copy.copy_from_slice(self.expose()))
    }
}

impl<const N: usize> Drop for Secret<N> {
    fn drop(&mut self) {
        self.0.zeroize();
        LIVE.set(LIVE.get() - 1);
    }
}

impl<const N: usize> fmt::Debug for Secret<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Secret<{N}>")
    }
}

impl<const N: usize> PartialEq for Secret<N> {
    fn eq(&self, other: &Self) -> bool {
        equal(self.expose(), other.expose())
    }
}

impl<const N: usize> Eq for Secret<N> {}

/// Compares in a time that depends only on the lengths.
pub fn equal(left: &[u8], right: &[u8]) -> bool {
    left.ct_eq(right).into()
}

thread_local! {
    static LIVE: std::cell::Cell<isize> = const { std::cell::Cell::new(0) };
}

/// How many secrets this thread has made and not wiped, so that tests can show that an exit
/// leaves none behind.
pub fn live_secrets() -> isize {
    LIVE.get()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prints_only_its_size() {
        assert_eq!(format!("{:?}", Secret::from([7; 32])), "Secret<32>");
    }

    #[test]
    fn takes_only_a_slice_of_its_own_length() {
        assert_eq!(Secret::from_slice(&[1, 2]), Some(Secret::from([1, 2])));
        assert_ne!(Secret::from([1, 2]), Secret::from([1, 3]));
        assert_eq!(Secret::<3>::from_slice(&[1, 2]), None);
    }
}
