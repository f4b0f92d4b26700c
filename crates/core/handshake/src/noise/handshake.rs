//! The token interpreter: Noise's HandshakeState (revision 34, section 5.3), extended with KEMs.

use std::rc::Rc;

use skybridge_base::{Failure, FailureCode, Reader, Result};
use skybridge_crypto::kdf::Hash;
use skybridge_crypto::{Kem, KemKey, Provider, Rng, Secret, equal};
use skybridge_policy::{NoiseVariant, Role, StaticKey};

use super::pattern::{self, Messages, Token};
use super::symmetric::SymmetricState;
use super::{CipherState, Protocol};

/// The static keys of one algorithm. Either may be absent if the pattern does not use it.
#[derive(Clone, Debug, Default)]
pub struct StaticKeys {
    pub ours: Option<Rc<dyn KemKey>>,
    /// If the peer transmits its key, it must be this one.
    pub pin: Option<Vec<u8>>,
}

/// One side of one handshake. After an error it is of no further use.
#[derive(Debug)]
pub struct Handshake {
    role: Role,
    sender: Role,
    unsent: Messages,
    symmetric: SymmetricState,
    /// Which of `keys` the tokens `e` and `s` mean.
    primary: usize,
    keys: [Keys; 2],
}

const DH: usize = 0;
const KEM: usize = 1;

#[derive(Debug)]
struct Keys {
    algorithm: Kem,
    /// Each by [`Lifetime`].
    ours: [Option<Rc<dyn KemKey>>; 2],
    theirs: [Option<Vec<u8>>; 2],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lifetime {
    Ephemeral,
    Static,
}

/// What a token asks for.
enum Action {
    /// The sender transmits one of its keys.
    Key {
        slot: usize,
        lifetime: Lifetime,
    },
    Dh {
        initiator: Lifetime,
        responder: Lifetime,
    },
    /// The sender encapsulates to one of the receiver's keys.
    Kem(Lifetime),
}

/// What a finished handshake leaves.
#[derive(Debug)]
pub struct Transport {
    pub hash: Hash,
    /// From the chaining key.
    pub secret: Secret<32>,
    pub outbound: CipherState,
    pub inbound: CipherState,
}

impl Handshake {
    /// `statics` are for X25519 and for the KEM, in that order.
    pub fn new(
        protocol: &Protocol,
        role: Role,
        prologue: &[u8],
        statics: [StaticKeys; 2],
    ) -> Result<Self> {
        let [dh, kem] = statics;
        let keys = [(Kem::X25519, dh), (protocol.kem, kem)].map(|(algorithm, statics)| Keys {
            algorithm,
            ours: [None, statics.ours],
            theirs: [None, statics.pin],
        });
        let slots = match protocol.variant {
            NoiseVariant::Classic => DH..=DH,
            NoiseVariant::PostQuantum => KEM..=KEM,
            NoiseVariant::Hybrid => DH..=KEM,
        };

        let mut symmetric = SymmetricState::new(protocol.name().as_bytes(), protocol.cipher);
        symmetric.mix_hash(prologue);
        for owner in [Role::Initiator, Role::Responder] {
            if protocol.pattern.static_key(owner) != StaticKey::K {
                continue;
            }
            for keys in &keys[slots.clone()] {
                symmetric.mix_hash(if owner == role {
                    keys.ours(Lifetime::Static)?.public()
                } else {
                    keys.theirs(Lifetime::Static)?
                });
            }
        }
        let unsent = pattern::messages(protocol.pattern, protocol.variant);
        Ok(Self { role, sender: Role::Initiator, unsent, symmetric, primary: *slots.start(), keys })
    }

    pub fn is_finished(&self) -> bool {
        self.unsent.is_empty()
    }

    /// Whether the peer sent the last message, or there has been none and we are the initiator.
    pub fn is_our_turn(&self) -> bool {
        self.sender == self.role
    }

    pub async fn write(
        &mut self,
        provider: &dyn Provider,
        rng: &mut Rng,
        payload: &[u8],
    ) -> Result<Vec<u8>> {
        let mut message = Vec::new();
        for &token in self.next_message(self.role)? {
            match self.action(token) {
                Action::Key { slot, lifetime } => {
                    let keys = &mut self.keys[slot];
                    if lifetime == Lifetime::Ephemeral {
                        let fresh = provider.fresh_kem_key(keys.algorithm, rng).await?;
                        keys.ours[lifetime as usize] = Some(fresh);
                    }
                    let key = keys.ours(lifetime)?.clone();
                    message.extend(self.write_field(token, key.public())?);
                }
                Action::Dh { initiator, responder } => self.mix_dh(initiator, responder).await?,
                Action::Kem(lifetime) => {
                    let keys = &self.keys[KEM];
                    let public = keys.theirs(lifetime)?;
                    let sent = provider.fresh_encapsulation(keys.algorithm, public, rng).await?;
                    message.extend(self.write_field(token, &sent.ciphertext)?);
                    self.mix_kem(lifetime, &sent.secret);
                }
            }
        }
        message.extend(self.symmetric.encrypt_and_hash(payload)?);
        Ok(message)
    }

    /// Returns the payload. A transmitted key that differs from its pin is `identityMismatch`.
    pub async fn read(&mut self, message: &[u8]) -> Result<Vec<u8>> {
        let mut reader = Reader::new("Noise message", message);
        for &token in self.next_message(self.role.opposite())? {
            match self.action(token) {
                Action::Key { slot, lifetime } => {
                    let len = self.keys[slot].algorithm.public_len();
                    let key = self.read_field(token, len, &mut reader)?;
                    self.keys[slot].learn(lifetime, key)?;
                }
                Action::Dh { initiator, responder } => self.mix_dh(initiator, responder).await?,
                Action::Kem(lifetime) => {
                    let len = self.keys[KEM].algorithm.ciphertext_len();
                    let ciphertext = self.read_field(token, len, &mut reader)?;
                    let secret = self.keys[KEM].ours(lifetime)?.decapsulate(&ciphertext).await?;
                    self.mix_kem(lifetime, &secret);
                }
            }
        }
        self.symmetric.decrypt_and_hash(reader.take_rest())
    }

    pub fn finish(self) -> Result<Transport> {
        if !self.is_finished() {
            return Err(misuse("was finished early"));
        }
        let (hash, secret) = (self.symmetric.hash(), self.symmetric.export());
        let mut ciphers = self.symmetric.split();
        ciphers.rotate_left(self.role as usize);
        let [outbound, inbound] = ciphers;
        Ok(Transport { hash, secret, outbound, inbound })
    }

    fn next_message(&mut self, sender: Role) -> Result<&'static [Token]> {
        let next = self.unsent.split_off_first().filter(|_| sender == self.sender);
        self.sender = sender.opposite();
        next.copied().ok_or_else(|| misuse("was used out of turn"))
    }

    fn action(&self, token: Token) -> Action {
        use Lifetime::{Ephemeral, Static};

        match token {
            Token::E => Action::Key { slot: self.primary, lifetime: Ephemeral },
            Token::S => Action::Key { slot: self.primary, lifetime: Static },
            Token::Eh => Action::Key { slot: KEM, lifetime: Ephemeral },
            Token::Sh => Action::Key { slot: KEM, lifetime: Static },
            Token::Ee => Action::Dh { initiator: Ephemeral, responder: Ephemeral },
            Token::Es => Action::Dh { initiator: Ephemeral, responder: Static },
            Token::Se => Action::Dh { initiator: Static, responder: Ephemeral },
            Token::Ss => Action::Dh { initiator: Static, responder: Static },
            Token::Ekem => Action::Kem(Ephemeral),
            Token::Skem => Action::Kem(Static),
        }
    }

    fn write_field(&mut self, token: Token, field: &[u8]) -> Result<Vec<u8>> {
        if token.is_never_encrypted() {
            self.symmetric.mix_hash(field);
            return Ok(field.into());
        }
        self.symmetric.encrypt_and_hash(field)
    }

    fn read_field(&mut self, token: Token, len: usize, reader: &mut Reader<'_>) -> Result<Vec<u8>> {
        if token.is_never_encrypted() {
            let field = reader.take(len)?;
            self.symmetric.mix_hash(field);
            return Ok(field.into());
        }
        self.symmetric.decrypt_and_hash(reader.take(len + self.symmetric.overhead())?)
    }

    async fn mix_dh(&mut self, initiator: Lifetime, responder: Lifetime) -> Result<()> {
        let (ours, theirs) = match self.role {
            Role::Initiator => (initiator, responder),
            Role::Responder => (responder, initiator),
        };
        let keys = &self.keys[DH];
        self.symmetric.mix_key(&keys.ours(ours)?.decapsulate(keys.theirs(theirs)?).await?);
        Ok(())
    }

    fn mix_kem(&mut self, lifetime: Lifetime, secret: &Secret<32>) {
        match lifetime {
            Lifetime::Ephemeral => self.symmetric.mix_key(secret),
            Lifetime::Static => self.symmetric.mix_key_and_hash(secret),
        }
    }
}

impl Keys {
    fn ours(&self, lifetime: Lifetime) -> Result<&Rc<dyn KemKey>> {
        self.ours[lifetime as usize].as_ref().ok_or_else(|| misuse("lacks a key of its own"))
    }

    fn theirs(&self, lifetime: Lifetime) -> Result<&[u8]> {
        self.theirs[lifetime as usize].as_deref().ok_or_else(|| misuse("lacks the peer's key"))
    }

    fn learn(&mut self, lifetime: Lifetime, key: Vec<u8>) -> Result<()> {
        if lifetime == Lifetime::Static && !equal(self.theirs(lifetime)?, &key) {
            let message = "The other side sent a key that is not the pinned one.";
            return Err(Failure::new(FailureCode::IdentityMismatch, message));
        }
        self.theirs[lifetime as usize] = Some(key);
        Ok(())
    }
}

fn misuse(what: &str) -> Failure {
    Failure::new(FailureCode::Internal, format!("A Noise handshake {what}. Please report this."))
}
