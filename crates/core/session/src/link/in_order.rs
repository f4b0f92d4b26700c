use std::collections::VecDeque;

use crate::JobId;

/// Releases results in the order in which their jobs were issued.
pub struct InOrder<T> {
    slots: VecDeque<Slot<T>>,
}

enum Slot<T> {
    Waiting(JobId),
    Done(T),
}

impl<T> InOrder<T> {
    pub fn new() -> Self {
        Self { slots: VecDeque::new() }
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn expect(&mut self, id: JobId) {
        self.slots.push_back(Slot::Waiting(id));
    }

    pub fn push_done(&mut self, result: T) {
        self.slots.push_back(Slot::Done(result));
    }

    /// A result that nothing waits for belongs to an earlier link of the same number.
    pub fn complete(&mut self, id: JobId, result: T) {
        let awaits = |slot: &&mut Slot<T>| matches!(slot, Slot::Waiting(job) if *job == id);
        if let Some(slot) = self.slots.iter_mut().find(awaits) {
            *slot = Slot::Done(result);
        }
    }

    pub fn pop(&mut self) -> Option<T> {
        match self.slots.pop_front_if(|slot| matches!(slot, Slot::Done(_)))? {
            Slot::Done(result) => Some(result),
            Slot::Waiting(_) => None,
        }
    }
}
