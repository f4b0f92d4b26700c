//! All the viewers of a desktop. Each has a task of its own, so a slow one holds up nobody.

mod door;
mod typed;

use std::collections::BTreeMap;
use std::rc::Rc;

use futures_util::future::OptionFuture;
use skybridge_base::{Failure, FailureCode, Result};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use self::door::Door;
use super::notices::{self, Standing};
use super::roster::{Guest, Number, Rights, Roster};
use super::site::Site;
use super::visit::{self, Order, Report};
use crate::cli::{Reporter, interrupt};
use crate::devices::{Call, News, Switchboard};

pub struct Lobby {
    site: Rc<Site>,
    reporter: Reporter,
    /// Present while paired devices may call.
    switchboard: Option<Switchboard>,
    has_listened: bool,
    door: Door,
    roster: Roster,
    lines: BTreeMap<Number, Line>,
    last_number: Number,
    reports: (UnboundedSender<Numbered>, UnboundedReceiver<Numbered>),
    has_shared: bool,
}

/// The way to one visit, from its code or call to its end.
struct Line {
    orders: UnboundedSender<Order>,
    is_call: bool,
    /// What its viewer was last told that it may do.
    rights: Option<Rights>,
}

type Numbered = (Number, Report);

/// `Some` ends the command.
type Ending = Option<Result<()>>;

impl Lobby {
    pub fn new(site: Rc<Site>, switchboard: Option<Switchboard>) -> Self {
        Self {
            reporter: site.context.reporter.clone(),
            switchboard,
            has_listened: false,
            door: Door::new(!site.args.yes && !site.args.unattended),
            roster: Roster::new(site.rights()),
            lines: BTreeMap::new(),
            last_number: 0,
            reports: unbounded_channel(),
            has_shared: false,
            site,
        }
    }

    pub async fn run(mut self) -> Result<()> {
        if self.switchboard.is_none() {
            self.open_line(None);
        }
        let outcome = loop {
            if let Some(outcome) = self.step().await {
                break outcome;
            }
            self.attend_door();
            self.spread_rights();
        };

        self.switchboard = None;
        let reason = outcome.clone().err().unwrap_or_else(visit::stopped);
        self.lines.keys().for_each(|&number| self.order(number, Order::End(reason.clone())));
        // Each visit holds a sender until its viewer has been told.
        let (sender, mut reports) = self.reports;
        drop(sender);
        while reports.recv().await.is_some() {}
        outcome
    }

    async fn step(&mut self) -> Ending {
        let news = OptionFuture::from(self.switchboard.as_mut().map(Switchboard::next));
        tokio::select! {
            biased;
            _ = interrupt::interrupted() => self.stop(),
            Some((number, report)) = self.reports.1.recv() => self.hear(number, report),
            line = super::console::next_line(), if self.door.takes_lines() => self.read(line),
            Some(news) = news => self.take_news(news),
        }
    }

    /// This is the usual way to end, unless nothing came of the command.
    fn stop(&self) -> Ending {
        let was_of_use = self.has_shared || self.site.args.unattended;
        Some(if was_of_use { Ok(()) } else { Err(visit::stopped()) })
    }

    fn take_news(&mut self, news: Result<News>) -> Ending {
        match news {
            Ok(News::Listening(devices)) => {
                self.has_listened = true;
                notices::listening(&devices, &self.switchboard.as_ref()?.relay, &self.reporter);
            }
            Ok(News::Call(call)) => self.open_line(Some(call)),
            Ok(News::Trouble(failure)) if self.has_listened => self.reporter.warn(&failure.message),
            Ok(News::Trouble(failure)) | Err(failure) => return Some(Err(failure)),
        }
        None
    }

    /// Answers a call, or makes a code.
    fn open_line(&mut self, call: Option<Call>) {
        self.last_number += 1;
        let (number, reports) = (self.last_number, self.reports.0.clone());
        let (orders, obeyed) = unbounded_channel();
        self.lines.insert(number, Line { orders, is_call: call.is_some(), rights: None });
        let report = move |report| drop(reports.send((number, report)));
        tokio::task::spawn_local(visit::run(self.site.clone(), call, obeyed, report));
    }

    fn hear(&mut self, number: Number, report: Report) -> Ending {
        match report {
            Report::Arrived(guest) if guest.pairing.is_some() || self.site.args.yes => {
                self.admit(number, guest, self.site.rights());
            }
            Report::Arrived(guest) => self.door.join_queue(number, guest),
            Report::Grants(grants) => self.roster.update(number, |guest| {
                guest.pairing.iter_mut().for_each(|pairing| pairing.grants.clone_from(&grants));
            }),
            Report::Stalled(is_stalled) => {
                self.roster.update(number, |guest| guest.is_stalled = is_stalled);
            }
            Report::Listening(on) => notices::sound(number, on, &self.reporter),
            Report::Leaving => self.see_out(number),
            Report::Ended(outcome) => return self.close_line(number, outcome),
        }
        None
    }

    fn admit(&mut self, number: Number, guest: Guest, agreed: Rights) {
        match self.roster.admit(number, guest, agreed) {
            Ok(()) => self.has_shared = true,
            Err(refusal) => self.order(number, Order::End(refusal)),
        }
    }

    fn see_out(&mut self, number: Number) {
        self.door.leave_queue(number);
        if let Some(guest) = self.roster.remove(number) {
            notices::left(number, &guest, &self.reporter);
        }
    }

    fn close_line(&mut self, number: Number, outcome: Result<()>) -> Ending {
        let was_in = self.lines.remove(&number).is_some_and(|line| line.rights.is_some());
        if self.lines.is_empty() && self.switchboard.is_none() {
            return Some(outcome);
        }
        let failure = outcome.err()?;
        // A service must end with its display, so that it can be started with the next.
        if was_in && self.site.display.check(true).is_err() {
            return Some(Err(failure));
        }
        let message = format!("Viewer {number}: {failure}");
        self.reporter.error(&Failure { message, ..failure });
        None
    }

    /// Tells each viewer whose rights have changed, first the one who loses control.
    fn spread_rights(&mut self) {
        let mut viewers: Vec<_> = self.roster.viewers().collect();
        viewers.sort_by_key(|(.., rights)| rights.control);
        for (number, guest, rights) in viewers {
            let Some(line) = self.lines.get_mut(&number) else { continue };
            let standing = Standing::new(&self.site, number, guest, rights);
            match line.rights.replace(rights) {
                Some(earlier) if earlier == rights => continue,
                Some(_) => standing.changed(&self.reporter),
                None => standing.admitted(&self.reporter),
            }
            self.order(number, Order::Admit(rights));
        }
    }

    fn order(&self, number: Number, order: Order) {
        // A visit that has ended has a report of that on its way.
        let _ = self.lines.get(&number).map(|line| line.orders.send(order));
    }
}

fn usage(message: impl Into<String>) -> Failure {
    Failure::new(FailureCode::Usage, message)
}
