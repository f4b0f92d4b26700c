//! The suites that authenticate with signatures.

use skybridge_crypto::Kem;
use skybridge_crypto::aead::Cipher;

use super::{Entry, Family, Suite};
use crate::KeyKind;

impl Suite {
    pub const XWING_FS: Self = Self(&COMPASS[0]);
    pub const XWING: Self = Self(&COMPASS[1]);
    pub const MLKEM768: Self = Self(&COMPASS[2]);
    pub const CLASSIC: Self = Self(&COMPASS[3]);
    pub const PQ1024: Self = Self(&PQ1024[0]);
}

pub(super) static COMPASS: [Entry; 4] = [
    Entry {
        id: 0x00f1,
        name: "xwing-fs",
        key_exchange: "ephemeral X-Wing",
        family: Family::VeiledCompass,
        kem: Kem::XWing,
        cipher: Cipher::Aes256Gcm,
        forward_secret: true,
        initiator_keys: &[KeyKind::MlDsa65],
        responder_keys: &[KeyKind::MlDsa65],
    },
    Entry {
        id: 0x0001,
        name: "xwing",
        key_exchange: "X-Wing to a static key",
        family: Family::Compass,
        kem: Kem::XWing,
        cipher: Cipher::Aes256Gcm,
        forward_secret: false,
        initiator_keys: &[KeyKind::MlDsa65],
        responder_keys: &[KeyKind::MlDsa65, KeyKind::XWing],
    },
    Entry {
        id: 0x0101,
        name: "mlkem768",
        key_exchange: "ML-KEM-768 to a static key",
        family: Family::Compass,
        kem: Kem::MlKem768,
        cipher: Cipher::Aes256Gcm,
        forward_secret: false,
        initiator_keys: &[KeyKind::MlDsa65],
        responder_keys: &[KeyKind::MlDsa65, KeyKind::MlKem768],
    },
    Entry {
        id: 0x1001,
        name: "classic",
        key_exchange: "ephemeral X25519",
        family: Family::Compass,
        kem: Kem::X25519,
        cipher: Cipher::Aes256Gcm,
        forward_secret: true,
        initiator_keys: &[KeyKind::Ed25519],
        responder_keys: &[KeyKind::Ed25519],
    },
];

pub(super) static PQ1024: [Entry; 4] = [
    pq1024(0x0301, "pq1024", Cipher::Aes256Gcm),
    pq1024(0x0302, "pq1024-gcm-siv", Cipher::Aes256GcmSiv),
    pq1024(0x0303, "pq1024-ascon", Cipher::Ascon),
    pq1024(0x0304, "pq1024-deoxys", Cipher::DeoxysII),
];

const fn pq1024(id: u16, name: &'static str, cipher: Cipher) -> Entry {
    Entry {
        id,
        name,
        key_exchange: "ephemeral ML-KEM-1024",
        family: Family::Pq1024,
        kem: Kem::MlKem1024,
        cipher,
        forward_secret: true,
        initiator_keys: &[KeyKind::MlDsa65],
        responder_keys: &[KeyKind::MlDsa65],
    }
}
