//! CPace on ristretto255 with SHA-512, in its initiator-responder form (draft-irtf-cfrg-cpace).

use std::fmt;

use pakery_cpace::{CpaceInitiator, CpaceMode, CpaceOutput, CpaceResponder, InitiatorState};
use pakery_crypto::CpaceRistretto255;
use rand_chacha::rand_core::CryptoRng;
use skybridge_base::{Failure, Result};

use crate::{Rng, Secret};

pub const SHARE_LEN: usize = 32;

const MODE: CpaceMode = CpaceMode::InitiatorResponder;

/// What both sides must agree on to reach the same key.
pub struct Inputs<'a> {
    pub password: &'a [u8],
    pub channel: &'a [u8],
    pub session_id: &'a [u8],
    /// The initiator's associated data.
    pub initiator_data: &'a [u8],
}

/// Has sent its share and waits for the responder's.
pub struct Initiator(Box<InitiatorState<CpaceRistretto255>>);

impl Inputs<'_> {
    /// Returns the share to send.
    pub fn initiate(&self, rng: &mut Rng) -> Result<(Vec<u8>, Initiator)> {
        self.initiate_with(&mut rng.stream())
    }

    /// Returns the share to send back, and the key.
    pub fn respond(
        &self,
        initiator_share: &[u8],
        responder_data: &[u8],
        rng: &mut Rng,
    ) -> Result<(Vec<u8>, Secret<64>)> {
        self.respond_with(initiator_share, responder_data, &mut rng.stream())
    }

    pub(crate) fn initiate_with(&self, rng: &mut impl CryptoRng) -> Result<(Vec<u8>, Initiator)> {
        let Self { password, channel, session_id, initiator_data } = self;
        let (share, state) =
            CpaceInitiator::start(password, channel, session_id, initiator_data, rng)
                .map_err(|_| invalid_share())?;
        Ok((share, Initiator(Box::new(state))))
    }

    pub(crate) fn respond_with(
        &self,
        initiator_share: &[u8],
        responder_data: &[u8],
        rng: &mut impl CryptoRng,
    ) -> Result<(Vec<u8>, Secret<64>)> {
        let (share, output) = CpaceResponder::<CpaceRistretto255>::respond(
            initiator_share,
            self.password,
            self.channel,
            self.session_id,
            self.initiator_data,
            responder_data,
            MODE,
            rng,
        )
        .map_err(|_| invalid_share())?;
        Ok((share, key_of(&output)?))
    }
}

impl Initiator {
    pub fn finish(self, responder_share: &[u8], responder_data: &[u8]) -> Result<Secret<64>> {
        let output = self.0.finish(responder_share, responder_data, MODE);
        key_of(&output.map_err(|_| invalid_share())?)
    }
}

fn key_of(output: &CpaceOutput) -> Result<Secret<64>> {
    Secret::from_slice(output.isk.as_bytes()).ok_or_else(invalid_share)
}

fn invalid_share() -> Failure {
    Failure::violation("an invalid CPace share")
}

impl fmt::Debug for Inputs<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cpace::Inputs")
    }
}

impl fmt::Debug for Initiator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cpace::Initiator")
    }
}
