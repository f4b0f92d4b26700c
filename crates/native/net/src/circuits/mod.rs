//! The sockets of circuits, for their user and for a hop.

pub mod socket;
mod tunnel;

use std::io::{self, Read};

use skybridge_device::system::{first_message, reason};
use skybridge_onion::Source;
pub(crate) use tunnel::run as run_tunnel;

use self::socket::Socket;
use super::RouteOptions;

/// Gets a list of hops. The error is the reason that the user may be shown.
async fn fetch(source: Source, route: RouteOptions) -> Result<Vec<u8>, String> {
    match source {
        Source::File { path } => {
            let reading = tokio::task::spawn_blocking(move || read(&path));
            reading.await.map_err(|error| error.to_string())?.map_err(|error| reason(&error))
        }
        Source::Socket { url } => first_message(Box::new(Socket::dial(url, route))).await,
    }
}

/// One byte too many is kept, so that a file which is too long is refused as that.
fn read(path: &str) -> io::Result<Vec<u8>> {
    if !std::fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(Source::MAX_LEN as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
