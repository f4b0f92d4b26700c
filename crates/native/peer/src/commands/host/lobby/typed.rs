//! Carries out what the host types.

use skybridge_base::Result;

use super::super::console::{Command, HELP};
use super::super::notices;
use super::super::roster::{MAX_VIEWERS, Number, no_such_viewer};
use super::super::visit::Order;
use super::{Ending, Lobby, usage};

impl Lobby {
    pub(super) fn read(&mut self, line: Option<String>) -> Ending {
        let Some(line) = line else {
            self.door.end_input();
            return None;
        };
        let done = match Command::parse(&line) {
            Ok(Some(command)) => self.obey(command),
            // Anything but a yes is a no.
            _ if self.door.is_asking() => self.obey(Command::Answer(false)),
            nothing => nothing.map(|_| None),
        };
        done.inspect_err(|failure| self.reporter.warn(&failure.message)).ok()?
    }

    fn obey(&mut self, command: Command) -> Result<Ending> {
        match command {
            Command::Answer(agrees) => {
                if !self.door.answer(agrees) {
                    return Err(usage("No question was open, so that answer does not count."));
                }
            }
            Command::List => notices::list(&self.site, &self.roster, &self.invited()),
            Command::Invite => self.invite()?,
            Command::Take => {
                self.roster.take_control();
                self.reporter.status("You have control, until you give it to a viewer.");
            }
            Command::Give(number) => self.roster.give_control(number)?,
            Command::Allow(number, grant) => self.roster.allow(number, grant)?,
            Command::Deny(number, grant) => self.roster.deny(number, grant)?,
            Command::Kick(number) => self.kick(number)?,
            Command::Help => self.reporter.result(HELP),
            Command::Quit => return Ok(self.stop()),
        }
        Ok(None)
    }

    fn invited(&self) -> Vec<Number> {
        let invited = self.lines.iter().filter(|(_, line)| !line.is_call && line.rights.is_none());
        invited.map(|(&number, _)| number).collect()
    }

    /// A code admits one guess, so it cannot be used again.
    fn invite(&mut self) -> Result<()> {
        if self.roster.viewers().count() + self.invited().len() >= MAX_VIEWERS {
            return Err(usage(format!("A desktop takes {MAX_VIEWERS} viewers. Kick one first.")));
        }
        self.open_line(None);
        Ok(())
    }

    fn kick(&mut self, number: Number) -> Result<()> {
        let is_in = self.roster.viewers().any(|(viewer, ..)| viewer == number);
        let line = self.lines.get(&number).filter(|line| !line.is_call || is_in);
        if line.ok_or_else(|| no_such_viewer(number))?.is_call {
            self.reporter.status(
                "That device stays out while this command runs. To keep it out after that, \
                 run: skybridge devices deny NAME view",
            );
        } else if self.invited().contains(&number) {
            self.reporter.status("Its code is withdrawn.");
        }
        for number in self.roster.bar(number) {
            self.order(number, Order::Eject);
            self.see_out(number);
        }
        Ok(())
    }
}
