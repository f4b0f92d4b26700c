//! Drives the [`Turns`] of a listener's transfers.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::pin::pin;

use futures_util::FutureExt;
use skybridge_base::Failure;
use skybridge_endpoint::{TurnOrder, Turns};
use skybridge_transfer::Offer;
use tokio::sync::{mpsc, oneshot};

use super::Tether;
use crate::driver::Clock;
use crate::transfer::Turn;

pub struct Queue {
    clock: Clock,
    turns: RefCell<Turns>,
    transfers: RefCell<BTreeMap<u32, Transfer>>,
}

struct Transfer {
    begin: Option<oneshot::Sender<()>>,
    abort: mpsc::UnboundedSender<Failure>,
}

impl Queue {
    pub fn new() -> Self {
        Self { clock: Clock::new(), turns: RefCell::default(), transfers: RefCell::default() }
    }

    /// Keeps a place for a device's transfer until `receive` has let go of its files.
    pub async fn run<'a, T>(
        &'a self,
        device_id: &str,
        Tether { mut is_stalled, abort }: Tether,
        receive: impl AsyncFnOnce(Turn<'a>) -> T,
    ) -> T {
        let (begin, begun) = oneshot::channel();
        let id = self.turns.borrow_mut().join(device_id);
        self.transfers.borrow_mut().insert(id, Transfer { begin: Some(begin), abort });

        let turn = move |offer: &Offer| {
            let names = offer.items.iter().map(|item| item.name.clone()).collect();
            self.await_turn(id, names, begun).boxed_local()
        };
        let mut receiving = pin!(receive(Box::new(turn)));
        let outcome = loop {
            self.obey();
            tokio::select! {
                outcome = &mut receiving => break outcome,
                Ok(()) = is_stalled.changed() => {
                    self.turns.borrow_mut().set_stalled(id, *is_stalled.borrow());
                }
            }
        };
        self.transfers.borrow_mut().remove(&id);
        self.turns.borrow_mut().leave(id);
        self.obey();
        outcome
    }

    async fn await_turn(&self, id: u32, names: Vec<String>, mut begun: oneshot::Receiver<()>) {
        self.turns.borrow_mut().offer(self.clock.now(), id, names);
        loop {
            self.obey();
            let deadline = self.turns.borrow().deadline();
            tokio::select! {
                _ = &mut begun => return,
                () = self.clock.sleep_until(deadline) => {}
            }
        }
    }

    /// An order for a transfer that has just ended by itself goes unheard.
    fn obey(&self) {
        let (mut turns, mut transfers) = (self.turns.borrow_mut(), self.transfers.borrow_mut());
        while let Some(order) = turns.poll(self.clock.now()) {
            match order {
                TurnOrder::Begin { transfer } => {
                    let begin = transfers.get_mut(&transfer).and_then(|it| it.begin.take());
                    begin.map(|begin| begin.send(()));
                }
                TurnOrder::End { transfer, failure } => {
                    transfers.get(&transfer).map(|it| it.abort.send(failure));
                }
            }
        }
    }
}
