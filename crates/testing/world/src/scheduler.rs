use std::cell::RefCell;
use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use skybridge_base::Time;
use skybridge_crypto::Rng;
use tokio::sync::oneshot;

/// Noon, so that no test meets the change of a day's rooms by chance.
const START: u64 = 20_000 * 86_400_000 + 43_200_000;
const LONGEST_RUN: Duration = Duration::from_secs(3600);

pub struct Scheduler {
    /// Files read it too, from what could be another thread.
    pub millis: Arc<AtomicU64>,
    pub rng: RefCell<Rng>,
    timers: RefCell<BTreeMap<Time, Vec<oneshot::Sender<()>>>>,
    spawned: RefCell<Vec<LocalBoxFuture<'static, ()>>>,
    tasks: RefCell<FuturesUnordered<LocalBoxFuture<'static, ()>>>,
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

impl Default for Scheduler {
    fn default() -> Self {
        let (timers, spawned, tasks) = Default::default();
        let rng = Rng::new(&[1; 32].into()).into();
        Self { millis: Arc::new(START.into()), rng, timers, spawned, tasks }
    }
}

impl Scheduler {
    pub fn now(&self) -> Time {
        Time(self.millis.load(Relaxed))
    }

    pub fn sleep(&self, duration: Duration) -> LocalBoxFuture<'static, ()> {
        let (ring, rung) = oneshot::channel();
        self.timers.borrow_mut().entry(self.now() + duration).or_default().push(ring);
        rung.map(drop).boxed_local()
    }

    pub fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        self.spawned.borrow_mut().push(task);
    }

    pub fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        let (mut work, woken) = (pin!(work), Arc::new(Woken(false.into())));
        let (waker, limit) = (Waker::from(woken.clone()), self.now() + LONGEST_RUN);
        let (mut context, mut tasks) = (Context::from_waker(&waker), self.tasks.borrow_mut());
        loop {
            if let Poll::Ready(result) = work.as_mut().poll(&mut context) {
                return result;
            }
            tasks.extend(self.spawned.take());
            while tasks.poll_next_unpin(&mut context) == Poll::Ready(Some(())) {}
            while !woken.0.swap(false, Relaxed) && self.spawned.borrow().is_empty() {
                let next = self.timers.borrow_mut().pop_first().filter(|(time, _)| *time < limit);
                let Some((time, timers)) = next else { panic!("the work does not end") };
                self.millis.store(time.0, Relaxed);
                timers.into_iter().for_each(|timer| _ = timer.send(()));
            }
        }
    }
}
