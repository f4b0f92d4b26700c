//! Opens a connection as the global flags ask, and reports what happens to it.

use std::pin::Pin;
use std::rc::Rc;

use futures_util::FutureExt;
use futures_util::future::{Fuse, OptionFuture};
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_crypto::Provider;
use skybridge_crypto::provider::RustCrypto;
use skybridge_endpoint::{
    ConnectionEvent, EndpointConfig, Input, Invitation, Meeting, NearbySearch, OwnDevice, Purpose,
    RelayAddress, StoredRecord, Whereabouts, check_nearby,
};
use skybridge_handshake::{TrustRecord, select_provider};

use super::connection_events::{self, CodeHints};
use super::embedded_relay::{Announced, EmbeddedRelay};
use super::{Context, GlobalOptions, Reporter, interrupt};
use crate::devices::{Call, Follower, Tether, own_device};
use crate::driver::{DIRECT_PATHS, Driver, Output, Route, RouteOptions};
use crate::home::{AuditWriter, Home};
use crate::nearby;

/// Ctrl-C cancels it. Whatever the outcome, end with [`Connection::finish`].
pub struct Connection {
    driver: Driver,
    reporter: Reporter,
    configured_relay: Option<RelayAddress>,
    /// A link may name another.
    relay_is_stored: bool,
    page: Option<String>,
    via: Option<String>,
    embedded_relay: Option<EmbeddedRelay>,
    peer_command: Option<&'static str>,
    /// For a connection with a paired device.
    follower: Option<Follower>,
    interrupted: Fuse<Pin<Box<dyn Future<Output = Failure>>>>,
}

impl Connection {
    pub fn new(Context { options, reporter }: &Context, purposes: &[Purpose]) -> Result<Self> {
        let relay = options.relay.as_deref().map(RelayAddress::parse).transpose()?;
        let route = RouteOptions {
            relay: relay.clone(),
            ca: options.ca.as_ref().map(Into::into),
            home: Home::new(options).ok(),
        };
        // A bad proxy variable or CA file is a mistake of use, not a relay that is out of reach.
        if let Some(relay) = &relay {
            Route::to(relay.base(), &route)?;
        }
        // A host name would give away what a circuit hides.
        let host_name = options.via.is_none().then(gethostname::gethostname).unwrap_or_default();
        let config = EndpointConfig {
            name: options.device_name.clone().unwrap_or_else(|| host_name.to_string_lossy().into()),
            purposes: purposes.into(),
            direct_paths: DIRECT_PATHS.into(),
            forced_path: options.path.forced(),
            via: options.via.clone(),
            policy: options.policy.unwrap_or_default(),
            suite: options.suite.clone(),
            padding: options.padding.unwrap_or_default(),
            keeps_audit_log: true,
            relay_is_stored: options.relay_is_stored,
            handshake_padding: options.handshake_padding.unwrap_or_default(),
            is_page: false,
        };
        interrupt::catch();
        Ok(Self {
            configured_relay: relay,
            relay_is_stored: options.relay_is_stored,
            page: options.page.clone().filter(|_| options.relay.is_some()),
            via: options.via.clone(),
            driver: Driver::new(
                config,
                provider(options)?,
                AuditWriter::new(options, reporter),
                route,
            )?,
            reporter: reporter.clone(),
            embedded_relay: None,
            peer_command: None,
            follower: None,
            interrupted: interrupt::interrupted().boxed_local().fuse(),
        })
    }

    /// Makes a code and shows it, on a relay of our own if none is set. `peer_command` is what
    /// the other side runs, such as `receive`.
    pub async fn offer_code(&mut self, peer_command: Option<&'static str>) -> Result<()> {
        self.peer_command = peer_command;
        let relay = match &self.configured_relay {
            Some(relay) => relay.with_access(),
            None => {
                check_nearby(self.via.as_deref())?;
                tokio::select! {
                    started = EmbeddedRelay::start(Announced::Code, &self.reporter) => {
                        self.embedded_relay.insert(started?).url()
                    }
                    failure = &mut self.interrupted => return Err(failure),
                }
            }
        };
        self.handle(Input::Meet { meeting: Meeting::NewCode { relay, page: self.page.clone() } });
        Ok(())
    }

    /// Joins by a typed code or a pasted link.
    pub async fn join(&mut self, code: &str) -> Result<()> {
        let invitation = Invitation::parse(code)?;
        let (configured, named) = (self.configured_relay.clone(), invitation.relay);
        let named = named.map(|named| configured.iter().fold(named, RelayAddress::or_access_of));
        // With --relay or its variable, no other is contacted, whatever a link says.
        let known = if self.relay_is_stored { named.or(configured) } else { configured.or(named) };
        let relay =
            self.find_relay(known, NearbySearch::for_code(invitation.code.number())).await?;
        self.handle(Input::Meet { meeting: Meeting::Code { relay, code: code.into() } });
        Ok(())
    }

    /// Rings a paired device, by its name or ID, to send to it.
    pub async fn call(&mut self, name: &str, options: &GlobalOptions) -> Result<()> {
        let pairings = Home::new(options)?.pairings()?;
        let record = pairings.find(name)?;
        let relay = match &self.configured_relay {
            Some(relay) => relay.with_access(),
            None => self.find_device(record).await?,
        };
        self.meet_device(name, options, |record| Meeting::Call { relay, record }).map(drop)
    }

    async fn find_device(&mut self, record: &TrustRecord) -> Result<String> {
        let Whereabouts { searches, relay } =
            Whereabouts::of(record, !self.relay_is_stored, self.driver.now());
        let mut missed = None;
        for search in searches {
            match self.find_relay(None, search).await {
                Err(failure) if failure.code != FailureCode::Cancelled => missed = Some(failure),
                found => return found,
            }
        }
        relay.ok_or_else(|| missed.unwrap_or_else(|| crate::unexpected("nowhere to call")))
    }

    async fn find_relay(
        &mut self,
        known: Option<RelayAddress>,
        search: NearbySearch,
    ) -> Result<String> {
        match known {
            Some(relay) => Ok(relay.with_access()),
            None => {
                check_nearby(self.via.as_deref())?;
                tokio::select! {
                    found = nearby::find_relay(search) => found,
                    failure = &mut self.interrupted => Err(failure),
                }
            }
        }
    }

    /// Takes a paired device's call, for which that device needs a grant.
    pub fn answer(&mut self, call: &Call, options: &GlobalOptions) -> Result<Tether> {
        let (relay, ticket) = (call.relay.address.with_access(), call.ticket.clone());
        let meeting = |record| Meeting::Answer { relay, record, ticket, attended: false };
        self.meet_device(&call.device.id, options, meeting)
    }

    fn meet_device(
        &mut self,
        name: &str,
        options: &GlobalOptions,
        meeting: impl FnOnce(StoredRecord) -> Meeting,
    ) -> Result<Tether> {
        let home = Home::new(options)?;
        let record = home.pairings()?.find(name)?.clone();
        self.act_as(&own_device(&home)?);
        let tether = self.follower.insert(Follower::new(&home, record.id())).tether();
        self.handle(Input::Meet { meeting: meeting(record.into()) });
        Ok(tether)
    }

    pub fn act_as(&mut self, own: &OwnDevice) {
        self.driver.act_as(own);
    }

    pub fn handle(&mut self, input: Input) {
        self.driver.handle(input);
    }

    /// As [`Driver::next`]. An event has been printed by the time it is returned.
    pub async fn next(&mut self) -> Result<Option<Output>> {
        let mut output = loop {
            tokio::select! {
                biased;
                failure = &mut self.interrupted => self.driver.handle(Input::Abort { failure }),
                Some(input) = OptionFuture::from(self.follower.as_mut().map(Follower::input)) => {
                    self.driver.handle(input);
                }
                output = self.driver.next() => break output?,
            }
        };
        if let Some((follower, output)) = self.follower.as_mut().zip(output.as_ref()) {
            follower.observe(output);
        }
        if let Some(Output::Event { event }) = &output {
            let hints =
                CodeHints { peer_command: self.peer_command, relay: self.embedded_relay.as_ref() };
            connection_events::report(event, &self.reporter, hints);
        }
        // The link to pass on is the one that opens on another machine.
        if let Some(Output::Event { event: ConnectionEvent::Code { link, .. } }) = &mut output
            && let Some(outer) = self.embedded_relay.as_ref().and_then(|it| it.network_link(link))
        {
            *link = outer;
        }
        Ok(output)
    }

    /// Tells the peer of a failure, sends what is queued and passes `outcome` on.
    pub async fn finish<T>(self, outcome: Result<T>) -> Result<T> {
        let failure = outcome.as_ref().err().cloned();
        self.driver.close(failure.unwrap_or_else(interrupt::cancelled)).await;
        OptionFuture::from(self.follower.map(Follower::settle)).await;
        if let Some(relay) = self.embedded_relay {
            relay.close().await;
        }
        outcome
    }
}

/// The list is fastest first.
fn provider(options: &GlobalOptions) -> Result<Rc<dyn Provider>> {
    let available: [Rc<dyn Provider>; 2] = [skybridge_oqs::provider(), Rc::new(RustCrypto)];
    select_provider(&available, options.provider.as_deref(), options.policy.unwrap_or_default())
}
