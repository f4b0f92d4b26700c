//! What a cell holds, under its layers.

use skybridge_base::{Failure, Reader, Result};

use crate::ntor::Variant;

/// An onionskin fits in one, and the work for each cell is small beside its cipher's.
pub const CELL_LEN: usize = 4096;
pub const TAG_LEN: usize = 16;
const HEADER_LEN: usize = 3;
pub const MAX_BODY: usize = CELL_LEN - HEADER_LEN - TAG_LEN;
/// The most cells in one WebSocket message.
pub const MAX_BATCH: usize = 64;

const VERSION: u8 = 1;

pub type Cell = [u8; CELL_LEN];

pub fn cells(message: &mut [u8]) -> Result<&mut [Cell]> {
    match message.as_chunks_mut() {
        (cells, []) if (1..=MAX_BATCH).contains(&cells.len()) => Ok(cells),
        _ => Err(Failure::violation("a message that is not whole cells")),
    }
}

/// The first cell to a hop, which has no layer yet. `position` counts from zero.
pub fn create(position: u8, onionskin: &[u8]) -> Vec<u8> {
    padded(&[&[VERSION, position], onionskin].concat())
}

pub fn read_create(cell: &Cell) -> Result<(u8, &[u8])> {
    match unpadded(cell, 2 + Variant::AUTHENTICATED.onionskin_len())? {
        [VERSION, position, onionskin @ ..] => Ok((*position, onionskin)),
        _ => Err(Failure::violation("a circuit of another version")),
    }
}

/// The first cell from a hop.
pub fn created(reply: &[u8]) -> Vec<u8> {
    padded(reply)
}

pub fn read_created(cell: &Cell) -> Result<&[u8]> {
    unpadded(cell, Variant::AUTHENTICATED.reply_len())
}

fn padded(content: &[u8]) -> Vec<u8> {
    let mut cell = content.to_vec();
    cell.resize(CELL_LEN, 0);
    cell
}

fn unpadded(cell: &Cell, len: usize) -> Result<&[u8]> {
    let (content, padding) = cell.split_at(len);
    let is_blank = padding.iter().all(|&byte| byte == 0);
    is_blank.then_some(content).ok_or_else(|| Failure::violation("a malformed first cell"))
}

/// What the client and the circuit's last hop say to each other.
#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    Extend { onionskin: &'a [u8] },
    Extended { reply: &'a [u8] },
    Open { url: &'a str },
    Opened,
    Data { piece: Piece, bytes: &'a [u8] },
    Credit { cells: u16 },
    End(Ending),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    /// More of the message follows.
    Part,
    EndOfBinary,
    EndOfText,
}

/// Why a hop ends a circuit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The next hop or the relay is not on its list.
    Unlisted = 0,
    Unreachable = 1,
    RelayClosed = 2,
}

impl<'a> Content<'a> {
    /// `cell` is blank, and no body is longer than [`MAX_BODY`].
    pub fn write(self, cell: &mut Cell) {
        let (kind, body): (u8, &[u8]) = match self {
            Content::Extend { onionskin } => (1, onionskin),
            Content::Extended { reply } => (2, reply),
            Content::Open { url } => (3, url.as_bytes()),
            Content::Opened => (4, &[]),
            Content::Data { piece: Piece::Part, bytes } => (5, bytes),
            Content::Data { piece: Piece::EndOfBinary, bytes } => (6, bytes),
            Content::Data { piece: Piece::EndOfText, bytes } => (7, bytes),
            Content::Credit { cells } => (8, &cells.to_le_bytes()),
            Content::End(ending) => (9, &[ending as u8]),
        };
        let [low, high] = (body.len() as u16).to_le_bytes();
        cell[..HEADER_LEN].copy_from_slice(&[kind, low, high]);
        cell[HEADER_LEN..][..body.len()].copy_from_slice(body);
    }

    pub fn read(plaintext: &'a [u8]) -> Result<Self> {
        let mut reader = Reader::new("cell", plaintext);
        Ok(match (reader.u8()?, reader.vec16()?) {
            (1, onionskin) => Content::Extend { onionskin },
            (2, reply) => Content::Extended { reply },
            (3, url) => Content::Open { url: str::from_utf8(url).map_err(|_| reader.malformed())? },
            (4, []) => Content::Opened,
            (5, bytes) => Content::Data { piece: Piece::Part, bytes },
            (6, bytes) => Content::Data { piece: Piece::EndOfBinary, bytes },
            (7, bytes) => Content::Data { piece: Piece::EndOfText, bytes },
            (8, &[low, high]) => Content::Credit { cells: u16::from_le_bytes([low, high]) },
            (9, [0]) => Content::End(Ending::Unlisted),
            (9, [1]) => Content::End(Ending::Unreachable),
            (9, [2]) => Content::End(Ending::RelayClosed),
            _ => return Err(reader.malformed()),
        })
    }

    pub fn into_cell(self) -> Cell {
        let mut cell = [0; CELL_LEN];
        self.write(&mut cell);
        cell
    }
}

pub fn out_of_turn() -> Failure {
    Failure::violation("a cell out of turn")
}
