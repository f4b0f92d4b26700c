//! Shows an offer, and gets the user's answer from the flags or by asking.

use serde_json::json;
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_transfer::{Acceptance, ConflictChoice, NameConflict, Offer, ReceivePlan};

use super::view::{TransferView, describe_offer};
use super::{Receipt, units};
use crate::cli::Reporter;
use crate::cli::prompt::choose;

const MOST_NAMES_SHOWN: usize = 30;
const YES_OR_NO: [(&str, bool); 2] = [("yes", true), ("no", false)];
const CONFLICT_CHOICES: [(&str, ConflictChoice); 3] = [
    ("keep-both", ConflictChoice::KeepBoth),
    ("skip", ConflictChoice::Skip),
    ("overwrite", ConflictChoice::Overwrite),
];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum OnConflict {
    Ask,
    KeepBoth,
    Skip,
    Overwrite,
}

/// The sender picks the order, so a user who is asked must see every name.
pub fn show_offer(offer: &Offer, is_asked: bool, view: &TransferView) {
    let TransferView { reporter, peer_name, .. } = view;
    let most = if is_asked { offer.items.len() } else { MOST_NAMES_SHOWN };
    let mut fields = json!(offer);
    fields["sender"] = json!(peer_name);
    fields["fingerprint"] = json!(view.fingerprint);
    reporter.event("offer", fields);

    let ending = if offer.items.is_empty() { "." } else { ":" };
    let mut text = format!("{peer_name} offers {}{ending}", describe_offer(offer));
    for item in offer.items.iter().take(most) {
        text += &format!("\n  {}{}", item.name, if item.folder { "/" } else { "" });
    }
    let rest = offer.items.len().saturating_sub(most);
    if rest > 0 {
        text += &format!("\n  and {}", units::count(rest as u64, "other"));
    }
    reporter.status(&text);
    reporter.status(&view.fingerprint_line());
}

/// `None` declines.
pub async fn get_consent(
    plan: ReceivePlan,
    Receipt { save, yes, .. }: Receipt<'_>,
    reporter: Reporter,
) -> Result<Option<Acceptance>> {
    reporter.event("plan", &plan);
    if plan.resumes {
        reporter.status("This continues a transfer that was interrupted.");
    }
    if !yes && !is_accepted(&reporter).await? {
        return Ok(None);
    }
    let for_all = match save.on_conflict {
        None if yes => Some(ConflictChoice::KeepBoth),
        None | Some(OnConflict::Ask) => None,
        Some(OnConflict::KeepBoth) => Some(ConflictChoice::KeepBoth),
        Some(OnConflict::Skip) => Some(ConflictChoice::Skip),
        Some(OnConflict::Overwrite) => Some(ConflictChoice::Overwrite),
    };
    let choices = settle_conflicts(&plan.conflicts, for_all, &reporter).await?;
    let dotfiles =
        save.allow_dotfiles || (!yes && wants_dotfiles(&plan.dotfiles, &reporter).await?);
    Ok(Some(Acceptance { choices, dotfiles }))
}

async fn is_accepted(reporter: &Reporter) -> Result<bool> {
    choose(reporter, "Accept? (y/n)", &YES_OR_NO).await?.ok_or_else(|| {
        let message =
            "The offer was declined, as the receiver has no terminal to ask in. Receive with --yes.";
        Failure::new(FailureCode::Declined, message)
    })
}

async fn settle_conflicts(
    conflicts: &[NameConflict],
    mut for_all: Option<ConflictChoice>,
    reporter: &Reporter,
) -> Result<Vec<ConflictChoice>> {
    let mut choices = Vec::with_capacity(conflicts.len());
    for conflict in conflicts {
        let choice = match for_all {
            Some(choice) => choice,
            None => ask_about(conflict, reporter).await?,
        };
        choices.push(choice);
        let others = conflicts.len() - 1;
        if for_all.is_none() && choices.len() == 1 && others > 1 {
            let question = format!("Do the same for the {others} other names that exist? (y/n)");
            if choose(reporter, &question, &YES_OR_NO).await? != Some(false) {
                for_all = Some(choice);
            }
        }
    }
    Ok(choices)
}

async fn ask_about(conflict: &NameConflict, reporter: &Reporter) -> Result<ConflictChoice> {
    let name = &conflict.name;
    let question = if conflict.merges {
        format!(
            "The folder {name} exists.\n\
             (k)eep both, (s)kip the files that it has, or (o)verwrite those that differ?"
        )
    } else {
        format!("{name} exists.\n(k)eep both, (s)kip or (o)verwrite?")
    };
    Ok(choose(reporter, &question, &CONFLICT_CHOICES).await?.unwrap_or_default())
}

async fn wants_dotfiles(names: &[String], reporter: &Reporter) -> Result<bool> {
    if names.is_empty() {
        return Ok(false);
    }
    let question = format!(
        "These names begin with a dot. They are hidden, and can change how programs behave:\n  \
         {}\nSave them too? (y/n)",
        names.join("\n  ")
    );
    Ok(choose(reporter, &question, &YES_OR_NO).await? == Some(true))
}
