//! One viewer, from its code or call to its leaving.

use std::rc::Rc;

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_desktop::{HostConfig, HostInput, HostOutput};
use skybridge_endpoint::{ConnectionEvent, Input, PairingOutput, Purpose, ServiceConfig};
use skybridge_handshake::Grant;
use tokio::sync::mpsc;

use super::exchange::Exchange;
use super::roster::{Guest, Pairing, Rights};
use super::site::Site;
use crate::cli::{Connection, Context, interrupt};
use crate::devices::Call;
use crate::driver::Output;
use skybridge_screen::Desktop;

/// From the lobby.
pub enum Order {
    /// Given again whenever the rights change.
    Admit(Rights),
    Refuse,
    Eject,
    End(Failure),
}

/// To the lobby.
pub enum Report {
    /// It has proved itself, and waits to be let in.
    Arrived(Guest),
    Grants(Vec<Grant>),
    Stalled(bool),
    Listening(bool),
    /// It has let go of the desktop. Saying goodbye can take a while longer.
    Leaving,
    Ended(Result<()>),
}

pub fn stopped() -> Failure {
    Failure::new(FailureCode::Cancelled, "The host stopped sharing.")
}

/// Makes a code, unless there is a `call` to answer.
pub async fn run(
    site: Rc<Site>,
    call: Option<Call>,
    orders: mpsc::UnboundedReceiver<Order>,
    report: impl Fn(Report),
) {
    let mut context = site.context.clone();
    if let Some(call) = &call {
        context.reporter = context.reporter.about(&call.device.name);
    }
    let outcome = async {
        let mut connection = Connection::new(&context, &[Purpose::Host])?;
        let mut visit = Visit::new(&site, &context, call.as_ref(), &report);
        let outcome = visit.serve(&mut connection, orders).await;
        let was_ejected = visit.was_ejected;
        drop(visit);
        report(Report::Leaving);
        connection.finish(outcome).await.or_else(|it| if was_ejected { Ok(()) } else { Err(it) })
    };
    report(Report::Ended(outcome.await));
    site.display.trim_memory();
}

struct Visit<'a> {
    site: &'a Site,
    context: &'a Context,
    call: Option<&'a Call>,
    report: &'a dyn Fn(Report),
    guest: Guest,
    desktop: Box<dyn Desktop>,
    exchange: Exchange,
    has_tried_clipboard: bool,
    was_ejected: bool,
}

impl<'a> Visit<'a> {
    fn new(
        site: &'a Site,
        context: &'a Context,
        call: Option<&'a Call>,
        report: &'a dyn Fn(Report),
    ) -> Self {
        let guest = call.map_or_else(Guest::default, |Call { device, .. }| Guest {
            name: device.name.clone(),
            pairing: Some(Pairing { device_id: device.id.clone(), grants: device.grants.clone() }),
            ..Guest::default()
        });
        Self {
            site,
            context,
            call,
            report,
            guest,
            desktop: site.display.desktop(),
            exchange: Exchange::new(&site.args.exchange, &context.reporter),
            has_tried_clipboard: false,
            was_ejected: false,
        }
    }

    async fn serve(
        &mut self,
        connection: &mut Connection,
        mut orders: mpsc::UnboundedReceiver<Order>,
    ) -> Result<()> {
        let config =
            HostConfig { view_only: self.site.args.view_only, sound: !self.site.args.no_sound };
        connection.handle(Input::Start { service: ServiceConfig::Host { config } });
        match self.call {
            Some(call) => drop(connection.answer(call, &self.context.options)?),
            None => connection.offer_code(None).await?,
        }
        let mut interrupted = std::pin::pin!(interrupt::interrupted());
        loop {
            let input = tokio::select! {
                biased;
                _ = &mut interrupted => return Err(stopped()),
                Some(order) = orders.recv(), if !self.was_ejected => Some(self.follow(order)?),
                output = connection.next() => match output? {
                    Some(output) => self.obey(output)?,
                    None => return Ok(()),
                },
                input = std::future::poll_fn(|it| self.desktop.poll_input(it)) => {
                    connection.handle(input);
                    None
                }
                input = self.exchange.next() => {
                    connection.handle(input);
                    None
                }
            };
            if let Some(input) = input {
                connection.handle(Input::Host { input });
            }
        }
    }

    fn follow(&mut self, order: Order) -> Result<HostInput> {
        match order {
            Order::Admit(rights) => self.admit(rights),
            Order::Refuse => Ok(HostInput::Refuse),
            Order::Eject => {
                self.was_ejected = true;
                self.desktop.handle(HostOutput::Halt)?;
                Ok(HostInput::Eject)
            }
            Order::End(failure) => Err(failure),
        }
    }

    fn admit(&mut self, Rights { control, clipboard, files }: Rights) -> Result<HostInput> {
        self.desktop.admit(control)?;
        if clipboard
            && !self.site.args.view_only
            && !std::mem::replace(&mut self.has_tried_clipboard, true)
            && let Err(failure) = self.desktop.open_clipboard()
        {
            self.context.reporter.warn(&failure.message);
        }
        Ok(HostInput::Admit { control, clipboard, files })
    }

    fn obey(&mut self, output: Output) -> Result<Option<HostInput>> {
        self.exchange.observe(&output);
        match output {
            Output::Exchange { output } => self.exchange.obey(output, &mut *self.desktop),
            Output::Host { output } => self.work_desktop(output)?,
            Output::Event { event } => self.note(event),
            Output::Pairing { output: PairingOutput::Grants { grants } } => {
                self.guest.pairing.iter_mut().for_each(|it| it.grants.clone_from(&grants));
                (self.report)(Report::Grants(grants));
            }
            _ => {}
        }
        Ok(None)
    }

    fn work_desktop(&mut self, output: HostOutput) -> Result<()> {
        match output {
            HostOutput::ConsentNeeded => (self.report)(Report::Arrived(self.guest.clone())),
            HostOutput::WantSound { on } => (self.report)(Report::Listening(on)),
            _ => {}
        }
        self.desktop.handle(output)
    }

    fn note(&mut self, event: ConnectionEvent) {
        match event {
            ConnectionEvent::Connected { info } => {
                self.guest.fingerprint = info.fingerprint;
                // A paired device goes by the name that it has here.
                if self.call.is_none() {
                    self.guest.name = info.peer_name;
                }
            }
            ConnectionEvent::Stalled { .. } => (self.report)(Report::Stalled(true)),
            ConnectionEvent::Resumed => (self.report)(Report::Stalled(false)),
            _ => {}
        }
    }
}
