//! The SDK's calls, for `node/src/sdk/runtime.ts`.

use std::path::PathBuf;

use serde::Deserialize;
use skybridge_base::{Failure, Result};
use skybridge_bindings::convert::to_js;
use skybridge_device::{self as device, Content, Context, Destination, Outgoing, Peer};
use skybridge_transfer::Offer;
use wasm_bindgen::prelude::*;

use crate::disk::{Requests, byte_stream};
use crate::object::{Object, Thrown, channel};
use crate::system::system;
use crate::task::{Spawner, Task};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Work {
    SendText(String),
    SendFiles(Object),
    SendStream(String, Object),
    ReceiveInFolder(PathBuf),
    ReceiveInSink(Object),
    Pair,
    Pipe(Object),
}

/// The task's result is a transfer's summary, what was paired, or nothing.
#[wasm_bindgen]
pub fn call(platform: JsValue, caller: JsValue) -> Task {
    let (caller, spawner) = (Object(caller), Spawner::default());
    Task::new(spawner.clone(), async move {
        let (cancel, mut cancellations) = channel::<Failure>();
        caller.tell("onCancel", (cancel,));
        let cancelled = async move {
            let Some(failure) = cancellations.recv().await else {
                return std::future::pending().await;
            };
            failure
        };
        let listener = caller.clone();
        let on_event = move |event| listener.tell("tell", (event,));
        let system = system(&Object(platform), &spawner)?;
        perform(&Context::new(system, caller.get("settings")?, cancelled, on_event)?, &caller).await
    })
}

async fn perform(context: &Context, caller: &Object) -> Result<Object> {
    let settings: Object = caller.get("settings")?;
    let (code, to): (Option<String>, Option<String>) = (settings.get("code")?, settings.get("to")?);
    let peer = to.map(Peer::Device).or(code.clone().map(Peer::Code)).unwrap_or(Peer::NewCode);
    let send = async |content| {
        let outgoing = Outgoing::new(&context.system, content, Default::default())?;
        device::send(context, outgoing, &peer).await
    };
    let receive = |into| device::receive(context, into, Default::default(), caller, &peer);
    let result = match caller.get("work")? {
        Work::SendText(text) => to_js(&send(Content::Text(text)).await?),
        Work::SendFiles(source) => {
            to_js(&send(Content::Source(Box::new(Requests::start(source)))).await?)
        }
        Work::SendStream(name, source) => {
            to_js(&send(Content::Stream { name, bytes: byte_stream(source) }).await?)
        }
        Work::ReceiveInFolder(path) => {
            to_js(&receive(Destination::folder(&context.system, &path)?).await?)
        }
        Work::ReceiveInSink(sink) => to_js(&receive(Destination::Sink(Box::new(sink))).await?),
        Work::Pair => {
            let confirm = async |it| caller.call_async("accept", (it,)).await.unwrap_or(false);
            to_js(&device::pair(context, code.as_deref(), confirm).await?)
        }
        Work::Pipe(ends) => {
            device::pipe(context, &peer, byte_stream(ends.clone()), Box::new(ends)).await?;
            Ok(JsValue::UNDEFINED)
        }
    };
    Ok(Object(result.map_err(Thrown::from)?))
}

impl device::ReceiveHooks for Object {
    async fn consider(&self, offer: &Offer) -> Result<bool> {
        Ok(self.call_async("accept", (offer,)).await?)
    }

    async fn take_text(&self, text: String, printable: String) -> Result<()> {
        Ok(self.call("takeText", (text, printable))?)
    }
}
