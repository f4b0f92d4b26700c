//! Gets the user's answer to an offer, from the flags or by asking.

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_transfer::{Acceptance, ConflictChoice, NameConflict, ReceivePlan};

use crate::ui::Input;

const YES_OR_NO: [(&str, bool); 2] = [("yes", true), ("no", false)];
pub const CONFLICT_CHOICES: [(&str, ConflictChoice); 3] = [
    ("keep-both", ConflictChoice::KeepBoth),
    ("skip", ConflictChoice::Skip),
    ("overwrite", ConflictChoice::Overwrite),
];

/// What the flags have answered already.
#[derive(Clone, Copy)]
pub struct Consent {
    pub yes: bool,
    /// For every name that exists. With none, the user is asked.
    pub on_conflict: Option<ConflictChoice>,
    pub allow_dotfiles: bool,
}

impl Consent {
    /// `None` declines.
    pub async fn get(self, plan: ReceivePlan, input: &Input) -> Result<Option<Acceptance>> {
        let Self { yes, on_conflict, allow_dotfiles } = self;
        if !yes && !is_accepted(input).await? {
            return Ok(None);
        }
        let choices = settle_conflicts(&plan.conflicts, on_conflict, input).await?;
        let dotfiles = allow_dotfiles || (!yes && wants_dotfiles(&plan.dotfiles, input).await?);
        Ok(Some(Acceptance { choices, dotfiles }))
    }
}

async fn is_accepted(input: &Input) -> Result<bool> {
    input.choose("Accept? (y/n)", &YES_OR_NO).await?.ok_or_else(|| {
        let message =
            "The offer was declined, as the receiver has no terminal to ask in. Receive with --yes.";
        Failure::new(FailureCode::Declined, message)
    })
}

async fn settle_conflicts(
    conflicts: &[NameConflict],
    mut for_all: Option<ConflictChoice>,
    input: &Input,
) -> Result<Vec<ConflictChoice>> {
    let mut choices = Vec::with_capacity(conflicts.len());
    for conflict in conflicts {
        let choice = match for_all {
            Some(choice) => choice,
            None => ask_about(conflict, input).await?,
        };
        choices.push(choice);
        let others = conflicts.len() - 1;
        if for_all.is_none() && choices.len() == 1 && others > 1 {
            let question = format!("Do the same for the {others} other names that exist? (y/n)");
            if input.choose(&question, &YES_OR_NO).await? != Some(false) {
                for_all = Some(choice);
            }
        }
    }
    Ok(choices)
}

async fn ask_about(conflict: &NameConflict, input: &Input) -> Result<ConflictChoice> {
    let name = &conflict.name;
    let question = if conflict.merges {
        format!(
            "The folder {name} exists.\n\
             (k)eep both, (s)kip the files that it has, or (o)verwrite those that differ?"
        )
    } else {
        format!("{name} exists.\n(k)eep both, (s)kip or (o)verwrite?")
    };
    Ok(input.choose(&question, &CONFLICT_CHOICES).await?.unwrap_or_default())
}

async fn wants_dotfiles(names: &[String], input: &Input) -> Result<bool> {
    if names.is_empty() {
        return Ok(false);
    }
    let question = format!(
        "These names begin with a dot. They are hidden, and can change how programs behave:\n  \
         {}\nSave them too? (y/n)",
        names.join("\n  ")
    );
    Ok(input.choose(&question, &YES_OR_NO).await? == Some(true))
}
