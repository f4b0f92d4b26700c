//! The opening frame: a MAC under the pairing's secret, a preamble that names the version and the
//! suite, and the handshake's first message.

use minicbor::{Decode, Encode};
use skybridge_base::{Failure, Reader, Result, cbor};
use skybridge_crypto::kdf::{self, Hash};
use skybridge_crypto::{Label, Secret, equal};
use skybridge_policy::Attempt;

const VERSION: u8 = 1;

#[derive(Debug, PartialEq, Eq, Encode, Decode)]
#[cbor(map)]
pub struct Preamble {
    #[n(0)]
    version: u8,
    #[n(1)]
    pub suite: u16,
    /// If set, the handshake makes no session: it fetches the KEM keys of this other suite.
    #[n(2)]
    pub fetches_keys_for: Option<u16>,
}

/// An opening whose MAC is right.
#[derive(Debug)]
pub struct Opened<'a> {
    /// Stands for the whole frame, client nonce included.
    pub mac: Hash,
    pub preamble: Preamble,
    pub message: &'a [u8],
}

/// Returns the MAC and the frame's body.
pub fn seal(attempt: &Attempt, message: &[u8]) -> (Hash, Vec<u8>) {
    let preamble = cbor::encode(&Preamble {
        version: VERSION,
        suite: attempt.suite().id(),
        fetches_keys_for: attempt.fetches_keys_for().map(|suite| suite.id()),
    });
    let content = [&(preamble.len() as u16).to_le_bytes(), &preamble[..], message].concat();
    let mac = mac(attempt.secret(), &content);
    (mac, [&mac[..], &content].concat())
}

/// `None` if the sender does not hold `secret`, which is learnt before anything is parsed.
pub fn open<'a>(secret: &Secret<32>, body: &'a [u8]) -> Result<Option<Opened<'a>>> {
    let mut reader = Reader::new("preamble", body);
    let claimed = reader.array()?;
    if !equal(&claimed, &mac(secret, reader.clone().take_rest())) {
        return Ok(None);
    }
    let preamble: Preamble = cbor::decode("preamble", reader.vec16()?)?;
    if preamble.version != VERSION {
        return Err(Failure::violation("a preamble of an unknown version"));
    }
    Ok(Some(Opened { mac: claimed, preamble, message: reader.take_rest() }))
}

fn mac(secret: &Secret<32>, content: &[u8]) -> Hash {
    kdf::hmac(kdf::derive::<32>(secret.expose(), Label::Preamble, &[]).expose(), &[content])
}
