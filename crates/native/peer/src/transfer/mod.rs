//! A transfer as the user meets it. The rules are in `skybridge-transfer`.

mod clipboard;
mod consent;
mod content;
mod progress;
mod receiving;
mod sending;
mod units;
mod view;

pub use consent::show_offer;
pub use content::{Content, ContentOptions};
pub use receiving::{Receipt, SaveOptions, Turn, receive_in_turn, receive_offer};
pub use sending::send_content;
pub use view::TransferView;

use skybridge_base::{Failure, FailureCode};
use skybridge_endpoint::Output;

use crate::cli::Connection;

fn ended_early() -> Failure {
    Failure::new(FailureCode::PeerLeft, "The transfer ended before it was done.")
}

/// Once there is a summary the files are safe, even if the farewell is lost.
async fn await_farewell(connection: &mut Connection, view: &mut TransferView) {
    while let Ok(Some(output)) = connection.next().await {
        if let Output::Event { event } = output {
            view.on_event(event);
        }
    }
}
