//! The encryption between the client and one hop.
//!
//! The circuit's last hop seals and opens cells with ChaCha20-Poly1305. Each hop before it adds or
//! removes plain ChaCha20, so a cell keeps its size. Nonces count cells, so one that is dropped,
//! repeated or moved fails the last hop's tag, as an altered one does.

use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher};
use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit};
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_crypto::Secret;

use crate::cell::{CELL_LEN, Cell, Content, TAG_LEN};
use crate::ntor::CircuitKeys;

#[derive(Debug)]
pub struct Layer {
    /// Away from the client.
    pub forward: Lane,
    pub backward: Lane,
}

impl Layer {
    /// The position enters every nonce, so a hop that was told a false one cannot be used.
    pub fn new(keys: &CircuitKeys, position: u8) -> Self {
        let lane = |index: usize| Lane {
            key: Secret::fill(|key| key.copy_from_slice(&keys.expose()[32 * index..][..32])),
            iv: Secret::fill(|iv| iv.copy_from_slice(&keys.expose()[64 + 8 * index..][..8])),
            position,
            cells: 0,
        };
        Self { forward: lane(0), backward: lane(1) }
    }
}

/// One direction of a layer.
#[derive(Debug)]
pub struct Lane {
    key: Secret<32>,
    iv: Secret<8>,
    position: u8,
    cells: u64,
}

impl Lane {
    /// Adds this layer, or removes it.
    pub fn mask(&mut self, cell: &mut Cell) {
        let nonce = self.spend_nonce();
        ChaCha20::new(self.key.expose().into(), &nonce.into()).apply_keystream(cell);
    }

    pub fn seal(&mut self, cell: &mut Cell) {
        let nonce = self.spend_nonce();
        let (content, tag) = cell.split_at_mut(CELL_LEN - TAG_LEN);
        let Ok(made) = self.aead().encrypt_inout_detached(&nonce.into(), &[], content.into())
        else {
            unreachable!("only a plaintext of 256 GiB is refused")
        };
        tag.copy_from_slice(&made);
    }

    pub fn open<'a>(&mut self, cell: &'a mut Cell) -> Result<Content<'a>> {
        let altered = || Failure::new(FailureCode::RecordAltered, "A cell was altered.");
        let nonce = self.spend_nonce();
        let (content, tag) = cell.split_last_chunk_mut::<TAG_LEN>().ok_or_else(altered)?;
        self.aead()
            .decrypt_inout_detached(&nonce.into(), &[], (&mut *content).into(), &(*tag).into())
            .map_err(|_| altered())?;
        Content::read(content)
    }

    fn aead(&self) -> ChaCha20Poly1305 {
        ChaCha20Poly1305::new(self.key.expose().into())
    }

    fn spend_nonce(&mut self) -> [u8; 12] {
        let mut nonce = [self.position, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        let counter = u64::from_le_bytes(*self.iv.expose()) ^ self.cells;
        nonce[4..].copy_from_slice(&counter.to_le_bytes());
        self.cells += 1;
        nonce
    }
}
