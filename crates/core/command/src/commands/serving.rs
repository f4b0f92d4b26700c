//! The flags and faults that a relay's server and a hop's share.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use clap::ValueHint;
use skybridge_base::{Failure, FailureCode, Result, text};
use skybridge_device::system::{reason, shown};

use crate::Context;

const LONGEST_PEM: usize = 1 << 20;

#[derive(clap::Args)]
pub struct TlsFiles {
    /// Serve TLS with this certificate chain, in PEM
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    tls_cert: Option<PathBuf>,

    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    tls_key: Option<PathBuf>,
}

impl TlsFiles {
    /// The chain and its key.
    pub fn read(&self, context: &Context) -> Result<Option<(Vec<u8>, Vec<u8>)>> {
        let read = |path| {
            let bytes = context.system.files.read(path, 0, LONGEST_PEM);
            bytes.map_err(|error| unusable(&format!("{}: {}", shown(path), reason(&error))))
        };
        match (&self.tls_cert, &self.tls_key) {
            (Some(chain), Some(key)) => Ok(Some((read(chain)?, read(key)?))),
            (None, None) => Ok(None),
            _ => Err(context.mistake("Give both --tls-cert and --tls-key, or neither.")),
        }
    }
}

fn unusable(cause: &str) -> Failure {
    Failure::new(
        FailureCode::Usage,
        format!("--tls-cert and --tls-key must name a matching pair of PEM files ({cause})."),
    )
}

pub fn cannot_listen(host: &str, port: u16, error: &io::Error) -> Failure {
    let cause = match error.kind() {
        ErrorKind::InvalidData => return unusable(&reason(error)),
        ErrorKind::AddrInUse => {
            "something else is listening there. Choose another --port, or 0 for any"
        }
        ErrorKind::PermissionDenied => {
            "this user may not use that port. Choose a --port above 1023"
        }
        ErrorKind::AddrNotAvailable => "that is not an address of this machine. Check --host",
        _ => &reason(error),
    };
    let message = format!("Cannot listen on port {port} of {}: {cause}.", text::inert(host));
    Failure::new(FailureCode::RelayUnreachable, message)
}
