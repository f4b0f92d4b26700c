//! Who has been let in, and what each may do. One viewer at a time has control.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_handshake::Grant;

/// Each costs a capture and an encoder.
pub const MAX_VIEWERS: usize = 8;

/// What the host calls a viewer by. None is used twice.
pub type Number = u32;

/// What a viewer may do besides watching.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Rights {
    pub control: bool,
    pub clipboard: bool,
    pub files: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Guest {
    /// Safe to print.
    pub name: String,
    /// The viewer's page shows the same.
    pub fingerprint: String,
    /// Absent for one who came with a code.
    pub pairing: Option<Pairing>,
    /// What the host has denied it at the terminal, if it came with a code.
    pub withheld: Vec<Grant>,
    pub is_stalled: bool,
}

#[derive(Clone, Debug)]
pub struct Pairing {
    pub device_id: String,
    pub grants: Vec<Grant>,
}

impl Guest {
    fn holds(&self, grant: Grant) -> bool {
        self.pairing.as_ref().is_none_or(|pairing| pairing.grants.contains(&grant))
    }

    fn device_id(&self) -> Option<&str> {
        self.pairing.as_ref().map(|pairing| pairing.device_id.as_str())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Controller {
    Nobody,
    /// The host took control back, so nobody gets it unless it is given.
    Host,
    Viewer(Number),
}

#[derive(Debug)]
pub struct Roster {
    offered: Rights,
    guests: BTreeMap<Number, Guest>,
    controller: Controller,
    /// The devices that the host has removed.
    barred: BTreeSet<String>,
    /// What the host has denied each device, which outlasts its connections.
    withheld: BTreeMap<String, Vec<Grant>>,
}

impl Roster {
    pub fn new(offered: Rights) -> Self {
        let (guests, barred, withheld) = Default::default();
        Self { offered, guests, controller: Controller::Nobody, barred, withheld }
    }

    /// What `guest` would be given if it were let in now.
    pub fn offer(&self, guest: &Guest) -> Result<Rights> {
        if guest.device_id().is_some_and(|id| self.barred.contains(id)) {
            let message = "The host has removed this device, which stays out until sharing is \
                 started again.";
            return Err(Failure::new(FailureCode::NotAllowed, message));
        }
        if self.guests.len() >= MAX_VIEWERS {
            let message = format!("This desktop has {MAX_VIEWERS} viewers, and takes no more.");
            return Err(Failure::new(FailureCode::LimitExceeded, message));
        }
        let gets_control = match self.controller {
            Controller::Nobody => true,
            Controller::Host => false,
            // Nobody waits minutes for a viewer that is away, nor a device for its old self.
            Controller::Viewer(holder) => {
                let holder = &self.guests[&holder];
                holder.is_stalled
                    || (guest.pairing.is_some() && holder.device_id() == guest.device_id())
            }
        };
        Ok(self.rights(guest, gets_control))
    }

    /// It gets control only if the host `agreed` to that, however things have changed since.
    pub fn admit(&mut self, number: Number, guest: Guest, agreed: Rights) -> Result<()> {
        if self.offer(&guest)?.control && agreed.control {
            self.controller = Controller::Viewer(number);
        }
        self.guests.insert(number, guest);
        Ok(())
    }

    pub fn viewers(&self) -> impl Iterator<Item = (Number, &Guest, Rights)> {
        self.guests.iter().map(|(&number, guest)| {
            (number, guest, self.rights(guest, self.controller == Controller::Viewer(number)))
        })
    }

    /// Does nothing for one who has not been let in.
    pub fn update(&mut self, number: Number, change: impl FnOnce(&mut Guest)) {
        self.guests.get_mut(&number).map(change);
        self.pass_control_on();
    }

    pub fn remove(&mut self, number: Number) -> Option<Guest> {
        let guest = self.guests.remove(&number);
        self.pass_control_on();
        guest
    }

    /// Keeps a paired viewer's device out, and returns the numbers of all its connections.
    pub fn bar(&mut self, number: Number) -> Vec<Number> {
        let Some(id) = self.guests.get(&number).and_then(Guest::device_id) else {
            return vec![number];
        };
        self.barred.insert(id.into());
        let same_device = self.guests.iter().filter(|(_, guest)| guest.device_id() == Some(id));
        same_device.map(|(&number, _)| number).collect()
    }

    pub fn take_control(&mut self) {
        self.controller = Controller::Host;
    }

    pub fn give_control(&mut self, number: Number) -> Result<()> {
        self.grantable(number, Grant::Control)?;
        self.controller = Controller::Viewer(number);
        Ok(())
    }

    pub fn allow(&mut self, number: Number, grant: Grant) -> Result<()> {
        self.grantable(number, grant)?;
        self.withhold(number, grant, false)
    }

    pub fn deny(&mut self, number: Number, grant: Grant) -> Result<()> {
        self.withhold(number, grant, true)
    }

    fn withhold(&mut self, number: Number, grant: Grant, is_withheld: bool) -> Result<()> {
        let guest = self.guests.get_mut(&number).ok_or_else(|| no_such_viewer(number))?;
        let withheld = match &guest.pairing {
            Some(pairing) => self.withheld.entry(pairing.device_id.clone()).or_default(),
            None => &mut guest.withheld,
        };
        withheld.retain(|held| *held != grant);
        withheld.extend(is_withheld.then_some(grant));
        self.pass_control_on();
        Ok(())
    }

    fn guest(&self, number: Number) -> Result<&Guest> {
        self.guests.get(&number).ok_or_else(|| no_such_viewer(number))
    }

    fn grantable(&self, number: Number, grant: Grant) -> Result<()> {
        let guest = self.guest(number)?;
        let message = match guest.device_id() {
            _ if !self.is_offered(grant) => {
                format!("Sharing was started with a flag that rules out {grant}.")
            }
            Some(id) if !guest.holds(grant) => format!(
                "\"{}\" does not hold that grant. Run: skybridge devices allow {id} {grant}",
                guest.name
            ),
            _ => return Ok(()),
        };
        Err(Failure::new(FailureCode::NotAllowed, message))
    }

    fn is_offered(&self, grant: Grant) -> bool {
        match grant {
            Grant::View => true,
            Grant::Control => self.offered.control,
            Grant::Clipboard => self.offered.clipboard,
            Grant::Files => self.offered.files,
        }
    }

    fn may(&self, guest: &Guest, grant: Grant) -> bool {
        let withheld = guest.device_id().and_then(|id| self.withheld.get(id));
        let is_withheld = withheld.unwrap_or(&guest.withheld).contains(&grant);
        self.is_offered(grant) && guest.holds(grant) && !is_withheld
    }

    fn rights(&self, guest: &Guest, is_controller: bool) -> Rights {
        Rights {
            control: is_controller && self.may(guest, Grant::Control),
            clipboard: self.may(guest, Grant::Clipboard),
            files: self.may(guest, Grant::Files),
        }
    }

    /// Control that has come free goes to the paired device that has waited longest, of those that
    /// answer. One who came with a code gets it only from the host.
    fn pass_control_on(&mut self) {
        let may_control = |guest: &Guest| self.may(guest, Grant::Control);
        let is_held = match self.controller {
            Controller::Nobody => false,
            Controller::Host => true,
            Controller::Viewer(holder) => self.guests.get(&holder).is_some_and(may_control),
        };
        if !is_held {
            let heirs =
                self.guests.iter().filter(|(_, it)| it.pairing.is_some() && may_control(it));
            let heir = heirs.min_by_key(|(_, it)| it.is_stalled);
            self.controller =
                heir.map_or(Controller::Nobody, |(&heir, _)| Controller::Viewer(heir));
        }
    }
}

pub fn no_such_viewer(number: Number) -> Failure {
    Failure::new(FailureCode::Usage, format!("There is no viewer {number}. \"list\" shows them."))
}

#[cfg(test)]
mod tests;
