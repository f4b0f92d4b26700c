//! Every build has this command's flags and help. Only one with displays has its body.

mod args;
#[cfg(feature = "desktop")]
mod sharing;

use std::io::ErrorKind;

use skybridge_base::{Failure, FailureCode, Result, text};

pub use self::args::Args;
use crate::Context;
use crate::hosting::{Hosting, NativeProgram};

#[cfg_attr(not(feature = "desktop"), allow(unused_variables))]
pub async fn run(args: Args, context: &Context) -> Result<()> {
    match &context.hosting {
        #[cfg(feature = "desktop")]
        Hosting::Displays(displays) => sharing::run(args, &**displays, context).await,
        Hosting::NativeProgram(program) => hand_over(&**program, context).await,
        _ => {
            let message = "This command shares only a Linux desktop. To show this one, view only, \
                 open the SkyBridge page in a browser and choose \"Share this screen\".";
            Err(Failure::new(FailureCode::Unsupported, message))
        }
    }
}

async fn hand_over(program: &dyn NativeProgram, context: &Context) -> Result<()> {
    let flags = context.arguments.iter().take_while(|word| *word != "--").cloned();
    let status = program.run(flags.chain(["--end-with-parent".into()]).collect()).await;
    status.map(|status| context.set_status(status)).map_err(|error| {
        let cause = text::inert(&error.to_string());
        if error.kind() == ErrorKind::Interrupted {
            let message = format!("skybridge-peer was ended by {cause}.");
            return Failure::new(FailureCode::Internal, message);
        }
        let message = format!(
            "Sharing a desktop needs skybridge-peer, which did not start ({cause}). Build it in a \
             SkyBridge checkout with \"npm run build -- peer\", then put it on PATH or name it in \
             SKYBRIDGE_PEER."
        );
        Failure::new(FailureCode::Unsupported, message)
    })
}
