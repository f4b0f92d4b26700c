//! TLS under the system's authorities, or those in `SSL_CERT_FILE`, and any that the user adds.

use std::io;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{CertificateError, ClientConfig, RootCertStore};
use skybridge_base::{Advice, Failure, FailureCode, Result};
use skybridge_device::system::{reason, shown};
use tokio_rustls::TlsConnector;

use super::Stream;
use crate::link;

/// Read once, since a hop dials for every circuit.
static SYSTEM: LazyLock<Vec<CertificateDer<'static>>> =
    LazyLock::new(|| rustls_native_certs::load_native_certs().certs);

/// The authorities beside the system's.
#[derive(Debug, Default)]
pub struct Trust(Vec<CertificateDer<'static>>);

impl Trust {
    pub fn read(ca: Option<&Path>) -> Result<Self> {
        let mut added = ca.map(read_ca_file).transpose()?.unwrap_or_default();
        // This variable may be meant for another program, so a fault in it is passed over.
        if let Some(file) = std::env::var_os("NODE_EXTRA_CA_CERTS") {
            added.extend(read_ca_file(file.as_ref()).unwrap_or_default());
        }
        Ok(Self(added))
    }

    pub async fn secure(
        &self,
        stream: Box<dyn Stream>,
        host: &str,
    ) -> Result<Box<dyn Stream>, String> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(SYSTEM.iter().cloned());
        roots.add_parsable_certificates(self.0.iter().cloned());
        let config = ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let name = ServerName::try_from(host.to_owned()).map_err(|error| error.to_string())?;
        let secured = TlsConnector::from(Arc::new(config)).connect(name, stream).await;
        Ok(Box::new(secured.map_err(|error| describe(&error))?))
    }
}

fn read_ca_file(file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let unusable = |cause: &str| {
        let message = format!("Cannot use the CA file {}: {cause}.", shown(file));
        Failure::new(FailureCode::Usage, message).advising(Advice::NameAuthorities)
    };
    let pem = std::fs::read(file).map_err(|error| unusable(&reason(&error)))?;
    let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&pem);
    let certificates: Vec<_> = CertificateDer::pem_slice_iter(pem).flatten().collect();
    if certificates.is_empty() {
        return Err(unusable("it holds no certificate in PEM"));
    }
    Ok(certificates)
}

fn describe(error: &io::Error) -> String {
    match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) => {
            "its certificate is from an unknown authority; name that with --ca FILE".into()
        }
        // A plain `openssl req -x509` makes such a one.
        Some(rustls::Error::InvalidCertificate(CertificateError::Other(cause)))
            if cause.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity) =>
        {
            "its certificate is marked as an authority; make one with CA:FALSE".into()
        }
        _ => link::describe(error),
    }
}
