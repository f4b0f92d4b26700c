use serde_json::json;
use skybridge_base::Result;
use skybridge_endpoint::{DeviceEdit, PairedDevice};
use skybridge_handshake::TrustRecord;

use crate::cli::{Context, Reporter};
use crate::driver::Clock;
use crate::home::{AuditOrder, AuditWriter, Home};

/// List and manage paired devices
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List them
    List,
    /// Change what a device is called here
    Rename { name: String, new: String },
    /// Forget a device, and end its connections
    Revoke { name: String },
    /// Let a device do something without anyone being asked
    Allow(Grants),
    /// Take grants back, and end the connections that use them
    Deny(Grants),
    /// Let a device that has used post-quantum security go without
    ResetFloor { name: String },
    /// Replace this device's static KEM keys, which xwing and mlkem768 use
    RotateKeys,
    /// Mark a device's static KEM keys as stale
    ForgetKeys { name: String },
}

#[derive(clap::Args)]
struct Grants {
    /// The device's name, or the start of its ID
    name: String,
    /// files, view, control or clipboard
    #[arg(required = true, value_name = "GRANT")]
    grants: Vec<String>,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let audit = AuditWriter::new(&context.options, &context.reporter);
    let outcome = act(args, context, |record, edit| {
        if let Some(event) = skybridge_endpoint::change_event(Clock::new().now(), record, edit) {
            audit.order(AuditOrder::Record(event.into()));
        }
    });
    audit.settle().await;
    outcome
}

fn act(
    args: Args,
    Context { options, reporter }: &Context,
    changed: impl Fn(&TrustRecord, Option<&DeviceEdit>),
) -> Result<()> {
    let home = Home::new(options)?;
    let edit = |name: &str, edit: DeviceEdit| -> Result<PairedDevice> {
        let record = home.edit(name, edit.clone())?;
        changed(&record, Some(&edit));
        let device = PairedDevice::from(&record);
        reporter.event("device", &device);
        Ok(device)
    };
    let tell_grants =
        |device: PairedDevice| format!("Grants of {}: {}.", device.name, grants(&device, ", "));
    reporter.status(&match args.action.unwrap_or(Action::List) {
        Action::List => return list(&home, reporter),
        Action::Rename { name, new } => {
            format!("It is now called {}.", edit(&name, DeviceEdit::Rename { name: new })?.name)
        }
        Action::Revoke { name } => {
            let record = home.revoke(&name)?;
            changed(&record, None);
            reporter.event("revoked", json!({"id": record.id(), "name": record.name()}));
            format!("Revoked {}.", record.name())
        }
        Action::Allow(Grants { name, grants }) => {
            tell_grants(edit(&name, DeviceEdit::Allow { grants })?)
        }
        Action::Deny(Grants { name, grants }) => {
            tell_grants(edit(&name, DeviceEdit::Deny { grants })?)
        }
        Action::ResetFloor { name } => format!(
            "{} may use classic cryptography, until it next uses post-quantum.",
            edit(&name, DeviceEdit::ResetFloor)?.name
        ),
        Action::RotateKeys => {
            home.rotate_kem_keys()?;
            reporter.event("rotated", ());
            "Done. To use xwing or mlkem768 with this device again, another must run \"devices \
             forget-keys\" and then connect with --policy strict-bootstrap."
                .into()
        }
        Action::ForgetKeys { name } => format!(
            "--policy strict-bootstrap will fetch {}'s keys when a suite needs them.",
            edit(&name, DeviceEdit::ForgetKeys)?.name
        ),
    });
    Ok(())
}

fn list(home: &Home, reporter: &Reporter) -> Result<()> {
    let pairings = home.pairings()?;
    // The name is last, since its width on a terminal cannot be known.
    let heading = ["ID", "FINGERPRINT", "GRANTS", "ASSURANCE", "FLOOR", "NAME"];
    let mut rows = vec![heading.map(String::from)];
    for device in pairings.directory.0.iter().map(PairedDevice::from) {
        reporter.event("device", &device);
        let grants = grants(&device, ",");
        let assurance = json!(device.assurance).as_str().unwrap_or_default().into();
        let floor = if device.post_quantum_floor { "post-quantum" } else { "none" };
        let id = device.id.chars().take(8).collect();
        rows.push([id, device.fingerprint, grants, assurance, floor.into(), device.name]);
    }
    if rows.len() > 1 {
        rows.iter().for_each(|row| reporter.result(&line(row, &rows)));
    }

    home.identity()?;
    pairings.problems.iter().skip(1).for_each(|problem| reporter.warn(&problem.message));
    if pairings.whole()?.0.is_empty() {
        reporter.status("No device is paired. Run \"skybridge-peer pair\" on two.");
    }
    Ok(())
}

fn line(row: &[String; 6], rows: &[[String; 6]]) -> String {
    let cells = row.iter().enumerate().map(|(column, cell)| {
        let width = rows.iter().map(|row| row[column].len()).max().unwrap_or_default();
        format!("{cell:width$}")
    });
    cells.collect::<Vec<_>>().join("  ").trim_end().into()
}

fn grants(device: &PairedDevice, separator: &str) -> String {
    let names: Vec<_> = device.grants.iter().map(ToString::to_string).collect();
    if names.is_empty() { "none".into() } else { names.join(separator) }
}
