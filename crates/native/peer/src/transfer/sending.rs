//! Sends what the command line names over a connection, however that is made.

use skybridge_base::Result;
use skybridge_endpoint::{Input, Output, ServiceConfig};
use skybridge_transfer::{OfferKind, SenderOutput};

use super::content::Content;
use super::view::{TransferView, describe_offer};
use crate::cli::{Connection, prompt};
use crate::files::SourceThread;

const HOW_TO_TYPE: &str = "Once the offer is accepted, type what to send and end with Ctrl-D.";

/// Fails unless the receiver has verified and saved everything. `meet` is called once the content
/// is listed and within the limits.
pub async fn send_content(
    connection: &mut Connection,
    Content { config, source }: Content,
    view: &mut TransferView,
    meet: impl AsyncFn(&mut Connection) -> Result<()>,
) -> Result<()> {
    let mut source = SourceThread::start(source);
    let reporter = view.reporter.clone();
    connection.handle(Input::Start { service: ServiceConfig::Sender { config } });
    let summary = loop {
        let output = tokio::select! {
            output = connection.next() => output?.ok_or_else(super::ended_early)?,
            input = source.answer() => {
                connection.handle(Input::Sender { input });
                continue;
            }
        };
        match output {
            Output::Event { event } => view.on_event(event),
            Output::Sender { output } => match output {
                SenderOutput::List { folder, follow_links } => source.list(folder, follow_links),
                SenderOutput::Read { ranges } => source.read(ranges),
                SenderOutput::Fetch { path, limit } => source.fetch(path, limit),
                SenderOutput::Ready { offer } => {
                    if offer.kind == OfferKind::Stream && prompt::has_terminal() {
                        view.shows_bar = false;
                        reporter.status(HOW_TO_TYPE);
                    }
                    reporter.status(&format!("Sending {}.", describe_offer(&offer)));
                    meet(connection).await?;
                }
                SenderOutput::Offered => {
                    reporter.event("offered", ());
                    reporter.status(&view.fingerprint_line());
                    reporter.status(&format!("Waiting for {} to accept.", view.peer_name));
                }
                SenderOutput::Accepted => reporter.event("accepted", ()),
                SenderOutput::Notice { notice } => view.on_notice(&notice),
                SenderOutput::Progress { progress } => view.on_progress(progress),
                SenderOutput::Done { summary } => break summary,
            },
            _ => {}
        }
    };
    super::await_farewell(connection, view).await;
    let peer_name = view.peer_name.clone();
    view.finish(summary, |what| format!("Sent {what}, verified by {peer_name}."))
}
