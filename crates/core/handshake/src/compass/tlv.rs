//! Compass's "V2" transcript: a hash over tagged items, for an application to bind to. It is never
//! sent, and the handshake does not use it.

use skybridge_crypto::Label;
use skybridge_crypto::kdf::{self, Hash};
use skybridge_policy::{ProtocolSignature, Role};

use super::{Capabilities, PolicyField};

const FORMAT_VERSION: u8 = 2;
const PROTOCOL_VERSION: u32 = 1;

/// Items that are `None` are left out.
#[derive(Clone, Copy, Debug, Default)]
pub struct TlvTranscript<'a> {
    pub suite: Option<u16>,
    pub local_capabilities: Option<&'a Capabilities>,
    pub peer_capabilities: Option<&'a Capabilities>,
    pub policy: Option<PolicyField>,
    pub signature: Option<ProtocolSignature>,
    pub initiator_key: Option<&'a [u8]>,
    pub responder_key: Option<&'a [u8]>,
    pub initiator_nonce: Option<&'a [u8]>,
    pub responder_nonce: Option<&'a [u8]>,
    pub message_a: Option<&'a [u8]>,
    pub message_b: Option<&'a [u8]>,
}

impl TlvTranscript<'_> {
    pub fn encode(&self, role: Role) -> Vec<u8> {
        let role = match role {
            Role::Initiator => "initiator",
            Role::Responder => "responder",
        };
        let signature = self.signature.map(|signature| match signature {
            ProtocolSignature::Ed25519 => vec![0, 1],
            ProtocolSignature::MlDsa65 => vec![0, 2],
        });
        let items = [
            (0x04, Some(vec![FORMAT_VERSION])),
            (0x03, Some(Label::CompassTranscript.as_bytes().into())),
            (0x01, Some(PROTOCOL_VERSION.to_be_bytes().into())),
            (0x02, Some(role.into())),
            (0x10, self.suite.map(|suite| suite.to_be_bytes().into())),
            (0x11, self.local_capabilities.map(Capabilities::encode)),
            (0x12, self.peer_capabilities.map(Capabilities::encode)),
            (0x13, self.policy.map(PolicyField::encode)),
            (0x14, signature),
            (0x30, self.initiator_key.map(Vec::from)),
            (0x31, self.responder_key.map(Vec::from)),
            (0x32, self.initiator_nonce.map(Vec::from)),
            (0x33, self.responder_nonce.map(Vec::from)),
            (0x20, self.message_a.map(Vec::from)),
            (0x21, self.message_b.map(Vec::from)),
        ];

        let mut bytes = Vec::new();
        for (tag, value) in items {
            let Some(value) = value else { continue };
            bytes.push(tag);
            bytes.extend((value.len() as u32).to_be_bytes());
            bytes.extend(value);
        }
        bytes
    }

    pub fn hash(&self, role: Role) -> Hash {
        kdf::hash(&[&self.encode(role)])
    }
}
