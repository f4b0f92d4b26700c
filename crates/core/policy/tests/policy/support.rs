use std::rc::Rc;

use skybridge_base::{Failure, FailureCode, Result, Time};
use skybridge_crypto::provider::{Pending, RustCrypto, at_once};
use skybridge_crypto::{
    Algorithm, Encapsulation, Kem, KemKey, Provider, Scheme, Secret, SigningKey,
};
use skybridge_policy::{
    Attempt, Event, EventKind, Gate, Identity, KeyKind, Keyring, Mode, Policy, PublicKeys, Side,
    Suite, TrustRecord,
};

pub const NOW: Time = Time(1_000_000);
pub const DERIVED: [KeyKind; 4] =
    [KeyKind::MlDsa65, KeyKind::Ed25519, KeyKind::XWing, KeyKind::MlKem768];

pub fn keys_of(seed: u8, kinds: &[KeyKind]) -> PublicKeys {
    let keyring = Keyring::new(&Identity::new("peer", [seed; 32].into()));
    at_once(keyring.public_keys(&RustCrypto, kinds)).unwrap()
}

/// A paired peer that lists every suite, of which only `kinds` are pinned.
pub fn record_with(kinds: &[KeyKind]) -> TrustRecord {
    let mut record = TrustRecord::new("peer", keys_of(1, kinds), [2; 32].into(), Side::Joiner, NOW);
    record.suites = Suite::all().map(Suite::id).collect();
    record.is_paired = true;
    record
}

pub fn record() -> TrustRecord {
    record_with(&[&DERIVED[..], &[KeyKind::NoiseX25519, KeyKind::NoiseMlKem768]].concat())
}

pub fn policy(mode: Mode, suite: Option<Suite>) -> Policy {
    Policy { mode, suite, ..Policy::default() }
}

/// A gate and the events that it has reported.
pub struct Bench {
    pub gate: Gate,
    pub events: Vec<Event>,
    pub now: Time,
}

impl Bench {
    pub fn new(policy: Policy, record: TrustRecord) -> Self {
        Self::on(RustCrypto, policy, record)
    }

    pub fn on(provider: impl Provider + 'static, policy: Policy, record: TrustRecord) -> Self {
        Self { gate: Gate::new(policy, Rc::new(provider), record), events: Vec::new(), now: NOW }
    }

    pub fn ask<T>(&mut self, ask: impl FnOnce(&mut Gate, Time, &mut dyn FnMut(Event)) -> T) -> T {
        ask(&mut self.gate, self.now, &mut |event| self.events.push(event))
    }

    pub fn first(&mut self) -> Result<Attempt> {
        self.ask(Gate::first_attempt)
    }

    pub fn second(&mut self, code: FailureCode) -> Result<Attempt> {
        self.ask(|gate, now, report| gate.second_attempt(Failure::new(code, "Why."), now, report))
    }

    pub fn admit(&mut self, suite: Suite) -> Result<Attempt> {
        self.ask(|gate, now, report| gate.admit(suite.id(), now, report))
    }

    pub fn admit_fetch(&mut self, suite: Suite) -> Result<Attempt> {
        self.ask(|gate, now, report| gate.admit_fetch(suite.id(), now, report))
    }

    pub fn kinds(&self) -> Vec<EventKind> {
        self.events.iter().map(|event| event.kind).collect()
    }
}

pub fn verdict(result: Result<Attempt>) -> Result<Suite, FailureCode> {
    result.map(|attempt| attempt.suite()).map_err(|failure| failure.code)
}

/// Claims every algorithm but one. That is all that a gate may ask of it.
#[derive(Debug)]
pub struct Lacking(pub Algorithm);

impl Provider for Lacking {
    fn name(&self) -> &'static str {
        "lacking"
    }

    fn supports(&self, algorithm: Algorithm) -> bool {
        algorithm != self.0
    }

    fn kem_key(&self, _: Kem, _: &[u8]) -> Pending<'_, Rc<dyn KemKey>> {
        unreachable!()
    }

    fn encapsulate(&self, _: Kem, _: &[u8], _: &[u8]) -> Pending<'_, Encapsulation> {
        unreachable!()
    }

    fn signing_key(&self, _: Scheme, _: &Secret<32>) -> Pending<'_, Rc<dyn SigningKey>> {
        unreachable!()
    }

    fn verify(&self, _: Scheme, _: &[u8], _: &[u8], _: &[u8]) -> Pending<'_, bool> {
        unreachable!()
    }
}
