//! The layers of one circuit, as the client holds them.

use skybridge_base::Result;
use skybridge_crypto::{Provider, Rng};

use super::paths::Path;
use crate::HOPS;
use crate::cell::{self, Cell, Content, out_of_turn};
use crate::directory::Listing;
use crate::layer::Layer;
use crate::ntor::{Begun, Variant};

#[derive(Debug)]
pub struct Circuit {
    pub path: Path,
    /// One for each hop that has answered, the guard's first.
    layers: Vec<Layer>,
    handshake: Option<Begun>,
}

impl Circuit {
    pub fn new(path: Path) -> Self {
        Self { path, layers: Vec::with_capacity(HOPS), handshake: None }
    }

    pub fn is_complete(&self) -> bool {
        self.layers.len() == HOPS
    }

    /// The hop that is being added, or the exit once there is none.
    pub fn frontier(&self) -> &Listing {
        &self.path[self.layers.len().min(HOPS - 1)]
    }

    /// The cell that asks for one more hop.
    pub fn extend(&mut self, provider: &dyn Provider, rng: &mut Rng) -> Result<Vec<u8>> {
        let begun = Variant::AUTHENTICATED.begin(provider, &self.frontier().keys, rng)?;
        let onionskin = begun.onionskin();
        let cell = if self.layers.is_empty() {
            cell::create(0, onionskin)
        } else {
            self.wrap(Content::Extend { onionskin })
        };
        self.handshake = Some(begun);
        Ok(cell)
    }

    pub fn extended(&mut self, reply: &[u8]) -> Result<()> {
        let keys = self.handshake.take().ok_or_else(out_of_turn)?.finish(reply)?;
        self.layers.push(Layer::new(&keys, self.layers.len() as u8));
        Ok(())
    }

    pub fn wrap(&mut self, content: Content<'_>) -> Vec<u8> {
        let mut cell = content.into_cell();
        self.seal(&mut cell);
        cell.into()
    }

    /// For the last hop so far.
    pub fn seal(&mut self, cell: &mut Cell) {
        if let Some((last, before)) = self.layers.split_last_mut() {
            last.forward.seal(cell);
            before.iter_mut().for_each(|layer| layer.forward.mask(cell));
        }
    }

    pub fn open<'a>(&mut self, cell: &'a mut Cell) -> Result<Content<'a>> {
        let Some((last, before)) = self.layers.split_last_mut() else {
            return cell::read_created(cell).map(|reply| Content::Extended { reply });
        };
        before.iter_mut().for_each(|layer| layer.backward.mask(cell));
        last.backward.open(cell)
    }
}
