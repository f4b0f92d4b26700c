//! Control messages are CBOR with numbered fields. A reader skips fields that it does not know,
//! which is how a later version adds one.

use minicbor::{Decode, Decoder, Encode};

use crate::{Failure, Result};

pub fn encode(message: &impl Encode<()>) -> Vec<u8> {
    // Writing to a `Vec` cannot fail, and derived encoders have no errors of their own.
    minicbor::to_vec(message).unwrap_or_default()
}

/// Decodes exactly one message. `what` names it in the error.
pub fn decode<'a, T: Decode<'a, ()>>(what: &'static str, bytes: &'a [u8]) -> Result<T> {
    let mut decoder = Decoder::new(bytes);
    match decoder.decode() {
        Ok(message) if decoder.position() == bytes.len() => Ok(message),
        _ => Err(Failure::violation(format_args!("a malformed {what}"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refuses_trailing_bytes() {
        let mut bytes = encode(&"hello");
        assert_eq!(decode::<&str>("test", &bytes).unwrap(), "hello");
        bytes.push(0);
        assert!(decode::<&str>("test", &bytes).is_err());
    }
}
