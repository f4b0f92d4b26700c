//! Who the hops are: each signs a descriptor, and a publisher signs a list of them.

mod listing;
mod publisher;
mod seed;
mod signed;
mod via;

use skybridge_base::{Failure, FailureCode, Reader, Result, Time};
use skybridge_crypto::{Label, Provider, kdf};

pub use self::listing::{Listing, MAX_EXITS};
pub use self::publisher::{DEFAULT_DAYS, Publication, Publisher};
pub use self::seed::Seed;
use self::signed::DIRECTORY;
pub use self::via::{Source, Via};
use crate::ntor::HopId;

/// The hash of a publisher's key.
type Pin = kdf::Hash;

fn pin_of(key: &[u8]) -> Pin {
    kdf::hash(&[Label::DirectoryPin.as_bytes(), key])
}

/// A list of hops whose signature has been checked.
#[derive(Debug)]
pub struct Directory {
    pub hops: Vec<Listing>,
    pub expires: Time,
    /// As it was signed, for passing on.
    pub text: Vec<u8>,
    issued: Time,
    pin: Pin,
}

impl Directory {
    fn verify(provider: &dyn Provider, text: &[u8]) -> Result<Self> {
        let (key, body) = DIRECTORY.verify(provider, text)?;
        let mut reader = Reader::new("list of hops", &body);
        let (issued, expires) = (Time(reader.u64()?), Time(reader.u64()?));
        let hops = (0..reader.u8()?).map(|_| Listing::read(&mut reader)).collect::<Result<_>>()?;
        reader.finish()?;
        Ok(Self { hops, expires, text: text.into(), issued, pin: pin_of(&key) })
    }

    pub fn find(&self, id: &HopId) -> Option<&Listing> {
        self.hops.iter().find(|hop| hop.keys.id == *id)
    }
}

/// The newest list that a source has given.
#[derive(Debug)]
pub struct Subscription {
    pub via: Via,
    held: Option<Directory>,
}

impl Subscription {
    pub fn new(via: Via) -> Self {
        Self { via, held: None }
    }

    pub fn current(&self, now: Time) -> Option<&Directory> {
        self.held.as_ref().filter(|held| now < held.expires)
    }

    /// Takes what the source gave, or why it gave nothing. What may pass by itself, such as a
    /// list that is due for renewal, fails as `RelayUnreachable`.
    pub fn update(
        &mut self,
        provider: &dyn Provider,
        now: Time,
        fetched: Result<&[u8], &str>,
    ) -> Result<&Directory> {
        let place = self.via.to_string();
        let passing = |fault: &str| {
            let message = format!("the list of hops at {place} {fault}");
            Failure::new(FailureCode::RelayUnreachable, message)
        };
        let text = fetched.map_err(|reason| passing(&format!("cannot be read: {reason}")))?;
        if self.held.as_ref().is_none_or(|held| held.text != text) {
            let list = Directory::verify(provider, text)
                .map_err(|fault| Failure::new(fault.code, format!("{place}: {fault}")))?;
            if self.via.pin.is_some_and(|pin| pin != list.pin) {
                let message =
                    format!("The list of hops at {place} is not signed by the pinned key.");
                return Err(Failure::new(FailureCode::IdentityMismatch, message));
            }
            if self.held.as_ref().is_some_and(|it| it.pin == list.pin && it.issued > list.issued) {
                return Err(passing("is older than one that it gave before"));
            }
            self.held = Some(list);
        }
        self.current(now).ok_or_else(|| passing("has expired, or this machine's clock is wrong"))
    }
}
