use serde_json::json;
use skybridge_base::Result;
use skybridge_device::Home;
use skybridge_endpoint::{DeviceEdit, PairedDevice};

use crate::Context;
use crate::ui::{Reporter, table};

/// For the help of every command that asks for a grant.
pub const GRANTS: &str = "\
A grant lets a paired device do something here without anyone being asked:
  files      Send files to \"listen\"; send and fetch them in \"host --unattended\"
  view       See and hear this desktop while \"host --unattended\" runs
  control    Use the keyboard and pointer too, while nobody else has control
  clipboard  Read and set the clipboard, while it has control";

/// List paired devices, and say what each may do
#[derive(clap::Args)]
#[command(after_help = format!("Example:\n  skybridge devices allow laptop files\n\n{GRANTS}"))]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the paired devices, as with no command
    #[command(after_help = "Example:\n  skybridge devices list")]
    List,
    /// Give a device grants
    #[command(after_help = format!("Example:\n  skybridge devices allow laptop view control\n\n{GRANTS}"))]
    Allow(Grants),
    /// Take grants back, and end the connections that use them
    #[command(after_help = format!("Example:\n  skybridge devices deny laptop control\n\n{GRANTS}"))]
    Deny(Grants),
    /// Change what a device is called here
    #[command(after_help = "Example:\n  skybridge devices rename laptop old-laptop")]
    Rename {
        #[command(flatten)]
        device: Device,
        /// Its new name
        new: String,
    },
    /// Forget a device, and end its connections
    #[command(after_help = "Example:\n  skybridge devices revoke old-laptop")]
    Revoke(Device),
    /// Let a device that has used post-quantum security go without
    #[command(after_help = "Example:\n  skybridge devices reset-floor laptop")]
    ResetFloor(Device),
    /// Replace this device's keys for the suites xwing and mlkem768
    #[command(after_help = "Example:\n  skybridge devices rotate-keys")]
    RotateKeys,
    /// Mark a device's keys as stale, after it has run rotate-keys
    #[command(after_help = "Example:\n  skybridge devices forget-keys laptop")]
    ForgetKeys(Device),
}

#[derive(clap::Args)]
struct Device {
    /// The device's name, or the start of its ID
    name: String,
}

#[derive(clap::Args)]
struct Grants {
    #[command(flatten)]
    device: Device,
    /// One or more of the grants above
    #[arg(required = true, value_name = "GRANT", hide_possible_values = true)]
    #[arg(value_parser = ["files", "view", "control", "clipboard"])]
    grants: Vec<String>,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let (own, Context { reporter, program, .. }) = (context.device()?, context);
    let edit = async |device: Device, edit: DeviceEdit| -> Result<PairedDevice> {
        let device = PairedDevice::from(&own.edit_device(&device.name, edit).await?);
        reporter.event("device", &device);
        Ok(device)
    };
    let tell_grants =
        |device: PairedDevice| format!("Grants of {}: {}.", device.name, grants(&device, ", "));
    reporter.status(&match args.action.unwrap_or(Action::List) {
        Action::List => return list(own.home()?, reporter),
        Action::Allow(Grants { device, grants }) => {
            tell_grants(edit(device, DeviceEdit::Allow { grants }).await?)
        }
        Action::Deny(Grants { device, grants }) => {
            tell_grants(edit(device, DeviceEdit::Deny { grants }).await?)
        }
        Action::Rename { device, new } => {
            let device = edit(device, DeviceEdit::Rename { name: new }).await?;
            format!("It is now called {}.", device.name)
        }
        Action::Revoke(Device { name }) => {
            let record = own.revoke_device(&name).await?;
            reporter.event("revoked", json!({"id": record.id(), "name": record.name()}));
            format!("Revoked {}.", record.name())
        }
        Action::ResetFloor(device) => format!(
            "{} may use classic cryptography, until it next uses post-quantum.",
            edit(device, DeviceEdit::ResetFloor).await?.name
        ),
        Action::RotateKeys => {
            own.home()?.rotate_kem_keys().await?;
            reporter.event("rotated", ());
            format!(
                "Done. To use xwing or mlkem768 with this device again, another must run \
                 \"{program} devices forget-keys\" and then connect with --policy strict-bootstrap."
            )
        }
        Action::ForgetKeys(device) => format!(
            "--policy strict-bootstrap will fetch {}'s keys when a suite needs them.",
            edit(device, DeviceEdit::ForgetKeys).await?.name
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
        reporter.result(&table(&rows));
    }

    home.identity()?;
    pairings.problems.iter().skip(1).for_each(|problem| reporter.warn(&problem.message));
    if pairings.whole()?.0.is_empty() {
        reporter.status(&format!("No device is paired. Run \"{} pair\" on two.", reporter.program));
    }
    Ok(())
}

fn grants(device: &PairedDevice, separator: &str) -> String {
    let names: Vec<_> = device.grants.iter().map(ToString::to_string).collect();
    if names.is_empty() { "none".into() } else { names.join(separator) }
}
