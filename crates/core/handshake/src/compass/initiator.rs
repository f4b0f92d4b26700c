use skybridge_base::Result;
use skybridge_crypto::kdf::{self, Hash};

use super::credentials::Presented;
use super::veil::Fields;
use super::{
    AwaitingFinished, Capabilities, Choices, KeyShare, MessageA, MessageB, Party, Transcript,
    exchange, negotiation_failed,
};

/// The initiator, after MessageA.
pub struct AwaitingB {
    exchange: exchange::Started,
    hash_a: Hash,
    nonce: [u8; 32],
    bytes: usize,
}

impl AwaitingB {
    pub(super) async fn start(party: Party<'_>, choices: Choices) -> Result<(Vec<u8>, Self)> {
        let (suite, nonce) = (party.attempt.suite().id(), choices.nonce);
        let (share, exchange) = exchange::start(party, &choices).await?;
        let mut message = MessageA {
            suites: vec![suite],
            shares: vec![KeyShare { suite, bytes: share }],
            nonce,
            capabilities: choices.capabilities.encode(),
            policy: choices.policy.encode(),
            identity: party.identity(&nonce).await?,
            signature: Vec::new(),
            proof: Vec::new(),
        };
        if let Some(veil) = party.our_veil(&nonce) {
            veil.cover(
                Fields::CapabilitiesAndPolicy,
                &mut message.capabilities,
                &mut message.policy,
            );
        }
        (message.signature, message.proof) =
            party.sign(&nonce, message.signed(), &choices.signature_coins).await?;

        let encoded = message.encode();
        let hash_a = kdf::hash(&[&message.body()]);
        let state = Self { exchange, hash_a, nonce, bytes: encoded.len() };
        Ok((encoded, state))
    }

    pub(super) async fn receive(self, party: Party<'_>, bytes: &[u8]) -> Result<AwaitingFinished> {
        let message = MessageB::decode(bytes)?;
        let presented = Presented {
            nonce: &message.nonce,
            identity: &message.identity,
            signed: message.signed(&self.hash_a),
            signature: &message.signature,
            proof: &message.proof,
        };
        let proved_possession = party.verify(presented).await?;
        // G1.
        if message.suite != party.attempt.suite().id() {
            return Err(negotiation_failed("selected a suite that was not offered"));
        }
        let (shared, payload) = self.exchange.finish(&message, &self.hash_a).await?;
        Capabilities::decode(&payload)?;

        let transcript = Transcript {
            suite: message.suite,
            hash_a: self.hash_a,
            hash_b: kdf::hash(&[&message.body()]),
            client_nonce: self.nonce,
            server_nonce: message.nonce,
        };
        let keys = party.session_keys(&transcript, &shared);
        Ok(AwaitingFinished { keys, proved_possession, bytes: self.bytes + bytes.len() })
    }
}
