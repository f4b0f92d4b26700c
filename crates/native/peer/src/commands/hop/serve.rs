use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use rustls::ServerConfig;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::json;
use skybridge_base::{Failure, FailureCode, Result, text};
use skybridge_onion::{DirectoryEvent, Hop, HopConfig};
use tokio::net::TcpListener;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use crate::cli::{Context, Reporter, interrupt};
use crate::driver::circuits::{fetch, serve_passage};
use crate::driver::{Clock, RouteOptions, seed};
use crate::home::Home;

const FETCH_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The address to listen on; :: for all
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1")]
    host: String,

    /// The port to listen on; 0 picks one
    #[arg(long, default_value_t = 8421)]
    port: u16,

    /// Where others reach this hop, if not where it listens
    #[arg(long, value_name = "URL")]
    address: Option<String>,

    /// A relay that circuits may reach from here; give it once for each
    #[arg(long, value_name = "URL")]
    exit: Vec<String>,

    /// The hops to extend to: ADDRESS#PIN or a file [default: hops.txt in the home folder]
    #[arg(long, value_name = "LIST")]
    directory: Option<String>,

    /// The most circuits at once [default: 400]
    #[arg(long, value_name = "COUNT")]
    max_circuits: Option<u32>,

    /// Serve TLS with this certificate chain, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,

    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
}

pub async fn run(args: Args, Context { options, reporter }: &Context) -> Result<()> {
    interrupt::catch();
    let home = Home::new(options)?;
    let files = args.tls_cert.as_deref().zip(args.tls_key.as_deref());
    let tls = files.map(|(cert, key)| acceptor(cert, key)).transpose()?;
    let cannot_listen = |error| {
        let message = format!("Cannot listen on port {} of {}: {error}.", args.port, args.host);
        Failure::new(FailureCode::RelayUnreachable, text::inert(&message))
    };
    let listener = TcpListener::bind((&*args.host, args.port)).await.map_err(cannot_listen)?;
    let scheme = if tls.is_some() { "https" } else { "http" };
    let bound = format!("{scheme}://{}", listener.local_addr().map_err(cannot_listen)?);

    let directory = args.directory.or_else(|| home.hop_list().to_str().map(String::from));
    let message = "Name the list with --directory, as the path of this home is not UTF-8.";
    let config = HopConfig {
        address: args.address.unwrap_or_else(|| bound.clone()),
        exits: args.exit,
        directory: directory.ok_or_else(|| Failure::new(FailureCode::Usage, message))?,
        max_circuits: args.max_circuits,
    };
    let hop = Hop::new(&config, &home.hop_seed()?, skybridge_oqs::provider(), &seed()?)?;
    reporter.event("listening", json!({ "url": bound, "descriptor": hop.descriptor() }));
    reporter.result(&hop.descriptor());
    reporter.status(&format!("The hop listens at {bound}."));

    let route = RouteOptions { relay: None, ca: options.ca.as_ref().map(Into::into), home: None };
    let clock = Rc::new(Clock::new());
    tokio::select! {
        _ = interrupt::interrupted() => {}
        () = follow_directory(&hop, &route, &clock, reporter) => {}
        () = take_callers(&hop, (listener, tls), &route, &clock) => {}
    }
    Ok(())
}

async fn take_callers(
    hop: &Hop,
    (listener, tls): (TcpListener, Option<TlsAcceptor>),
    route: &RouteOptions,
    clock: &Rc<Clock>,
) {
    loop {
        let Ok((stream, caller)) = listener.accept().await else {
            // Out of file descriptors, most likely, until some circuit ends.
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        if let Some(passage) = hop.admit(clock.now(), caller.ip()) {
            let (call, route, clock) = ((stream, tls.clone()), route.clone(), clock.clone());
            tokio::task::spawn_local(async move {
                serve_passage(passage, call, route, &clock).await;
            });
        }
    }
}

async fn follow_directory(hop: &Hop, route: &RouteOptions, clock: &Clock, reporter: &Reporter) {
    loop {
        let fetched = timeout(FETCH_TIMEOUT, fetch(hop.directory_source(), route.clone())).await;
        let fetched = fetched.unwrap_or_else(|_| Err("no answer in 10 s".into()));
        let refresh = hop.refresh(clock.now(), fetched.as_deref().map_err(String::as_str));
        match refresh.event {
            Some(DirectoryEvent::Loaded { hops, expires, listed }) => {
                let fields = json!({ "hops": hops, "expires": expires, "listed": listed });
                reporter.event("directory", fields);
                let place =
                    if listed { "this one among them" } else { "but not this one as it is" };
                reporter.status(&format!("The list has {hops} hops, {place}."));
            }
            Some(DirectoryEvent::Trouble { message }) => reporter.warn(&message),
            None => {}
        }
        sleep(Duration::from_millis(refresh.wait_ms.into())).await;
    }
}

fn acceptor(cert: &Path, key: &Path) -> Result<TlsAcceptor> {
    let configure = || -> Result<_, Box<dyn std::error::Error>> {
        let chain = CertificateDer::pem_file_iter(cert)?.collect::<Result<_, _>>()?;
        Ok(ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, PrivateKeyDer::from_pem_file(key)?)?)
    };
    configure().map(|config| Arc::new(config).into()).map_err(|error| {
        let advice = "--tls-cert and --tls-key must name a matching pair of PEM files";
        Failure::new(FailureCode::Usage, text::inert(&format!("{advice} ({error}).")))
    })
}
