use std::io;
use std::time::{Duration, SystemTime};

use data_encoding::BASE64;
use rcgen::{CertificateParams, DnType, ExtendedKeyUsagePurpose, KeyPair, SanType};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// A certificate and its key, in PEM. It is signed by nobody and stored nowhere, and only makes a
/// browser treat the page as secure.
pub fn self_signed() -> io::Result<(String, String)> {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "SkyBridge");
    // The other machine's clock may be behind.
    params.not_before = (SystemTime::now() - DAY).into();
    params.not_after = (SystemTime::now() + 30 * DAY).into();
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    params.subject_alt_names =
        if_addrs::get_if_addrs()?.iter().map(|it| SanType::IpAddress(it.ip())).collect();
    let key = KeyPair::generate().map_err(io::Error::other)?;
    let certificate = params.self_signed(&key).map_err(io::Error::other)?;
    Ok((pem("CERTIFICATE", certificate.der()), pem("PRIVATE KEY", key.serialized_der())))
}

fn pem(label: &str, der: &[u8]) -> String {
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", BASE64.encode(der))
}
