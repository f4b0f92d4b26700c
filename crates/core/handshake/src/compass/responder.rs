use skybridge_base::Result;
use skybridge_crypto::kdf::{self, Hash};

use super::credentials::Presented;
use super::veil::Fields;
use super::{
    AwaitingFinished, Capabilities, Choices, MessageA, MessageB, Party, PolicyField, Transcript,
    exchange, negotiation_failed,
};

/// The responder, after a MessageA from the pinned initiator.
#[derive(Debug)]
pub struct VerifiedA {
    pub proved_possession: bool,
    share: Vec<u8>,
    hash_a: Hash,
    nonce: [u8; 32],
    bytes: usize,
}

impl VerifiedA {
    pub async fn check(party: Party<'_>, bytes: &[u8]) -> Result<Self> {
        let suite = party.attempt.suite();
        let message = MessageA::decode(bytes)?;
        let share = message.share_for(suite)?.to_vec();
        let presented = Presented {
            nonce: &message.nonce,
            identity: &message.identity,
            signed: message.signed(),
            signature: &message.signature,
            proof: &message.proof,
        };
        let proved_possession = party.verify(presented).await?;

        let hash_a = kdf::hash(&[&message.body()]);
        let MessageA { nonce, capabilities, policy, .. } = message;
        let [capabilities, policy] = match party.their_veil(&nonce) {
            Some(veil) => veil.uncover(Fields::CapabilitiesAndPolicy, &capabilities, &policy)?,
            None => [capabilities, policy],
        };
        Capabilities::decode(&capabilities)?;
        if !PolicyField::decode(&policy)?.allows_classic() && !suite.is_post_quantum() {
            return Err(negotiation_failed("offered a classic suite that its own policy forbids"));
        }
        Ok(Self { proved_possession, share, hash_a, nonce, bytes: bytes.len() })
    }

    pub async fn reply(
        self,
        party: Party<'_>,
        choices: Choices,
    ) -> Result<(Vec<u8>, AwaitingFinished)> {
        let exchange::Answered { share, sealed_box, shared } =
            exchange::answer(party, &choices, &self.share, &self.hash_a).await?;
        let nonce = choices.nonce;
        let mut message = MessageB {
            suite: party.attempt.suite().id(),
            share,
            nonce,
            sealed_box,
            identity: party.identity(&nonce).await?,
            signature: Vec::new(),
            proof: Vec::new(),
        };
        (message.signature, message.proof) =
            party.sign(&nonce, message.signed(&self.hash_a), &choices.signature_coins).await?;

        let transcript = Transcript {
            suite: message.suite,
            hash_a: self.hash_a,
            hash_b: kdf::hash(&[&message.body()]),
            client_nonce: self.nonce,
            server_nonce: nonce,
        };
        let encoded = message.encode();
        let state = AwaitingFinished {
            keys: party.session_keys(&transcript, &shared),
            proved_possession: self.proved_possession,
            bytes: self.bytes + encoded.len(),
        };
        Ok((encoded, state))
    }
}
