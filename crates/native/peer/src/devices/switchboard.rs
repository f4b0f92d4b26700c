//! Waits for the calls of every paired device, following the list as it changes.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use skybridge_base::{Failure, Result};
use skybridge_endpoint::{
    Input, MAX_CALLS_AT_ONCE, Meeting, Output, PairedDevice, PairingOutput, Purpose,
};
use skybridge_handshake::TrustRecord;
use tokio::sync::{mpsc, oneshot};

use super::{ListenerRelay, own_device};
use crate::cli::{Connection, Context};
use crate::home::{Home, Watch};

pub enum News {
    /// Every one of these devices can now call. It is told again after a change or an outage.
    Listening(Vec<PairedDevice>),
    /// Some device cannot call just now. Listening goes on.
    Trouble(Failure),
    Call(Call),
}

/// For [`Connection::answer`]. Keep it for as long as the call lasts, since it is counted.
pub struct Call {
    pub device: PairedDevice,
    pub ticket: String,
    pub relay: Rc<ListenerRelay>,
    _line: Rc<()>,
}

pub struct Switchboard {
    pub relay: Rc<ListenerRelay>,
    context: Context,
    purpose: Purpose,
    home: Home,
    watch: Watch,
    /// By [`key_of`].
    posts: BTreeMap<String, Post>,
    reports: (mpsc::UnboundedSender<Report>, mpsc::UnboundedReceiver<Report>),
    news: VecDeque<News>,
    last_told: Option<Told>,
    known_problems: Vec<Failure>,
}

/// A post's key, and what its endpoint says.
type Report = (String, Result<PairingOutput>);

struct Post {
    device: PairedDevice,
    is_listening: bool,
    lines: Rc<()>,
    /// Dropping it makes the post's task leave the relay.
    _stay: oneshot::Sender<()>,
}

#[derive(PartialEq)]
enum Told {
    Listening(Vec<String>),
    Unreachable,
}

impl Switchboard {
    /// `purpose` is what this side does in a call.
    pub async fn new(context: &Context, purpose: Purpose) -> Result<Self> {
        let home = Home::new(&context.options)?;
        home.identity()?;
        home.pairings()?.whole()?;
        // Flags that no connection could work with are reported now, even if nothing is paired yet.
        Connection::new(context, &[purpose])?;
        Ok(Self {
            relay: ListenerRelay::new(context).await?.into(),
            context: context.clone(),
            purpose,
            watch: home.watch(),
            home,
            posts: BTreeMap::new(),
            reports: mpsc::unbounded_channel(),
            news: VecDeque::new(),
            last_told: None,
            known_problems: Vec::new(),
        })
    }

    /// Cancel-safe.
    pub async fn next(&mut self) -> Result<News> {
        loop {
            if let Some(news) = self.news.pop_front() {
                return Ok(news);
            }
            tokio::select! {
                pairings = self.watch.next() => match pairings {
                    Ok(pairings) => self.follow(pairings.directory.0, pairings.problems)?,
                    Err(problem) => self.follow(Vec::new(), vec![problem])?,
                },
                Some((key, output)) = self.reports.1.recv() => self.hear(&key, output?),
            }
        }
    }

    fn follow(&mut self, records: Vec<TrustRecord>, problems: Vec<Failure>) -> Result<()> {
        let fresh = problems.iter().filter(|problem| !self.known_problems.contains(problem));
        self.news.extend(fresh.cloned().map(News::Trouble));
        self.known_problems = problems;

        let mut earlier = std::mem::take(&mut self.posts);
        for record in records {
            let device = PairedDevice::from(&record);
            let post = match earlier.remove(&key_of(&device)) {
                Some(post) => Post { device, ..post },
                None => {
                    let _stay = self.start_post(record)?;
                    Post { device, is_listening: false, lines: Rc::default(), _stay }
                }
            };
            self.posts.insert(key_of(&post.device), post);
        }
        self.tell_if_listening();
        Ok(())
    }

    fn start_post(&self, record: TrustRecord) -> Result<oneshot::Sender<()>> {
        let mut connection = Connection::new(&self.context, &[self.purpose])?;
        connection.act_as(&own_device(&self.home)?);
        let (key, reports) = (key_of(&PairedDevice::from(&record)), self.reports.0.clone());
        let relay = self.relay.address.with_access();
        connection
            .handle(Input::Meet { meeting: Meeting::Listen { relay, record: record.into() } });

        let (stay, mut leave) = oneshot::channel();
        tokio::task::spawn_local(async move {
            let report = |output| drop(reports.send((key.clone(), output)));
            loop {
                tokio::select! {
                    _ = &mut leave => break,
                    output = connection.next() => match output {
                        Ok(Some(Output::Pairing { output })) => report(Ok(output)),
                        Ok(Some(_)) => {}
                        Ok(None) => break,
                        Err(failure) => break report(Err(failure)),
                    },
                }
            }
            connection.finish(Ok(())).await
        });
        Ok(stay)
    }

    fn hear(&mut self, key: &str, output: PairingOutput) {
        let Some(post) = self.posts.get_mut(key) else { return };
        match output {
            PairingOutput::Call { ticket }
                if Rc::strong_count(&post.lines) <= MAX_CALLS_AT_ONCE =>
            {
                let (device, relay) = (post.device.clone(), self.relay.clone());
                let call = Call { device, ticket, relay, _line: post.lines.clone() };
                self.news.push_back(News::Call(call));
            }
            PairingOutput::Listening => {
                post.is_listening = true;
                self.tell_if_listening();
            }
            PairingOutput::Unreachable { failure } => {
                post.is_listening = false;
                self.tell(Told::Unreachable, News::Trouble(failure));
            }
            _ => {}
        }
    }

    fn tell_if_listening(&mut self) {
        if self.posts.values().all(|post| post.is_listening) {
            let mut devices: Vec<_> = self.posts.values().map(|post| post.device.clone()).collect();
            devices.sort_by_key(|device| device.paired_at);
            self.tell(
                Told::Listening(self.posts.keys().cloned().collect()),
                News::Listening(devices),
            );
        }
    }

    fn tell(&mut self, told: Told, news: News) {
        if self.last_told.as_ref() != Some(&told) {
            self.last_told = Some(told);
            if let News::Listening(devices) = &news {
                self.name_other_relays(devices);
            }
            self.news.push_back(news);
        }
    }

    fn name_other_relays(&self, devices: &[PairedDevice]) {
        let Context { options, reporter } = &self.context;
        if !options.relay_is_stored || options.via.is_some() {
            return;
        }
        for PairedDevice { name, relay, .. } in devices {
            if let Some(url) = relay.as_ref().filter(|url| *url != self.relay.address.base()) {
                reporter
                    .status(&format!("\"{name}\" is awaited at {url} too, where it was paired."));
            }
        }
    }
}

/// Differs once the device has other pairings, and so other bells.
fn key_of(device: &PairedDevice) -> String {
    format!("{}{}", device.fingerprint, device.next_fingerprint.as_deref().unwrap_or_default())
}
