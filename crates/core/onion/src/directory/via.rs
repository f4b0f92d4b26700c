use std::fmt;

use serde::Serialize;
use skybridge_base::{Result, text};

use super::Pin;
use crate::address::{Address, DIRECTORY_PATH};
use crate::usage;

/// Where a list of hops comes from, and whose it must be: `ADDRESS#PIN`, or `FILE[#PIN]`.
#[derive(Clone, Debug)]
pub struct Via {
    place: Place,
    /// Without one, whoever can write the file is trusted.
    pub(super) pin: Option<Pin>,
}

#[derive(Clone, Debug)]
enum Place {
    Server(Address),
    File(String),
}

/// How a platform gets a list. It reads at most [`Source::MAX_LEN`] bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Source {
    /// The first message on this WebSocket.
    Socket {
        url: String,
    },
    File {
        path: String,
    },
}

impl Source {
    pub const MAX_LEN: usize = super::signed::MAX_LEN;
}

impl Via {
    pub fn parse(via: &str) -> Result<Self> {
        let via = via.trim();
        let (place, pin) = via
            .rsplit_once('#')
            .and_then(|(place, pin)| Some((place, Some(hex::decode(pin).ok()?.try_into().ok()?))))
            .unwrap_or((via, None));
        let is_server = place.contains("://");
        if place.is_empty() || (is_server && pin.is_none()) {
            return Err(usage(
                "Name a list of hops as ADDRESS#PIN, with all 64 digits of the pin that \
                 \"skybridge hop directory\" prints, or as a file.",
            ));
        }
        let place = if is_server {
            Place::Server(Address::parse(place)?)
        } else {
            Place::File(place.into())
        };
        Ok(Self { place, pin })
    }

    pub fn source(&self) -> Source {
        match &self.place {
            Place::Server(address) => Source::Socket { url: address.socket_url(DIRECTORY_PATH) },
            Place::File(path) => Source::File { path: path.clone() },
        }
    }

    /// Whether fetching the list shows that server the fetcher's address.
    pub(crate) fn is_served_by(&self, server: &Address) -> bool {
        matches!(&self.place, Place::Server(source) if source.is_same_server(server))
    }
}

/// The place alone, safe to print.
impl fmt::Display for Via {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.place {
            Place::Server(address) => address.fmt(f),
            Place::File(path) => f.write_str(&text::excerpt(path, 200)),
        }
    }
}
