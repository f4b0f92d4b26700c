//! A P-256 signature is DER on the wire, and `r` then `s` in WebCrypto.

use p256::ecdsa::Signature;

pub fn der_signature(raw: &[u8]) -> Option<Vec<u8>> {
    Signature::from_slice(raw).ok().map(|signature| signature.to_der().as_bytes().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn converts_both_ways() {
        let mut raw = [0; 64];
        (raw[31], raw[63]) = (1, 0x80);
        let der = [0x30, 7, 2, 1, 1, 2, 2, 0, 0x80];
        assert_eq!(der_signature(&raw).unwrap(), der);
        assert_eq!(der_signature(&der), None);
    }
}
