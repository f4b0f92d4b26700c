//! CPace and X-Wing side by side, each covering the other's values.

use std::rc::Rc;

use minicbor::{Decode, Encode};
use skybridge_base::{Failure, FailureCode, Reader, Result, cbor};
use skybridge_crypto::kdf::{self, Hash};
use skybridge_crypto::{Kem, KemKey, Label, Provider, Rng, Secret, aead, cpace, equal};
use skybridge_policy::{Origin, Side, Suite};

use crate::Code;
use crate::negotiation::wrong_code;

const VERSION: u8 = 1;
/// Each introduction has a key of its own.
const NONCE: aead::Nonce = [0; aead::NONCE_LEN];

/// Follows the joiner's CPace share, and is its associated data.
#[derive(Debug, Encode, Decode)]
#[cbor(map)]
struct Hello {
    #[cbor(n(0), with = "minicbor::bytes")]
    session_id: [u8; 16],
    #[cbor(n(1), with = "minicbor::bytes")]
    kem_key: Vec<u8>,
    /// Whether the password includes a link's secret.
    #[n(2)]
    has_secret: bool,
    /// The suites that the joiner would offer, so that the maker need make only one's keys.
    #[n(3)]
    wishes: Vec<u16>,
}

impl Hello {
    fn cpace<'a>(&'a self, password: &'a [u8], encoded: &'a [u8]) -> cpace::Inputs<'a> {
        cpace::Inputs {
            password,
            channel: Label::ContactChannel.as_bytes(),
            session_id: &self.session_id,
            initiator_data: encoded,
        }
    }

    fn origin(&self) -> Origin {
        if self.has_secret { Origin::Link } else { Origin::Code }
    }
}

/// The joiner, after its hello.
pub struct AwaitingReply {
    cpace: cpace::Initiator,
    kem_key: Rc<dyn KemKey>,
    hello: Vec<u8>,
    origin: Origin,
}

impl AwaitingReply {
    pub async fn start(
        provider: &dyn Provider,
        code: &Code,
        wishes: &[Suite],
        rng: &mut Rng,
    ) -> Result<(Vec<u8>, Self)> {
        let kem_key = provider.fresh_kem_key(Kem::XWing, rng).await?;
        let fields = Hello {
            session_id: rng.array(),
            kem_key: kem_key.public().into(),
            has_secret: code.is_from_link(),
            wishes: wishes.iter().map(|suite| suite.id()).collect(),
        };
        let encoded = cbor::encode(&fields);
        let password = code.password(fields.has_secret);
        let (share, cpace) = fields.cpace(&password, &encoded).initiate(rng)?;
        let hello = [&[VERSION][..], &share, &encoded].concat();
        Ok((hello.clone(), Self { cpace, kem_key, hello, origin: fields.origin() }))
    }

    /// Returns the keys, still unconfirmed, and the sealed rest of the reply.
    pub async fn receive(self, reply: &[u8]) -> Result<(Keys, &[u8])> {
        let mut reader = Reader::new("reply to a code", reply);
        let share = reader.take(cpace::SHARE_LEN).map_err(altered)?;
        let ciphertext = reader.take(Kem::XWing.ciphertext_len()).map_err(altered)?;
        let cpace_key = self.cpace.finish(share, ciphertext).map_err(altered)?;
        let kem_secret = self.kem_key.decapsulate(ciphertext).await.map_err(altered)?;
        let transcript = kdf::hash(&[&self.hello, share, ciphertext]);
        Ok((Keys::new(&cpace_key, &kem_secret, transcript, self.origin), reader.take_rest()))
    }
}

/// What the maker has after a hello.
pub struct Answer {
    /// The start of the reply.
    pub shares: Vec<u8>,
    pub keys: Keys,
    pub wishes: Vec<u16>,
}

pub async fn answer(
    provider: &dyn Provider,
    code: &Code,
    hello: &[u8],
    rng: &mut Rng,
) -> Result<Answer> {
    let mut reader = Reader::new("hello", hello);
    if reader.u8()? != VERSION {
        return Err(Failure::violation("a hello of an unknown version"));
    }
    let (their_share, encoded) = (reader.take(cpace::SHARE_LEN)?, reader.take_rest());
    let fields: Hello = cbor::decode("hello", encoded)?;

    // Otherwise a joiner with only the words could have the record say that it held a secret.
    if fields.has_secret && !code.is_from_link() {
        return Err(wrong_code());
    }

    let sent = provider.fresh_encapsulation(Kem::XWing, &fields.kem_key, rng).await;
    let sent = sent.map_err(altered)?;
    let password = code.password(fields.has_secret);
    let (share, cpace_key) = fields
        .cpace(&password, encoded)
        .respond(their_share, &sent.ciphertext, rng)
        .map_err(altered)?;

    let shares = [share, sent.ciphertext].concat();
    let keys = Keys::new(&cpace_key, &sent.secret, kdf::hash(&[hello, &shares]), fields.origin());
    Ok(Answer { shares, keys, wishes: fields.wishes })
}

/// An unusable share spends the code just as a wrong guess does.
fn altered(failure: Failure) -> Failure {
    if failure.code != FailureCode::ProtocolViolation {
        return failure;
    }
    Failure::new(
        FailureCode::WrongCode,
        "The key exchange was altered on its way here. Start again with a new code, and if this \
         repeats, use another relay or network.",
    )
}

/// What both sides share if they used the same code.
pub struct Keys {
    master: Secret<32>,
    pub transcript: Hash,
    pub origin: Origin,
}

impl Keys {
    fn new(cpace: &Secret<64>, kem: &Secret<32>, transcript: Hash, origin: Origin) -> Self {
        let inputs = [cpace.expose(), &kem.expose()[..], &transcript];
        Self { master: kdf::extract(Label::ContactMaster.as_bytes(), &inputs), transcript, origin }
    }

    pub fn pair_secret(&self) -> Secret<32> {
        kdf::derive(self.master.expose(), Label::PairSecret, &[])
    }

    /// The sender's MAC, then its encrypted introduction.
    pub fn seal(&self, sender: Side, introduction: &[u8]) -> Vec<u8> {
        [&self.mac(sender)[..], &self.cipher(sender).seal(&NONCE, &[], introduction)].concat()
    }

    pub fn open(&self, sender: Side, sealed: &[u8]) -> Result<Vec<u8>> {
        let (mac, sealed) = sealed.split_first_chunk::<32>().ok_or_else(wrong_code)?;
        if !equal(mac, &self.mac(sender)) {
            return Err(wrong_code());
        }
        let opened = self.cipher(sender).open(&NONCE, &[], sealed);
        opened.ok_or_else(|| altered(Failure::violation("an altered introduction")))
    }

    fn mac(&self, sender: Side) -> Hash {
        kdf::hmac(self.key(Label::ContactConfirmation, sender).expose(), &[&self.transcript])
    }

    fn cipher(&self, sender: Side) -> aead::Key {
        aead::Key::new(&self.key(Label::IntroductionKey, sender))
    }

    fn key(&self, label: Label, sender: Side) -> Secret<32> {
        kdf::derive(self.master.expose(), label, &[&[sender as u8]])
    }
}
