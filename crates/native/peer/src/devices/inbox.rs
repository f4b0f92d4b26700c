//! Takes the transfers of paired devices, any number at once.

use skybridge_base::Result;
use skybridge_endpoint::{ConnectionEvent, Output, Purpose};

use super::Call;
use super::queue::Queue;
use crate::cli::{Connection, Context};
use crate::transfer::{Receipt, TransferView, receive_in_turn};

pub struct Inbox<'a> {
    context: &'a Context,
    receipt: Receipt<'a>,
    queue: Queue,
}

impl<'a> Inbox<'a> {
    pub fn new(context: &'a Context, receipt: Receipt<'a>) -> Self {
        Self { context, receipt, queue: Queue::new() }
    }

    pub async fn take_and_report(&self, call: Call) {
        if let Err(failure) = self.take(&call).await {
            self.context.reporter.about(&call.device.name).error(&failure);
        }
    }

    /// Fails unless everything that the caller offered is verified and saved.
    pub async fn take(&self, call: &Call) -> Result<()> {
        let reporter = self.context.reporter.about(&call.device.name);
        let mut view = TransferView::new(&reporter, false);
        let context = Context { reporter, ..self.context.clone() };
        let mut connection = Connection::new(&context, &[Purpose::Receive])?;
        let outcome = async {
            let tether = connection.answer(call, &context.options)?;
            while let Some(output) = connection.next().await? {
                if let Output::Event { event: event @ ConnectionEvent::Connected { .. } } = output {
                    view.on_event(event);
                    break;
                }
            }
            let receive = async |turn| {
                receive_in_turn(&mut connection, self.receipt, &mut view, Some(turn)).await
            };
            self.queue.run(&call.device.id, tether, receive).await
        };
        let outcome = outcome.await;
        connection.finish(outcome).await
    }
}
