//! Both ends of a rustls handshake, in memory: TLS 1.3, X25519MLKEM768, a self-signed Ed25519
//! certificate on each side, and no resumption.

use std::error::Error;
use std::sync::Arc;

use rustls::client::Resumption;
use rustls::crypto::{CryptoProvider, aws_lc_rs};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{
    ClientConfig, ClientConnection, Connection, HandshakeKind, RootCertStore, ServerConfig,
    ServerConnection,
};
use skybridge_base::{Failure, FailureCode, Result};

use super::{Workload, ensure};

type Attempt<T> = Result<T, Box<dyn Error>>;

const NAME: &str = "localhost";

pub fn mutual() -> Result<Workload> {
    let failure = |error: Box<dyn Error>| Failure::new(FailureCode::Internal, error.to_string());
    let (client, server) = configure().map_err(failure)?;
    Ok(Box::new(move || shake_hands(&client, &server).map_err(failure)))
}

fn configure() -> Attempt<(Arc<ClientConfig>, Arc<ServerConfig>)> {
    let kx_groups = vec![aws_lc_rs::kx_group::X25519MLKEM768];
    let provider = Arc::new(CryptoProvider { kx_groups, ..aws_lc_rs::default_provider() });
    let (client, server) = (Credentials::new()?, Credentials::new()?);

    let mut client_config = ClientConfig::builder_with_provider(provider.clone())
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_root_certificates(server.as_root)
        .with_client_auth_cert(client.chain, client.key)?;
    client_config.resumption = Resumption::disabled();

    let verifier = WebPkiClientVerifier::builder_with_provider(client.as_root, provider.clone());
    let mut server_config = ServerConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&rustls::version::TLS13])?
        .with_client_cert_verifier(verifier.build()?)
        .with_single_cert(server.chain, server.key)?;
    server_config.send_tls13_tickets = 0;
    Ok((client_config.into(), server_config.into()))
}

struct Credentials {
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
    as_root: Arc<RootCertStore>,
}

impl Credentials {
    fn new() -> Attempt<Self> {
        let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ED25519)?;
        let certificate = rcgen::CertificateParams::new([NAME.into()])?.self_signed(&key)?;
        let mut roots = RootCertStore::empty();
        roots.add(certificate.der().clone())?;
        let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
        Ok(Self { chain: vec![certificate.into()], key, as_root: roots.into() })
    }
}

fn shake_hands(client: &Arc<ClientConfig>, server: &Arc<ServerConfig>) -> Attempt<()> {
    let mut sides: [Connection; 2] = [
        ClientConnection::new(client.clone(), NAME.try_into()?)?.into(),
        ServerConnection::new(server.clone())?.into(),
    ];
    for turn in [0, 1, 0] {
        let mut flight = Vec::new();
        while sides[turn].wants_write() {
            sides[turn].write_tls(&mut flight)?;
        }
        let mut unread = flight.as_slice();
        while !unread.is_empty() {
            sides[1 - turn].read_tls(&mut unread)?;
            sides[1 - turn].process_new_packets()?;
        }
    }
    Ok(ensure(sides.iter().all(|side| {
        let is_full = side.handshake_kind() == Some(HandshakeKind::Full);
        is_full && !side.is_handshaking() && side.peer_certificates().is_some()
    }))?)
}
