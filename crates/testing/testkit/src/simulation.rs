use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Wake, Waker};
use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Time};
use skybridge_crypto::live_secrets;
use skybridge_handshake::{Negotiation, Role, Side, Step};

use crate::{Actor, Conditions, Link, Run, Trace};

/// A frame on its way, for a test to tamper with.
#[derive(Debug)]
pub struct Transit {
    pub from: Role,
    /// How many frames that side sent before.
    pub index: usize,
    pub frame: Vec<u8>,
    /// Later frames overtake it meanwhile.
    pub delay: Duration,
    /// Zero drops it.
    pub copies: usize,
}

/// One connection on a virtual clock, which jumps to whatever happens next.
pub struct Simulation<'a> {
    now: Time,
    links: [Link; 2],
    tamper: Box<dyn FnMut(&mut Transit) + 'a>,
    cancel: Option<(Role, Time)>,
    woken: Arc<Flag>,
}

#[derive(Default)]
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

struct End<'a> {
    role: Role,
    actor: &'a mut Actor,
    negotiation: Negotiation,
    trace: Trace,
}

impl Default for Simulation<'_> {
    fn default() -> Self {
        Self::over(Conditions::default(), 0)
    }
}

impl<'a> Simulation<'a> {
    pub fn over(conditions: Conditions, seed: u64) -> Self {
        Self {
            now: Time(0),
            links: [seed, !seed].map(|seed| Link::new(conditions, seed)),
            tamper: Box::new(|_| {}),
            cancel: None,
            woken: Arc::default(),
        }
    }

    pub fn starting_at(self, now: Time) -> Self {
        Self { now, ..self }
    }

    pub fn tampering(self, tamper: impl FnMut(&mut Transit) + 'a) -> Self {
        Self { tamper: Box::new(tamper), ..self }
    }

    /// Tampers with one frame.
    pub fn altering(
        self,
        from: Role,
        index: usize,
        mut alter: impl FnMut(&mut Transit) + 'a,
    ) -> Self {
        self.tampering(move |transit| {
            if (transit.from, transit.index) == (from, index) {
                alter(transit);
            }
        })
    }

    /// The user in `role` gives up at `time`, just before any frame that arrives then.
    pub fn cancelling(self, role: Role, time: Time) -> Self {
        Self { cancel: Some((role, time)), ..self }
    }

    pub fn by_code(self, joiner: &mut Actor, maker: &mut Actor) -> Run {
        self.run([joiner, maker], |role, actor, waker, now| {
            let side = if role == Role::Initiator { Side::Joiner } else { Side::Maker };
            let setup = actor.setup(waker);
            Negotiation::by_code(side, &actor.code, setup, now)
        })
    }

    pub fn by_pairing(self, initiator: &mut Actor, responder: &mut Actor) -> Run {
        self.run([initiator, responder], |role, actor, waker, now| {
            Negotiation::by_pairing(role, actor.record().clone(), actor.setup(waker), now)
        })
    }

    fn run(
        mut self,
        [initiator, responder]: [&mut Actor; 2],
        start: impl Fn(Role, &mut Actor, Waker, Time) -> Negotiation,
    ) -> Run {
        let mut ends =
            [(Role::Initiator, initiator), (Role::Responder, responder)].map(|(role, actor)| {
                let negotiation = start(role, actor, self.woken.clone().into(), self.now);
                End { role, actor, negotiation, trace: Trace::default() }
            });
        loop {
            self.settle(&mut ends);
            let Some(next) = self.next_moment(&ends) else { break };
            assert!(next > self.now, "a negotiation neither reads, ends nor wakes");
            self.now = next;
        }

        let before = live_secrets();
        let [initiator, responder] = ends.map(|end| end.trace);
        Run { initiator, responder, secrets_left: before - live_secrets() }
    }

    /// Does everything that is due at this moment.
    fn settle(&mut self, ends: &mut [End<'_>; 2]) {
        let mut is_busy = true;
        while is_busy {
            is_busy = false;
            for end in &mut *ends {
                if self
                    .cancel
                    .take_if(|&mut (role, at)| role == end.role && at <= self.now)
                    .is_some()
                {
                    end.negotiation
                        .abort(self.now, Failure::new(FailureCode::Cancelled, "Cancelled."));
                }
                while let Some(step) = end.negotiation.poll(self.now) {
                    self.carry_out(end, step);
                    is_busy = true;
                }
                if end.negotiation.wants_message()
                    && let Some(frame) = self.links[end.role.opposite() as usize].receive(self.now)
                {
                    end.negotiation.receive(self.now, &frame);
                    is_busy = true;
                }
            }
            is_busy |= self.woken.0.swap(false, Ordering::Relaxed);
        }
    }

    fn carry_out(&mut self, end: &mut End<'_>, step: Step) {
        match &step {
            Step::Send(frame) => {
                let (from, index, frame) = (end.role, end.trace.frames().len(), frame.clone());
                let mut transit = Transit { from, index, frame, delay: Duration::ZERO, copies: 1 };
                (self.tamper)(&mut transit);
                for copy in std::iter::repeat_n(transit.frame, transit.copies) {
                    self.links[from as usize].send_late(self.now, copy, transit.delay);
                }
            }
            Step::Save(record) => end.actor.save(record),
            Step::Established(_) | Step::Failed(_) => end.trace.ended = self.now,
            Step::Event(_) => {}
        }
        end.trace.steps.push(step);
    }

    fn next_moment(&self, ends: &[End<'_>; 2]) -> Option<Time> {
        let deadline = ends.iter().filter_map(|end| end.negotiation.deadline()).min()?;
        let readers = ends.iter().filter(|end| end.negotiation.wants_message());
        let arrivals =
            readers.filter_map(|end| self.links[end.role.opposite() as usize].next_arrival());
        arrivals.chain(self.cancel.map(|(_, at)| at)).chain([deadline]).min()
    }
}

impl fmt::Debug for Simulation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation").field("now", &self.now).finish_non_exhaustive()
    }
}
