use std::rc::Rc;
use std::time::Duration;

use serde::Serialize;
use skybridge_base::{Advice, Failure, Result, Time, text};
use skybridge_crypto::{Label, Provider, Rng, SigningKey};

use super::signed::{DESCRIPTOR, DIRECTORY, MAX_LEN};
use super::{Listing, Seed, pin_of};
use crate::{HOPS, usage};

pub const DEFAULT_DAYS: u32 = 30;
const MAX_DAYS: u32 = 365;
const MAX_HOPS: usize = 100;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// Signs lists of hops.
#[derive(Debug)]
pub struct Publisher {
    provider: Rc<dyn Provider>,
    key: Rc<dyn SigningKey>,
}

#[derive(Debug, Serialize)]
pub struct Publication {
    /// One line of text.
    pub list: String,
    pub pin: String,
    pub hops: Vec<String>,
    pub expires: Time,
    /// A value for `--via`, which names a hop that circuits do not need as their exit.
    pub via: String,
}

impl Publisher {
    pub fn new(provider: Rc<dyn Provider>, seed: &Seed) -> Result<Self> {
        Ok(Self { key: seed.signing_key(&*provider, Label::DirectoryKey)?, provider })
    }

    pub fn pin(&self) -> String {
        hex::encode(pin_of(self.key.public()))
    }

    /// `files` are names, each with a text that holds descriptors, such as a hop's whole output.
    /// A later descriptor of a hop at the same address replaces an earlier one.
    pub fn publish(
        &self,
        now: Time,
        files: &[(String, String)],
        days: u32,
        rng: &mut Rng,
    ) -> Result<Publication> {
        if !(1..=MAX_DAYS).contains(&days) {
            return Err(usage(format!("A list lasts from 1 to {MAX_DAYS} days.")));
        }
        let mut hops: Vec<Listing> = Vec::new();
        for (name, content) in files {
            self.collect(content, &mut hops).map_err(|fault| {
                Failure::new(fault.code, format!("{}: {fault}", text::excerpt(name, 200)))
            })?;
        }
        let guard = hops.iter().min_by_key(|hop| hop.exits.len()).filter(|_| hops.len() >= HOPS);
        let guard = guard.ok_or_else(|| {
            usage(format!("A circuit needs {HOPS} hops, and there are {} here.", hops.len()))
        })?;
        if hops.iter().all(|hop| hop.exits.is_empty()) {
            return Err(usage("None of these hops is an exit.").advising(Advice::HopExit));
        }

        let expires = now + DAY * days;
        let mut body = [&now.0.to_le_bytes()[..], &expires.0.to_le_bytes()].concat();
        body.push(hops.len() as u8);
        hops.iter().for_each(|hop| hop.write(&mut body));
        let list = DIRECTORY.sign(&*self.key, &body, rng)?;
        if list.len() >= MAX_LEN {
            return Err(usage("That list would be over 256 KiB. Leave some hops out."));
        }
        let via = format!("{}#{}", guard.address, self.pin());
        let hops = hops.iter().map(|hop| hop.address.to_string()).collect();
        Ok(Publication { list, pin: self.pin(), hops, expires, via })
    }

    fn collect(&self, content: &str, hops: &mut Vec<Listing>) -> Result<()> {
        let words = content.split(|c: char| c.is_whitespace() || c == '"');
        let descriptors: Vec<_> = words.filter(|it| it.starts_with(DESCRIPTOR.prefix)).collect();
        if descriptors.is_empty() {
            return Err(usage("There is no descriptor in it. A hop prints its own as it starts."));
        }
        for descriptor in descriptors {
            let new = Listing::from_descriptor(&*self.provider, descriptor)?;
            hops.retain(|old| (old.keys.id, &old.address) != (new.keys.id, &new.address));
            for old in hops.iter() {
                if old.keys.id == new.keys.id {
                    let (old, new) = (&old.address, &new.address);
                    let message =
                        format!("{old} and {new} have the same keys. Give each hop its own home.");
                    return Err(usage(message).advising(Advice::ChooseHome));
                }
                if old.address == new.address {
                    return Err(usage(format!("Two hops claim the address {}.", new.address)));
                }
            }
            if hops.len() == MAX_HOPS {
                return Err(usage(format!("A list holds at most {MAX_HOPS} hops.")));
            }
            hops.push(new);
        }
        Ok(())
    }
}
