//! Runs one call, and all that it spawns. JavaScript does the polling, so that a trap ends only
//! that call, with an error that its caller can catch.

use std::cell::RefCell;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use futures_util::StreamExt;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use js_sys::Function;
use serde::Serialize;
use skybridge_base::Result;
use skybridge_bindings::convert::{throw, to_js, waker};
use wasm_bindgen::prelude::*;

type Spawned = LocalBoxFuture<'static, ()>;

#[derive(Clone, Default)]
pub struct Spawner(Rc<RefCell<Vec<Spawned>>>);

impl Spawner {
    pub fn spawn(&self, future: Spawned) {
        self.0.borrow_mut().push(future);
    }
}

/// Freeing it cancels whatever is still running.
#[wasm_bindgen]
pub struct Task {
    main: LocalBoxFuture<'static, Result<JsValue, JsValue>>,
    spawner: Spawner,
    spawned: FuturesUnordered<Spawned>,
    waker: Option<Waker>,
}

impl Task {
    pub fn new<T: Serialize>(
        spawner: Spawner,
        main: impl Future<Output = Result<T>> + 'static,
    ) -> Self {
        let main = Box::pin(async { to_js(&main.await.map_err(throw)?) });
        Self { main, spawner, spawned: FuturesUnordered::new(), waker: None }
    }
}

#[wasm_bindgen]
impl Task {
    /// Gives the result in an array once there is one, or throws a `Failure`. `wake` asks for
    /// another poll, must not poll itself, and is the same each time.
    #[wasm_bindgen(unchecked_return_type = "[unknown] | undefined")]
    pub fn poll(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "() => void")] wake: Function,
    ) -> Result<Option<Vec<JsValue>>, JsValue> {
        let mut context = Context::from_waker(self.waker.get_or_insert_with(|| waker(wake)));
        if let Poll::Ready(result) = self.main.as_mut().poll(&mut context) {
            return Ok(Some(vec![result?]));
        }
        loop {
            self.spawned.extend(self.spawner.0.take());
            let has_ended = self.spawned.poll_next_unpin(&mut context) == Poll::Ready(Some(()));
            if !has_ended && self.spawner.0.borrow().is_empty() {
                return Ok(None);
            }
        }
    }
}
