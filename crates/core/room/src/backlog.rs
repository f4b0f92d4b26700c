//! How much has been sent to a seat and not yet read. A Workers socket does not tell, so the relay
//! puts unguessable marks in the stream, which a receiver can echo only once it has read that far.

use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use crate::secret::Random;

const MARK_BYTES: u64 = 512 * 1024;
const MAX_UNACKNOWLEDGED_BYTES: u64 = 8 * 1024 * 1024;
// A queued message costs memory however short it is, so their number is bounded too.
const MARK_MESSAGES: u32 = 1024;
const MAX_UNACKNOWLEDGED_MARKS: usize = 64;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Backlog {
    pub sent: u64,
    acknowledged: u64,
    messages_since_mark: u32,
    marks: Vec<Mark>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Mark {
    token: String,
    offset: u64,
}

impl Backlog {
    pub fn has_room_for(&self, bytes: u64) -> bool {
        self.sent.saturating_sub(self.acknowledged) + bytes <= MAX_UNACKNOWLEDGED_BYTES
            && self.marks.len() < MAX_UNACKNOWLEDGED_MARKS
    }

    /// Counts one message, and gives the token of the mark that must follow it, if one is due.
    pub fn record(&mut self, bytes: u64, random: &mut Random) -> Option<String> {
        let crosses_mark = self.sent % MARK_BYTES + bytes >= MARK_BYTES;
        self.sent += bytes;
        self.messages_since_mark += 1;
        (crosses_mark || self.messages_since_mark >= MARK_MESSAGES).then(|| {
            let token = random.token();
            self.marks.push(Mark { token: token.clone(), offset: self.sent });
            self.messages_since_mark = 0;
            token
        })
    }

    /// A mark vouches for all before it. An unknown token changes nothing.
    pub fn acknowledge(&mut self, token: &str) {
        let is_echoed = |mark: &Mark| mark.token.as_bytes().ct_eq(token.as_bytes()).into();
        let index = self.marks.iter().position(is_echoed);
        if let Some(newest) = index.and_then(|index| self.marks.drain(..=index).next_back()) {
            self.acknowledged = newest.offset;
        }
    }
}
