//! Runs a hop over a platform's sockets. Its rules are in `skybridge_onion`.

use std::future::pending;
use std::io;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::{join, join_all};
use futures_util::stream::LocalBoxStream;
use skybridge_onion::{DirectoryEvent, Hop, Passage, PassageOutput, Side, Source};

use crate::system::{
    Caller, Clock, RouteOptions, SocketEvent, Sockets, System, WebSocket, first_message, reason,
};

const FETCH_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct HopServer {
    pub hop: Hop,
    pub system: System,
    pub sockets: Rc<dyn Sockets>,
    pub route: RouteOptions,
}

impl HopServer {
    /// Never ends.
    pub async fn run(
        &self,
        mut callers: LocalBoxStream<'static, Caller>,
        on_event: impl Fn(DirectoryEvent),
    ) {
        let (runtime, clock) = (&self.system.runtime, Clock::new(&self.system.runtime));
        let following = async {
            loop {
                let fetched = self.fetch_list().await;
                let fetched = fetched.as_deref().map_err(String::as_str);
                let refresh = self.hop.refresh(clock.now(), fetched);
                refresh.event.into_iter().for_each(&on_event);
                runtime.sleep(Duration::from_millis(refresh.wait_ms.into())).await;
            }
        };
        let admitting = async {
            while let Some(caller) = callers.next().await {
                if let Some(passage) = self.hop.admit(clock.now(), caller.address) {
                    runtime.spawn(Box::pin(self.clone().serve(passage, caller, clock.clone())));
                }
            }
        };
        join(following, admitting).await;
    }

    /// The error is the reason that the user may be shown.
    async fn fetch_list(&self) -> Result<Vec<u8>, String> {
        let runtime = &self.system.runtime;
        match self.hop.directory_source() {
            Source::File { path } => {
                let files = self.system.files.clone();
                let read = move |path: &Path| match files.metadata(path, true)?.is_file {
                    // One byte too many is kept, so that a file which is too long is refused as that.
                    true => files.read(path, 0, Source::MAX_LEN + 1),
                    false => Err(io::Error::other("it is not a file")),
                };
                let read = runtime.unblock(move || Ok(read(path.as_ref()))).await;
                read.map_err(|failure| failure.message)?.map_err(|error| reason(&error))
            }
            Source::Socket { url } => tokio::select! {
                list = first_message(self.sockets.dial(url, &self.route)) => list,
                () = runtime.sleep(FETCH_TIMEOUT) => Err("no answer in 10 s".into()),
            },
        }
    }

    /// One caller, from its TCP connection to its circuit's end. Its place is held for as long as
    /// its sockets are.
    async fn serve(self, mut passage: Passage, caller: Caller, clock: Clock) {
        let mut due = passage.deadline();
        let mut timer = clock.sleep_until(due);
        let upgraded = tokio::select! {
            upgraded = caller.upgrade => upgraded,
            () = &mut timer => None,
        };
        let Some((mut near, path)) = upgraded else { return };
        passage.requested(clock.now(), &path);

        let mut far: Option<Box<dyn WebSocket>> = None;
        loop {
            while let Some(output) = passage.poll(clock.now()) {
                match output {
                    PassageOutput::Dial { url } => far = Some(self.sockets.dial(url, &self.route)),
                    PassageOutput::Send { side: Side::Near, message } => near.send(message),
                    PassageOutput::Send { side: Side::Far, message } => {
                        if let Some(far) = &mut far {
                            far.send(message);
                        }
                    }
                    PassageOutput::Close => {
                        join_all(far.into_iter().chain([near]).map(WebSocket::close)).await;
                        return;
                    }
                }
            }
            // Deadlines move later with every cell, so a timer is replaced only by an earlier one.
            let deadline = passage.deadline();
            if due.is_none_or(|due| deadline.is_some_and(|deadline| deadline < due)) {
                (due, timer) = (deadline, clock.sleep_until(deadline));
            }
            let far_event = async {
                match &mut far {
                    Some(far) => far.event().await,
                    None => pending().await,
                }
            };
            let (side, event) = tokio::select! {
                event = near.event() => (Side::Near, event),
                event = far_event => (Side::Far, event),
                () = &mut timer => {
                    due = None;
                    continue;
                }
            };
            match event {
                SocketEvent::Opened => passage.far_opened(clock.now()),
                SocketEvent::Message(message) => passage.receive(clock.now(), side, message),
                SocketEvent::Written => passage.written(side),
                SocketEvent::Closed(_) => passage.closed(clock.now(), side),
            }
        }
    }
}
