use std::convert::Infallible;

use rand_chacha::rand_core::{TryCryptoRng, TryRng};
use serde_json::Value;
use skybridge_base::Result;

use super::{bytes, expect, mismatch};
use crate::cpace::Inputs;

pub fn check(file: &Value) -> Result<usize> {
    let case = &file["G_Coffee25519"];
    let inputs = Inputs {
        password: &bytes(case, "PRS")?,
        channel: &bytes(case, "CI")?,
        session_id: &bytes(case, "sid")?,
        initiator_data: &bytes(case, "ADa")?,
    };
    let responder_data = bytes(case, "ADb")?;
    let initiate = || inputs.initiate_with(&mut Scalar(bytes(case, "ya")?));
    let respond =
        |share: &[u8]| inputs.respond_with(share, &responder_data, &mut Scalar(bytes(case, "yb")?));

    let (initiator_share, initiator) = initiate()?;
    expect(case, "Ya", &initiator_share)?;
    let (responder_share, key) = respond(&initiator_share)?;
    expect(case, "Yb", &responder_share)?;
    expect(case, "ISK_IR", key.expose())?;
    expect(case, "ISK_IR", initiator.finish(&responder_share, &responder_data)?.expose())?;

    let invalid_points = ["Invalid Y1", "Invalid Y2"];
    for name in invalid_points {
        let point = bytes(&file["G_Coffee25519_points"], name)?;
        if respond(&point).is_ok() || initiate()?.1.finish(&point, &responder_data).is_ok() {
            return Err(mismatch(name));
        }
    }
    Ok(1 + invalid_points.len())
}

/// Yields a little-endian scalar, widened with zeros so that reducing it changes nothing.
struct Scalar(Vec<u8>);

impl TryRng for Scalar {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.try_next_u64().map(|wide| wide as u32)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        let mut word = [0; 8];
        self.try_fill_bytes(&mut word).map(|()| u64::from_le_bytes(word))
    }

    fn try_fill_bytes(&mut self, output: &mut [u8]) -> Result<(), Infallible> {
        let mut scalar = self.0.iter().copied();
        output.fill_with(|| scalar.next().unwrap_or(0));
        Ok(())
    }
}

impl TryCryptoRng for Scalar {}
