//! Offer, answer and candidates. Those known in time go in the description, and the rest trickle.

use skybridge_endpoint::RtcSignal;
use str0m::change::{SdpAnswer, SdpOffer, SdpPendingOffer};
use str0m::{Candidate, Rtc};

use super::{channel, describe, sdp};

const UNREADABLE: &str = "the other side's description could not be read";

#[derive(Default)]
pub struct Signalling {
    pending: Option<SdpPendingOffer>,
    is_settled: bool,
    /// Known once our description has gone out.
    mid: Option<String>,
}

impl Signalling {
    pub fn offer(&mut self, rtc: &mut Rtc) -> Result<RtcSignal, String> {
        let mut changes = rtc.sdp_api();
        changes.add_channel_with_config(channel::config());
        let (offer, pending) = changes.apply().ok_or("no offer could be made")?;
        self.pending = Some(pending);
        Ok(self.description(offer.to_sdp_string()))
    }

    /// Returns what to tell the peer, unless it will hear by the description or the address is old.
    pub fn add_candidate(&self, rtc: &mut Rtc, candidate: Candidate) -> Option<RtcSignal> {
        let candidate = rtc.add_local_candidate(candidate)?.to_sdp_string();
        Some(RtcSignal::Candidate { candidate, mid: self.mid.clone()? })
    }

    /// Returns the answer to an offer.
    pub fn handle(
        &mut self,
        rtc: &mut Rtc,
        signal: RtcSignal,
    ) -> Result<Option<RtcSignal>, String> {
        match signal {
            RtcSignal::Candidate { candidate, .. } => {
                if let Ok(candidate) = Candidate::from_sdp_string(&candidate) {
                    rtc.add_remote_candidate(candidate);
                }
                Ok(None)
            }
            RtcSignal::Description { .. } if self.is_settled => Ok(None),
            RtcSignal::Description { sdp } => {
                self.is_settled = true;
                self.accept(rtc, &without_unusable_candidates(&sdp))
            }
        }
    }

    fn accept(&mut self, rtc: &mut Rtc, sdp: &str) -> Result<Option<RtcSignal>, String> {
        if let Some(pending) = self.pending.take() {
            let answer = SdpAnswer::from_sdp_string(sdp).map_err(|_| UNREADABLE)?;
            rtc.sdp_api().accept_answer(pending, answer).map_err(describe)?;
            return Ok(None);
        }
        let offer = SdpOffer::from_sdp_string(sdp).map_err(|_| UNREADABLE)?;
        let answer = rtc.sdp_api().accept_offer(offer).map_err(describe)?;
        rtc.direct_api().create_data_channel(channel::config());
        Ok(Some(self.description(answer.to_sdp_string())))
    }

    fn description(&mut self, sdp: String) -> RtcSignal {
        self.mid = sdp::mid(&sdp).map(String::from);
        RtcSignal::Description { sdp }
    }
}

/// A browser hides its addresses behind `.local` names, which str0m refuses. It is found all the
/// same, by the source of its first probe.
fn without_unusable_candidates(text: &str) -> String {
    sdp::retain_candidates(text, |candidate| Candidate::from_sdp_string(candidate).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hidden_address_is_left_out() {
        let kept = "a=mid:0\r\na=candidate:1 1 udp 2113937151 192.0.2.1 5000 typ host\r\n";
        let hidden = "a=candidate:2 1 udp 2113937151 0b1c.local 5001 typ host\r\n";
        assert_eq!(without_unusable_candidates(&format!("{hidden}{kept}")), kept);
    }
}
