//! A limit on speed, as people write it.

/// JavaScript counts no higher.
const MAX_RATE: u64 = (1 << 53) - 1;

const ADVICE: &str = "Give bytes a second, such as 500k or 10MB, or bits, as in 20Mbit.";
const AMBIGUOUS: &str =
    "That may be bits or bytes. Write such as 8MB for bytes, or 8Mbit for bits.";

/// Bytes a second, from such as `500k`, `1.5MB/s`, `2MiB`, `8Mb/s` or `20Mbit`. The error is advice.
pub fn parse_rate(text: &str) -> Result<u64, &'static str> {
    let text = text.trim();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number = &text[..text.len() - unit.len()];
    to_bytes(number, bits_in(unit.trim_start())?)
        .filter(|rate| (1..=MAX_RATE).contains(rate))
        .ok_or(ADVICE)
}

/// In whole numbers, which spares the page a parser of floating point.
fn to_bytes(number: &str, bits_in_unit: u128) -> Option<u64> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u64 = [whole, fraction].concat().parse().ok()?;
    let divisor = 10u128.checked_pow(fraction.len().try_into().ok()?)?.checked_mul(8)?;
    ((u128::from(digits) * bits_in_unit + divisor / 2) / divisor).try_into().ok()
}

/// Only its case tells `B`, a byte, from `b`, a bit. So a unit whose writer may not have minded
/// case, such as `mb` or `MBPS`, is refused.
fn bits_in(unit: &str) -> Result<u128, &'static str> {
    let (unit, time) = unit.split_once('/').unwrap_or((unit, ""));
    if !matches!(&*time.trim().to_ascii_lowercase(), "" | "s" | "sec" | "second") {
        return Err(ADVICE);
    }
    let (multiple, name) = split_prefix(unit.trim_end());
    let minds_case = !unit.starts_with(['k', 'm', 'g']) || (unit == "kb" && !time.is_empty());
    let bits = match (name, &*name.to_ascii_lowercase()) {
        ("B" | "Bps", _) | (_, "" | "byte" | "bytes") => 8,
        ("bps", _) | (_, "bit" | "bits") => 1,
        ("b", _) if minds_case && multiple > 1 => 1,
        (_, "b" | "bps") => return Err(AMBIGUOUS),
        _ => return Err(ADVICE),
    };
    Ok(multiple * bits)
}

fn split_prefix(unit: &str) -> (u128, &str) {
    let mut prefixes = [['k', 'K'], ['m', 'M'], ['g', 'G']].into_iter().zip(1..);
    let prefixed = prefixes.find_map(|(c, power)| Some((unit.strip_prefix(c)?, power)));
    let Some((rest, power)) = prefixed else { return (1, unit) };
    let (base, rest) = rest.strip_prefix(['i', 'I']).map_or((1000u128, rest), |rest| (1024, rest));
    (base.pow(power), rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_rates_as_people_write_them() {
        let rates = ["7", "500k", "1.5 MB/s", "2MiB", "20Mbit"].map(parse_rate);
        assert_eq!(rates, [7, 500_000, 1_500_000, 2 << 20, 2_500_000].map(Ok));
        for bad in ["", "0", "-1", "fast", "1e3", "5 parsecs", "1.2.3", "9999999999G", "1,5M"] {
            assert_eq!(parse_rate(bad), Err(ADVICE), "{bad}");
        }
        assert_eq!(parse_rate("8MB/min"), Err(ADVICE));
    }

    #[test]
    fn a_small_b_is_a_bit_and_a_capital_a_byte() {
        for bits in ["8Mb/s", "8Mb", "8 Mb / s", "8Mbps", "8mbps", "8MBit/s", "8000kb/s", "8000Kb"]
        {
            assert_eq!(parse_rate(bits), Ok(1_000_000), "{bits}");
        }
        for bytes in ["8M", "8m", "8MB", "8MB/S", "8MBps", "8mB/sec", "8Mbyte/s", "8000kB/s"] {
            assert_eq!(parse_rate(bytes), Ok(8_000_000), "{bytes}");
        }
        assert_eq!(["8Mib/s", "8MiB/s"].map(parse_rate), [1 << 20, 8 << 20].map(Ok));
        for either in ["8mb", "8mb/s", "500kb", "1gb", "8mib", "8MBPS", "800b"] {
            assert_eq!(parse_rate(either), Err(AMBIGUOUS), "{either}");
        }
    }
}
