use std::pin::pin;

use futures_util::FutureExt;
use futures_util::future::Fuse;
use serde::Serialize;
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_endpoint::{Input, Invitation, PairedDevice, PairingInput, PairingOutput, Purpose};
use skybridge_handshake::TrustRecord;

use crate::{Connection, Context, Home, Output, Peer, bug};

/// Who would be paired.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PairingProposal {
    /// What the device calls itself.
    pub name: String,
    pub fingerprint: String,
    /// Its name here, if it is paired already. Pairing again drops its grants.
    pub known_as: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Paired {
    pub device: PairedDevice,
    /// The name that the device gave, where another device has it already.
    pub taken_name: Option<String>,
    /// The name that the device gave, where it keeps another from an earlier pairing.
    pub called_itself: Option<String>,
    /// Whether it took the place of an earlier pairing with the same identity.
    pub replaced: bool,
}

/// Makes a code unless one is given. Neither side stores the pairing until `confirm` has agreed.
pub async fn pair(
    context: &Context,
    code: Option<&str>,
    confirm: impl AsyncFn(PairingProposal) -> bool,
) -> Result<Paired> {
    code.map_or(Ok(()), check_invitation)?;
    let home = context.home()?;
    home.prepare_identity(context.config.name.clone()).await?;
    home.pairings()?.whole()?;

    let mut connection = Connection::new(context, Purpose::Pair)?;
    let (mut given_name, mut replaced) = (String::new(), false);
    let running = async {
        connection.use_identity()?;
        connection.meet(&code.map_or(Peer::NewCode, |code| Peer::Code(code.into()))).await?;
        let mut asking = pin!(Fuse::terminated());
        loop {
            tokio::select! {
                biased;
                earlier = &mut asking => {
                    let earlier: Option<TrustRecord> = earlier?;
                    replaced = earlier.is_some();
                    let input = PairingInput::Confirm { earlier: earlier.map(Into::into) };
                    connection.handle(Input::Pairing { input });
                }
                output = connection.next() => match output? {
                    Some(Output::Pairing { output: PairingOutput::Proposed { record } }) => {
                        given_name = record.0.name().into();
                        asking.set(ask(home, *record.0, &confirm).fuse());
                    }
                    Some(_) => {}
                    None => return Ok(()),
                },
            }
        }
    };
    let outcome: Result<()> = running.await;
    let stored = connection.close(outcome.clone().err()).await;
    let record = outcome.and(stored)?.ok_or_else(|| bug("A pairing ended with nothing stored."))?;

    let other_name = Some(given_name).filter(|name| name != record.name());
    let (taken_name, called_itself) =
        if replaced { (None, other_name) } else { (other_name, None) };
    Ok(Paired { device: PairedDevice::from(&record), taken_name, called_itself, replaced })
}

/// Gives the stored record of the same identity, if there is one.
async fn ask(
    home: &Home,
    proposed: TrustRecord,
    confirm: &impl AsyncFn(PairingProposal) -> bool,
) -> Result<Option<TrustRecord>> {
    let earlier = || Ok::<_, Failure>(home.pairings()?.whole()?.get(&proposed.id()).cloned());
    let proposal = PairingProposal {
        name: proposed.name().into(),
        fingerprint: proposed.fingerprint(),
        known_as: earlier()?.map(|record| record.name().into()),
    };
    if !confirm(proposal).await {
        return Err(Failure::new(FailureCode::Declined, "The pairing was declined."));
    }
    // Read again, since a person may have taken minutes.
    earlier()
}

fn check_invitation(text: &str) -> Result<()> {
    let Invitation { code, relay } = Invitation::parse(text)?;
    if relay.is_none() || code.is_for_pairing() {
        return Ok(());
    }
    let message = "That link is not for pairing, or is cut short. It has not been used up.";
    Err(Failure::new(FailureCode::PurposeMismatch, message))
}
