//! A relay may pass on a signed list of hops. It checks no signature: whoever reads the list pins it.

use std::collections::BTreeMap;

use skybridge_base::Time;

use crate::bucket::Bucket;
use crate::clients::MINUTE;
use crate::{Response, Settings};

pub const MAX_BYTES: usize = 256 * 1024;
const MAX_CLIENTS: usize = 10_000;

/// So that no other file is ever published by mistake.
pub fn is_list(text: &str) -> bool {
    let is_all = |part: &str, test: fn(u8) -> bool| !part.is_empty() && part.bytes().all(test);
    let parts =
        text.trim_end().strip_prefix("skybridge-directory:").and_then(|it| it.split_once(':'));
    text.len() <= MAX_BYTES
        && parts.is_some_and(|(version, body)| {
            is_all(version, |it| it.is_ascii_digit())
                && is_all(body, |it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
        })
}

/// A WebSocket gets `stored` itself as one message if the status is 200, and is refused otherwise.
pub fn response(stored: &str) -> Response {
    if is_list(stored) {
        Response::text(200, stored.trim_end())
    } else {
        Response::text(404, "This relay serves no list of hops.")
    }
}

/// The upload is to be stored if the status is 200.
pub fn upload_response(body: &str) -> Response {
    if is_list(body) {
        Response::text(200, "Stored.")
    } else {
        Response::text(400, "That is not a list from \"skybridge hop directory\".")
    }
}

/// Counts each client's requests for the list apart from its joins, which an exit's users may
/// spend. It is never stored, as a write would cost more than the answer.
#[derive(Debug, Default)]
pub(crate) struct Limiter {
    requests: u64,
    /// With the number of each client's last request.
    buckets: BTreeMap<String, (u64, Bucket)>,
    by_last_request: BTreeMap<u64, String>,
}

impl Limiter {
    pub fn admits(&mut self, client: &str, settings: &Settings, now: Time) -> bool {
        self.requests += 1;
        let (last, bucket) = self.buckets.entry(client.into()).or_default();
        self.by_last_request.remove(&std::mem::replace(last, self.requests));
        self.by_last_request.insert(self.requests, client.into());
        let is_admitted = bucket.admits(now, settings.joins_per_minute, MINUTE);
        if self.buckets.len() > MAX_CLIENTS
            && let Some((_, oldest)) = self.by_last_request.pop_first()
        {
            self.buckets.remove(&oldest);
        }
        is_admitted
    }
}
