use skybridge_base::{Reader, Result};

use crate::aead::{NONCE_LEN, Nonce, TAG_LEN};

/// The longest ciphertext that a stranger may make us parse.
pub const MAX_IN_HANDSHAKE: usize = 64 * 1024;

const MAX_ENC: usize = 4096;
const MAGIC: [u8; 4] = *b"HPKE";
const NO_FLAGS: u16 = 0;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SealedBox {
    pub suite: u16,
    /// The KEM ciphertext. Empty if it travels elsewhere.
    pub enc: Vec<u8>,
    pub body: Body,
}

/// `sealed` ends with the tag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    V1 { nonce: Nonce, sealed: Vec<u8> },
    V2 { sealed: Vec<u8> },
}

impl SealedBox {
    pub fn encode(&self) -> Vec<u8> {
        let (version, nonce, tag_len, sealed) = match &self.body {
            Body::V1 { nonce, sealed } => (1, &nonce[..], TAG_LEN, sealed),
            Body::V2 { sealed } => (2, &[][..], 0, sealed),
        };
        let ciphertext_len = sealed.len().saturating_sub(tag_len);
        [
            &MAGIC[..],
            &[version],
            &self.suite.to_le_bytes(),
            &NO_FLAGS.to_le_bytes(),
            &(self.enc.len() as u16).to_le_bytes(),
            &[nonce.len() as u8, tag_len as u8],
            &(ciphertext_len as u32).to_le_bytes(),
            &self.enc,
            nonce,
            sealed,
        ]
        .concat()
    }

    /// Takes only what [`SealedBox::encode`] would write.
    pub fn decode(bytes: &[u8], max_ciphertext: usize) -> Result<Self> {
        let mut reader = Reader::new("sealed box", bytes);
        let (magic, version, suite) = (reader.array()?, reader.u8()?, reader.u16()?);
        let (flags, enc_len) = (reader.u16()?, usize::from(reader.u16()?));
        let (nonce_len, tag_len) = (usize::from(reader.u8()?), usize::from(reader.u8()?));
        let ciphertext_len = reader.u32()? as usize;
        let within_limits = enc_len <= MAX_ENC && ciphertext_len <= max_ciphertext;
        if magic != MAGIC || flags != NO_FLAGS || !within_limits {
            return Err(reader.malformed());
        }

        let enc = reader.take(enc_len)?.to_vec();
        let body = match (version, nonce_len, tag_len) {
            (1, NONCE_LEN, TAG_LEN) => Body::V1 {
                nonce: reader.array()?,
                sealed: reader.take(ciphertext_len + TAG_LEN)?.to_vec(),
            },
            (2, 0, 0) => Body::V2 { sealed: reader.take(ciphertext_len)?.to_vec() },
            _ => return Err(reader.malformed()),
        };
        reader.finish()?;
        Ok(Self { suite, enc, body })
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn sealed_box() -> impl Strategy<Value = SealedBox> {
        let sealed = || vec(any::<u8>(), TAG_LEN..40);
        let body = prop_oneof![
            (any::<Nonce>(), sealed()).prop_map(|(nonce, sealed)| Body::V1 { nonce, sealed }),
            sealed().prop_map(|sealed| Body::V2 { sealed }),
        ];
        (any::<u16>(), vec(any::<u8>(), 0..8), body).prop_map(|(suite, enc, body)| SealedBox {
            suite,
            enc,
            body,
        })
    }

    proptest! {
        #[test]
        fn has_exactly_one_encoding(original in sealed_box(), at in 0..33usize, flip in 1..=255u8) {
            let mut bytes = original.encode();
            prop_assert_eq!(SealedBox::decode(&bytes, MAX_IN_HANDSHAKE).unwrap(), original);

            bytes[at] ^= flip;
            if let Ok(altered) = SealedBox::decode(&bytes, MAX_IN_HANDSHAKE) {
                prop_assert_eq!(altered.encode(), bytes);
            }
        }
    }

    #[test]
    fn keeps_to_its_limits() {
        let decodes = |enc_len, sealed_len| {
            let body = Body::V2 { sealed: vec![0; sealed_len] };
            let bytes = SealedBox { suite: 1, enc: vec![0; enc_len], body }.encode();
            SealedBox::decode(&bytes, MAX_IN_HANDSHAKE).is_ok()
        };
        assert!(decodes(4096, 65536));
        assert!(!decodes(4097, 0));
        assert!(!decodes(0, 65537));
    }
}
