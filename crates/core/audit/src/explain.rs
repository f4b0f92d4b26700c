//! A verdict in words.

use crate::AuditVerdict;

impl AuditVerdict {
    /// What it means, a sentence at a time. `signer` names the last checkpoint's device if that is
    /// paired now, and `signed_on` is that checkpoint's time as the user reads times.
    pub fn explain(&self, signer: Option<&str>, signed_on: &str) -> Vec<String> {
        let mut sentences = vec![match (&self.tampering, self.entries) {
            (Some(tampering), _) => tampering.message.clone(),
            (None, 0) => "The audit log is empty.".into(),
            (None, 1) => "The chain of 1 entry is intact.".into(),
            (None, entries) => format!("The chain of {entries} entries is intact."),
        }];
        for place in &self.torn {
            sentences.push(format!("A crash left {place} torn. The chain is not affected."));
        }
        if self.tampering.is_some() || self.entries == 0 {
            return sentences;
        }
        match (&self.witnessed, signer) {
            (None, _) => sentences.push(
                "No paired device has signed it, so a rewritten or shortened log would pass too."
                    .into(),
            ),
            (Some(witnessed), None) => sentences.push(format!(
                "It is signed up to entry {} by {}, which is not paired now. Anyone can make a \
                 key, so that proves nothing unless you know this ID.",
                witnessed.seq, witnessed.device_id
            )),
            (Some(witnessed), Some(signer)) => {
                let seq = witnessed.seq;
                sentences.push(format!("{signer} signed it up to entry {seq} on {signed_on}."));
                if seq < self.entries {
                    sentences.push("Nothing vouches for the entries after that.".into());
                }
            }
        }
        sentences
    }
}
