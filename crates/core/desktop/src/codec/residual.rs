//! Makes a photograph compressible. Each pixel becomes its difference from the one before, and red
//! and blue then become their differences from green, which leaves mostly small numbers.

pub fn subtract(rgb: &mut [u8]) {
    let mut previous = [0; 3];
    for pixel in rgb.as_chunks_mut::<3>().0 {
        let [red, green, blue] = std::array::from_fn(|at| pixel[at].wrapping_sub(previous[at]));
        previous = *pixel;
        *pixel = [red.wrapping_sub(green), green, blue.wrapping_sub(green)];
    }
}

pub fn restore(residuals: &[u8]) -> Vec<u8> {
    let mut pixel = [0u8; 3];
    let add = |&[red, green, blue]: &[u8; 3]| {
        let steps = [red.wrapping_add(green), green, blue.wrapping_add(green)];
        pixel = std::array::from_fn(|at| pixel[at].wrapping_add(steps[at]));
        pixel
    };
    residuals.as_chunks::<3>().0.iter().map(add).collect::<Vec<_>>().into_flattened()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grey_ramp_leaves_one_small_number_and_comes_back() {
        let ramp = [9, 254, 0, 10, 255, 1, 11, 0, 2];
        let mut residuals = ramp;
        subtract(&mut residuals);
        assert_eq!(residuals, [11, 254, 2, 0, 1, 0, 0, 1, 0]);
        assert_eq!(restore(&residuals), ramp);
    }
}
