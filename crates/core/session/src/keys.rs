//! From the root secret to the key of each direction of each link.

use std::time::Duration;

use skybridge_base::{Failure, Result};
use skybridge_crypto::aead::{self, NONCE_LEN, Nonce};
use skybridge_crypto::{Kem, Label, Secret, kdf};

/// Which end of the handshake this was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Initiator = 1,
    Responder = 2,
}

impl Side {
    fn other(self) -> Self {
        match self {
            Side::Initiator => Side::Responder,
            Side::Responder => Side::Initiator,
        }
    }
}

/// What the handshake's suite chooses for the session.
#[derive(Clone, Copy, Debug)]
pub struct Algorithms {
    pub cipher: aead::Cipher,
    pub rekeying: Kem,
}

impl Default for Algorithms {
    fn default() -> Self {
        Self { cipher: aead::Cipher::Aes256Gcm, rekeying: Kem::XWing }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct KeyLimits {
    /// Both sides must agree on this, since keys step without a word on the wire.
    pub records_per_key: u64,
    /// How long the initiator lets a root live.
    pub root_lifetime: Duration,
}

impl Default for KeyLimits {
    fn default() -> Self {
        // At most 16 GiB under one key, far inside AES-GCM's bounds.
        Self { records_per_key: 1 << 16, root_lifetime: Duration::from_secs(600) }
    }
}

/// The newest root and, for a while, the one before it.
pub struct Roots {
    side: Side,
    algorithm: aead::Cipher,
    records_per_key: u64,
    newest_epoch: u32,
    newest: Secret<32>,
    previous: Option<Secret<32>>,
    peer_epoch: u32,
}

impl Roots {
    pub fn new(
        side: Side,
        root: Secret<32>,
        algorithm: aead::Cipher,
        records_per_key: u64,
    ) -> Self {
        Self {
            side,
            algorithm,
            records_per_key,
            newest_epoch: 0,
            newest: root,
            previous: None,
            peer_epoch: 0,
        }
    }

    pub fn side(&self) -> Side {
        self.side
    }

    pub fn newest_epoch(&self) -> u32 {
        self.newest_epoch
    }

    /// The newest epoch under which a record has come from the peer.
    pub fn peer_epoch(&self) -> u32 {
        self.peer_epoch
    }

    pub fn peer_uses(&mut self, epoch: u32) {
        self.peer_epoch = self.peer_epoch.max(epoch);
    }

    /// The newest epoch whose root the peer is sure to hold. The responder derives each first.
    pub fn sending_epoch(&self) -> u32 {
        match self.side {
            Side::Initiator => self.newest_epoch,
            Side::Responder => self.peer_epoch,
        }
    }

    /// The old root goes into the new one, which is what authenticates the exchange.
    pub fn advance(&mut self, fresh: &Secret<32>) -> Result<()> {
        self.newest_epoch = self.newest_epoch.checked_add(1).ok_or_else(unknown_epoch)?;
        let label = Label::RootRekey.as_bytes();
        let next = kdf::extract(label, &[self.newest.expose(), fresh.expose()]);
        self.previous = Some(std::mem::replace(&mut self.newest, next));
        Ok(())
    }

    pub fn forget_previous(&mut self) {
        self.previous = None;
    }

    pub fn outbound_cipher(&self, epoch: u32, salt: &[u8; 32]) -> Result<Cipher> {
        self.cipher(self.side, epoch, salt)
    }

    pub fn inbound_cipher(&self, epoch: u32, salt: &[u8; 32]) -> Result<Cipher> {
        self.cipher(self.side.other(), epoch, salt)
    }

    fn cipher(&self, sender: Side, epoch: u32, salt: &[u8; 32]) -> Result<Cipher> {
        let root = match self.newest_epoch.checked_sub(epoch) {
            Some(0) => Some(&self.newest),
            Some(1) => self.previous.as_ref(),
            _ => None,
        };
        let root = root.ok_or_else(unknown_epoch)?;
        let key = kdf::derive(root.expose(), Label::LinkKey, &[&[sender as u8], salt]);
        Ok(Cipher::new(self.algorithm, key, epoch, self.records_per_key))
    }
}

fn unknown_epoch() -> Failure {
    Failure::violation("a record under keys that were never agreed")
}

/// One direction of one link, within one epoch.
pub struct Cipher {
    epoch: u32,
    algorithm: aead::Cipher,
    key: Secret<32>,
    iv: Secret<NONCE_LEN>,
    expanded: aead::Key,
    host_has_key: bool,
    counter: u64,
    records_per_key: u64,
}

impl Cipher {
    fn new(algorithm: aead::Cipher, key: Secret<32>, epoch: u32, records_per_key: u64) -> Self {
        let expanded = aead::Key::of(algorithm, &key);
        let iv = kdf::derive(key.expose(), Label::LinkIv, &[]);
        Self {
            epoch,
            algorithm,
            key,
            iv,
            expanded,
            host_has_key: false,
            counter: 0,
            records_per_key,
        }
    }

    /// Platforms have only AES-256-GCM.
    pub fn runs_on_host(&self) -> bool {
        self.algorithm == aead::Cipher::Aes256Gcm
    }

    pub fn epoch(&self) -> u32 {
        self.epoch
    }

    /// The counter restarts only together with a new key, so it can neither repeat nor wrap.
    pub fn spend_nonce(&mut self) -> Nonce {
        if self.counter >= self.records_per_key {
            let next = kdf::derive(self.key.expose(), Label::LinkStep, &[]);
            *self = Self::new(self.algorithm, next, self.epoch, self.records_per_key);
        }
        let nonce = aead::record_nonce(&self.iv, self.counter);
        self.counter += 1;
        nonce
    }

    /// The key of the nonce just spent, if the platform has not been given it yet.
    pub fn key_for_host(&mut self) -> Option<Secret<32>> {
        (!std::mem::replace(&mut self.host_has_key, true)).then(|| self.key.clone())
    }

    pub fn seal(&mut self, plaintext: &[u8]) -> Vec<u8> {
        let nonce = self.spend_nonce();
        self.expanded.seal(&nonce, &[], plaintext)
    }

    pub fn open(&mut self, record: &[u8]) -> Option<Vec<u8>> {
        let nonce = self.spend_nonce();
        self.expanded.open(&nonce, &[], record)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roots() -> Roots {
        Roots::new(Side::Initiator, Secret::from([1; 32]), aead::Cipher::Aes256Gcm, 2)
    }

    #[test]
    fn direction_link_and_fresh_secret_each_change_the_key() {
        let rekeyed = |fresh| {
            let mut roots = roots();
            roots.advance(&Secret::from([fresh; 32])).unwrap();
            roots.outbound_cipher(1, &[0; 32])
        };
        let ciphers = [
            roots().outbound_cipher(0, &[0; 32]),
            roots().inbound_cipher(0, &[0; 32]),
            roots().outbound_cipher(0, &[9; 32]),
            rekeyed(1),
            rekeyed(2),
        ];
        let keys = ciphers.map(|cipher| *cipher.unwrap().key.expose());
        assert_eq!(std::collections::HashSet::from(keys).len(), keys.len());
    }

    #[test]
    fn the_key_steps_when_its_records_are_used_up() {
        let mut cipher = roots().outbound_cipher(0, &[0; 32]).unwrap();
        let mut spend =
            || (cipher.spend_nonce()[11] ^ cipher.iv.expose()[11], cipher.key_for_host());
        let (first, second, third) = (spend(), spend(), spend());
        assert_eq!((first.0, second.0, third.0), (0, 1, 0));
        assert!(first.1.is_some() && second.1.is_none() && third.1.is_some());
        assert_ne!(first.1, third.1);
    }

    #[test]
    fn an_exhausted_counter_takes_a_new_key_and_never_wraps() {
        for algorithm in aead::Cipher::ALL {
            let fresh = || Cipher::new(algorithm, Secret::from([1; 32]), 0, u64::MAX);
            let [mut sender, mut receiver] =
                [(); 2].map(|()| Cipher { counter: u64::MAX - 1, ..fresh() });
            let (last, next) = (sender.seal(b"text"), sender.seal(b"text"));
            assert_eq!((sender.counter, sender.key == fresh().key), (1, false));
            assert_eq!(fresh().open(&next), None, "nonce 0 of the old key was used again");
            for record in [last, next] {
                assert_eq!(receiver.open(&record).unwrap(), b"text");
            }
        }
    }

    #[test]
    fn a_forgotten_or_future_root_keys_nothing() {
        let mut roots = roots();
        roots.advance(&Secret::from([2; 32])).unwrap();
        assert!(roots.inbound_cipher(0, &[0; 32]).is_ok());
        roots.forget_previous();
        assert!(roots.inbound_cipher(0, &[0; 32]).is_err());
        assert!(roots.inbound_cipher(2, &[0; 32]).is_err());
    }
}
