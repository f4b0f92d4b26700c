//! Opens the display, and runs the lobby on it.

use std::rc::Rc;

use rustix::process::{Signal, set_parent_process_death_signal};
use serde_json::json;
use skybridge_base::{Result, text};
use skybridge_endpoint::Purpose;

use super::Args;
use super::lobby::Lobby;
use super::site::Site;
use crate::cli::{Connection, Context, Reporter};
use crate::devices::Switchboard;
use skybridge_screen::{Displays, ThisMachine};

pub async fn run(args: Args, context: &Context) -> Result<()> {
    if args.end_with_parent {
        // This fails only for a signal that does not exist.
        let _ = set_parent_process_death_signal(Some(Signal::TERM));
    }
    let reporter = &context.reporter;
    if args.check {
        return check(reporter);
    }
    args.exchange.check()?;
    // Flags that no connection could work with are reported before anything is started.
    Connection::new(context, &[Purpose::Host])?;

    let display = if args.demo { ThisMachine.demo() } else { ThisMachine.session() }?;
    display.check(args.view_only)?;
    let (name, kind) = (display.name(), display.kind());
    let authority = display.authority();
    reporter.event("display", json!({ "display": name, "kind": kind, "authority": authority }));
    let what = if args.demo { "a demo desktop" } else { "the desktop" };
    reporter.status(&format!("Offering {what} on {kind} display {}.", text::inert(&name)));

    let switchboard = match args.unattended {
        true => Some(Switchboard::new(context, Purpose::Host).await?),
        false => None,
    };
    let site = Rc::new(Site { args, context: context.clone(), display });
    Lobby::new(site, switchboard).run().await?;
    reporter.event("ended", ());
    reporter.status("Sharing has ended.");
    Ok(())
}

/// A desktop can be shared without sound, so that is only reported.
fn check(reporter: &Reporter) -> Result<()> {
    reporter.event("sound", json!({ "problem": ThisMachine.check_sound().err() }));
    let display = ThisMachine.session()?;
    display.check(false)?;
    reporter.event("display", json!({ "display": display.name(), "kind": display.kind() }));
    Ok(())
}
