//! From a trust record to a session: the one path that codes and pairings share.

use skybridge_base::{Failure, Result, Time};
use skybridge_crypto::kdf::{self, Hash};
use skybridge_crypto::{Label, Secret};
use skybridge_policy::{Attempt, Event, Family, Gate, Suite};

use crate::family::{self, Opened};
use crate::negotiation::{Context, Kind};
use crate::outcome::Outcome;
use crate::{Established, Peer, fetch, preamble};

pub struct Call<'a> {
    context: &'a mut Context,
    gate: Gate,
    /// A record that first contact has just made is stored only if a session follows.
    is_stored: bool,
}

/// An attempt with its first message, not yet sent.
pub struct Opening {
    attempt: Attempt,
    message: Vec<u8>,
    state: Opened,
}

impl Opening {
    pub fn suite(&self) -> Suite {
        self.attempt.suite()
    }
}

/// A finished handshake, bound to its preamble and to the pairing.
struct Completed {
    attempt: Attempt,
    root: Secret<32>,
    binding: Hash,
    outcome: Outcome,
}

impl Completed {
    fn new(attempt: Attempt, opening_mac: &Hash, outcome: Outcome) -> Self {
        let binding =
            kdf::hash(&[Label::SessionBinding.as_bytes(), opening_mac, &outcome.transcript]);
        let inputs = [&outcome.secret.expose()[..], attempt.secret().expose(), &binding];
        Self {
            root: kdf::extract(Label::SessionRoot.as_bytes(), &inputs),
            binding,
            attempt,
            outcome,
        }
    }
}

impl<'a> Call<'a> {
    pub fn first(context: &'a mut Context, gate: Gate) -> Self {
        context.mailbox.describe(gate.subject());
        Self { context, gate, is_stored: false }
    }

    pub fn resume(context: &'a mut Context, gate: Gate) -> Self {
        Self { is_stored: true, ..Self::first(context, gate) }
    }

    pub fn context(&mut self) -> &mut Context {
        self.context
    }

    /// Runs the initiator.
    pub async fn place(&mut self) -> Result<Established> {
        let opening = self.prepare().await?;
        self.proceed(opening).await
    }

    /// Makes the two attempts. Nothing has been sent yet and nothing is read here, so neither the
    /// peer nor the network can bring about the second (G6).
    pub async fn prepare(&mut self) -> Result<Opening> {
        let cause = match self.first_opening().await {
            Ok(opening) => return Ok(opening),
            Err(cause) => cause,
        };
        let attempt = self.consult(|gate, now, report| gate.second_attempt(cause, now, report))?;
        self.context.mailbox.downgrade_recorded().await?;
        self.save_progress();
        self.open(attempt).await
    }

    pub async fn proceed(&mut self, opening: Opening) -> Result<Established> {
        let mut completed = self.initiate(opening).await?;
        if let Some(suite) = completed.attempt.fetches_keys_for() {
            let Completed { attempt, root, binding, .. } = &completed;
            let keys = fetch::receive(self.context, attempt, root, binding).await?;
            self.consult(|gate, now, report| gate.keys_fetched(suite, &keys, now, report));
            self.save_progress();
            let opening = self.first_opening().await?;
            completed = self.initiate(opening).await?;
        }
        Ok(self.establish(completed))
    }

    /// Runs the responder.
    pub async fn answer(&mut self) -> Result<Established> {
        let mut completed = self.respond().await?;
        if let Some(suite) = completed.attempt.fetches_keys_for() {
            fetch::send(self.context, suite, &completed.root, &completed.binding).await?;
            let none = Default::default();
            self.consult(|gate, now, report| gate.keys_fetched(suite, &none, now, report));
            completed = self.respond().await?;
        }
        Ok(self.establish(completed))
    }

    async fn first_opening(&mut self) -> Result<Opening> {
        let attempt = self.consult(Gate::first_attempt)?;
        self.context.mailbox.downgrade_recorded().await?;
        self.open(attempt).await
    }

    async fn open(&mut self, attempt: Attempt) -> Result<Opening> {
        let (message, state) = family::open(self.context, &attempt).await?;
        Ok(Opening { attempt, message, state })
    }

    async fn initiate(&mut self, opening: Opening) -> Result<Completed> {
        let Opening { attempt, message, state } = opening;
        let (mac, body) = preamble::seal(&attempt, &message);
        self.conceal_causes_for(attempt.suite().id());
        self.context.mailbox.send(Kind::Opening, &body);
        let outcome = state.finish(self.context, &attempt).await?;
        Ok(Completed::new(attempt, &mac, outcome))
    }

    async fn respond(&mut self) -> Result<Completed> {
        let body = self.context.mailbox.receive(Kind::Opening).await?;
        let opened = preamble::open(&self.gate.caller_secret(), &body)?;
        let opened = opened.ok_or_else(|| self.gate.identity_changed())?;
        self.conceal_causes_for(opened.preamble.suite);
        self.context.replays.admit(&opened.mac, self.context.mailbox.now())?;

        let attempt = self.consult(|gate, now, report| match opened.preamble.fetches_keys_for {
            Some(wanted) => gate.admit_fetch(wanted, now, report),
            None => gate.admit(opened.preamble.suite, now, report),
        })?;
        // The gate chooses the suite that carries a fetch, and the caller must have meant that one.
        if attempt.suite().id() != opened.preamble.suite {
            return Err(Failure::violation("a request for a key over an unknown kind of channel"));
        }
        self.context.mailbox.downgrade_recorded().await?;
        let outcome = family::answer(self.context, &attempt, opened.message).await?;
        Ok(Completed::new(attempt, &opened.mac, outcome))
    }

    fn establish(&mut self, completed: Completed) -> Established {
        let Completed { attempt, root, binding, outcome } = completed;
        let suite = attempt.suite();
        if suite.family() == Family::Pq1024 {
            self.gate.signed_with(outcome.certified);
        }
        let assurance = self.consult(|gate, now, report| gate.established(suite, now, report));
        self.is_stored = self.gate.record().is_paired;
        self.save_progress();

        let record = self.gate.record();
        let peer = Peer {
            name: record.name().into(),
            id: record.id(),
            fingerprint: record.fingerprint(),
            paired: record.is_paired,
            grants: record.grants.to_vec(),
            proved_possession: outcome.proved_possession,
        };
        Established {
            role: attempt.role(),
            root,
            binding,
            peer,
            peer_keys: record.keys().clone(),
            subject: self.gate.subject(),
            suite,
            provider: self.context.provider.name(),
            post_quantum: suite.is_post_quantum(),
            forward_secret: suite.is_forward_secret(),
            assurance,
            handshake_bytes: outcome.bytes,
        }
    }

    /// `pq1024` shows the peer one alert for every failure.
    fn conceal_causes_for(&self, suite_id: u16) {
        if Suite::from_id(suite_id).is_some_and(|suite| suite.family() == Family::Pq1024) {
            self.context.mailbox.conceal_causes();
        }
    }

    /// Asks the gate, passing on its events and what it then knows of the connection.
    fn consult<T>(&mut self, ask: impl FnOnce(&mut Gate, Time, &mut dyn FnMut(Event)) -> T) -> T {
        let mailbox = &self.context.mailbox;
        let answer = ask(&mut self.gate, mailbox.now(), &mut |event| mailbox.report(event));
        mailbox.describe(self.gate.subject());
        answer
    }

    fn save_progress(&self) {
        if self.is_stored {
            self.context.mailbox.save(self.gate.record());
        }
    }
}
