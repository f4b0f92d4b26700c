use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};
use std::time::Duration;

use skybridge_base::Time;

use crate::{Event, EventKind, Mode, Subject};

/// Hands each event to every subscriber. One that reads slowly loses its oldest events, and never
/// holds up a connection or another subscriber.
#[derive(Debug, Default)]
pub struct Subscribers(Vec<Weak<RefCell<Queue>>>);

/// Dropping it unsubscribes.
#[derive(Debug)]
pub struct Subscription(Rc<RefCell<Queue>>);

#[derive(Debug, Default)]
struct Queue {
    events: VecDeque<Event>,
    capacity: usize,
    dropped: u32,
    mode: Mode,
    next_notice: Time,
}

impl Subscribers {
    /// The least time between two `eventsDropped` events to one subscriber.
    pub const NOTICE_INTERVAL: Duration = Duration::from_secs(2);

    pub fn subscribe(&mut self, capacity: usize) -> Subscription {
        let queue = Rc::new(RefCell::new(Queue { capacity, ..Queue::default() }));
        self.0.push(Rc::downgrade(&queue));
        Subscription(queue)
    }

    pub fn publish(&mut self, event: &Event) {
        self.0.retain(|queue| queue.upgrade().inspect(|it| it.borrow_mut().push(event)).is_some());
    }
}

impl Subscription {
    pub fn next(&self, now: Time) -> Option<Event> {
        let mut queue = self.0.borrow_mut();
        queue.notice(now).or_else(|| queue.events.pop_front())
    }
}

impl Queue {
    fn push(&mut self, event: &Event) {
        self.events.push_back(event.clone());
        if self.events.len() > self.capacity {
            self.events.pop_front();
            self.dropped = self.dropped.saturating_add(1);
            self.mode = event.policy;
        }
    }

    /// Made on demand, so that it takes no place in the queue and cannot itself be dropped.
    fn notice(&mut self, now: Time) -> Option<Event> {
        if self.dropped == 0 || now < self.next_notice {
            return None;
        }
        self.next_notice = now + Subscribers::NOTICE_INTERVAL;
        let subject = Subject { mode: self.mode, ..Subject::default() };
        let count = Some(std::mem::take(&mut self.dropped));
        Some(Event { count, ..subject.event(EventKind::EventsDropped, now) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn publish(subscribers: &mut Subscribers, times: std::ops::Range<u64>) {
        let subject = Subject { mode: Mode::Strict, ..Subject::default() };
        for time in times {
            subscribers.publish(&subject.event(EventKind::HandshakeFailed, Time(time)));
        }
    }

    /// Each event's time, and its count if it is a notice.
    fn drain(subscription: &Subscription, now: u64) -> Vec<(u64, Option<u32>)> {
        let events = std::iter::from_fn(|| subscription.next(Time(now))).take(20);
        let events = events.inspect(|event| assert_eq!(event.policy, Mode::Strict));
        events.map(|event| (event.time.0, event.count)).collect()
    }

    #[test]
    fn overflow_costs_only_the_slow_subscriber_and_is_one_rate_limited_event() {
        let mut subscribers = Subscribers::default();
        let (slow, roomy) = (subscribers.subscribe(2), subscribers.subscribe(10));
        publish(&mut subscribers, 0..5);
        assert_eq!(drain(&slow, 100), [(100, Some(3)), (3, None), (4, None)]);

        publish(&mut subscribers, 5..8);
        assert_eq!(drain(&slow, 2099), [(6, None), (7, None)]);
        assert_eq!(drain(&slow, 2100), [(2100, Some(1))]);
        assert_eq!(drain(&roomy, 2100).len(), 8);
    }

    #[test]
    fn a_dropped_subscription_is_forgotten() {
        let mut subscribers = Subscribers::default();
        drop(subscribers.subscribe(1));
        publish(&mut subscribers, 0..1);
        assert!(subscribers.0.is_empty());
    }
}
