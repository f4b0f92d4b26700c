use skybridge_desktop::{PixelFormat, PixelOrder};

fn unpacked(number: u32, pixel: &[u8]) -> [u8; 3] {
    let (format, mut output) = (PixelFormat::from_wayland(number).unwrap(), Vec::new());
    assert_eq!(format.bytes_per_pixel(), pixel.len());
    format.unpack(&pixel.repeat(3), &mut output);
    assert_eq!(output.len(), 12);
    match format.order() {
        PixelOrder::Rgbx => [output[8], output[9], output[10]],
        PixelOrder::Bgrx => [output[10], output[9], output[8]],
    }
}

/// The numbers are those of `wl_shm.format`, whose names list a word's fields from its top bit.
#[test]
fn every_format_gives_the_same_orange() {
    let ten_bits = |[high, middle, low]: [u32; 3]| high << 20 | middle << 10 | low;
    let (rgb, bgr) = (ten_bits([0x3ff, 0x208, 0]), ten_bits([0, 0x208, 0x3ff]));
    let cases: [(&str, u32, &[u8]); 14] = [
        ("argb8888", 0, &[0, 0x82, 0xff, 9]),
        ("xrgb8888", 1, &[0, 0x82, 0xff, 9]),
        ("xbgr8888", 0x3432_4258, &[0xff, 0x82, 0, 9]),
        ("abgr8888", 0x3432_4241, &[0xff, 0x82, 0, 9]),
        ("rgbx8888", 0x3432_5852, &[9, 0, 0x82, 0xff]),
        ("bgra8888", 0x3432_4142, &[9, 0xff, 0x82, 0]),
        ("rgb888", 0x3432_4752, &[0, 0x82, 0xff]),
        ("bgr888", 0x3432_4742, &[0xff, 0x82, 0]),
        ("xrgb2101010", 0x3033_5258, &(3 << 30 | rgb).to_le_bytes()),
        ("xbgr2101010", 0x3033_4258, &(3 << 30 | bgr).to_le_bytes()),
        ("rgbx1010102", 0x3033_5852, &(rgb << 2 | 3).to_le_bytes()),
        ("bgra1010102", 0x3033_4142, &(bgr << 2 | 3).to_le_bytes()),
        ("rgb565", 0x3631_4752, &[0x00, 0xfc]),
        ("bgr565", 0x3631_4742, &[0x1f, 0x04]),
    ];
    for (name, number, pixel) in cases {
        assert_eq!(unpacked(number, pixel), [0xff, 0x82, 0], "{name}");
    }
    assert_eq!(PixelFormat::from_wayland(u32::from_le_bytes(*b"NV12")), None);
}
