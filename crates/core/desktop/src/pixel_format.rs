//! The ways in which a Wayland compositor may pack a pixel, and how each becomes four bytes.

use crate::PixelOrder;

/// Each format's four-character codes, without and with alpha, its bytes, and the lowest bit of its
/// red, green and blue in a little-endian word. Then the bits that each colour has.
const FORMATS: [(&[&[u8; 4]], PixelFormat); 12] = [
    (&[b"XR24", b"AR24"], PixelFormat::new(4, [16, 8, 0], [8; 3])),
    (&[b"XB24", b"AB24"], PixelFormat::new(4, [0, 8, 16], [8; 3])),
    (&[b"RX24", b"RA24"], PixelFormat::new(4, [24, 16, 8], [8; 3])),
    (&[b"BX24", b"BA24"], PixelFormat::new(4, [8, 16, 24], [8; 3])),
    (&[b"RG24"], PixelFormat::new(3, [16, 8, 0], [8; 3])),
    (&[b"BG24"], PixelFormat::new(3, [0, 8, 16], [8; 3])),
    (&[b"XR30", b"AR30"], PixelFormat::new(4, [20, 10, 0], [10; 3])),
    (&[b"XB30", b"AB30"], PixelFormat::new(4, [0, 10, 20], [10; 3])),
    (&[b"RX30", b"RA30"], PixelFormat::new(4, [22, 12, 2], [10; 3])),
    (&[b"BX30", b"BA30"], PixelFormat::new(4, [2, 12, 22], [10; 3])),
    (&[b"RG16"], PixelFormat::new(2, [11, 5, 0], [5, 6, 5])),
    (&[b"BG16"], PixelFormat::new(2, [0, 5, 11], [5, 6, 5])),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PixelFormat {
    bytes: usize,
    shifts: [u8; 3],
    depths: [u8; 3],
}

impl PixelFormat {
    const fn new(bytes: usize, shifts: [u8; 3], depths: [u8; 3]) -> Self {
        Self { bytes, shifts, depths }
    }

    /// By its number in `wl_shm.format`, which is DRM's code for all but the two commonest.
    pub fn from_wayland(number: u32) -> Option<Self> {
        let code = if number <= 1 { *b"XR24" } else { number.to_le_bytes() };
        FORMATS.into_iter().find(|(codes, _)| codes.contains(&&code)).map(|(_, format)| format)
    }

    pub fn bytes_per_pixel(self) -> usize {
        self.bytes
    }

    /// Of what [`Self::unpack`] gives.
    pub fn order(self) -> PixelOrder {
        if self.shifts == [16, 8, 0] { PixelOrder::Bgrx } else { PixelOrder::Rgbx }
    }

    /// Appends four bytes to `output` for each pixel.
    pub fn unpack(self, packed: &[u8], output: &mut Vec<u8>) {
        match (self.bytes, self.shifts) {
            (4, [16, 8, 0] | [0, 8, 16]) => output.extend_from_slice(packed),
            (3, _) => {
                output.extend(packed.as_chunks().0.iter().flat_map(|&[a, b, c]| [a, b, c, 0]))
            }
            _ => output.extend(packed.chunks_exact(self.bytes).flat_map(|it| self.to_rgbx(it))),
        }
    }

    fn to_rgbx(self, pixel: &[u8]) -> [u8; 4] {
        let word = pixel.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        let channel = |at: usize| {
            let depth = self.depths[at];
            let value = word >> self.shifts[at] & ((1 << depth) - 1);
            // Repeating the bits makes the brightest value 255 at any depth.
            ((value << depth | value) >> (2 * depth - 8)) as u8
        };
        [channel(0), channel(1), channel(2), 0]
    }
}
