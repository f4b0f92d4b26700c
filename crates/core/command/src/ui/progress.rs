use std::collections::VecDeque;
use std::time::Duration;

use skybridge_base::Time;
use skybridge_endpoint::Path;
use skybridge_transfer::TransferProgress;

use super::connection::path_name;
use super::{Reporter, units};
use crate::Stream;

const RATE_WINDOW: Duration = Duration::from_secs(5);
const FIRST_PLAIN_LINE: Duration = Duration::from_secs(1);
const PLAIN_LINE_EVERY: Duration = Duration::from_secs(5);
/// The bar gets what the text leaves of a line, within bounds, and so keeps its width.
const TEXT_COLUMNS: usize = 72;
const LEAST_BAR_COLUMNS: usize = 8;
const MOST_BAR_COLUMNS: usize = 30;

/// One line on standard error that is redrawn or, where that is no terminal, a line now and then.
pub struct Progress {
    samples: VecDeque<(Time, u64)>,
    next_plain_line: Time,
}

impl Progress {
    pub fn new(now: Time) -> Self {
        Self { samples: VecDeque::new(), next_plain_line: now + FIRST_PLAIN_LINE }
    }

    pub fn show(&mut self, now: Time, progress: TransferProgress, path: Path, reporter: &Reporter) {
        let mut fields = describe(progress, self.rate(now, progress.transferred_bytes));
        fields.push(format!("over {}", path_name(path)));
        if reporter.can_draw_bar() {
            let bar = bar(progress, reporter.screen.columns(Stream::Error)).unwrap_or_default();
            reporter.screen.show_bar(&(bar + &fields.join("  ")));
        } else if now >= self.next_plain_line {
            reporter.status(&fields.join(", "));
            self.next_plain_line = now + PLAIN_LINE_EVERY;
        }
    }

    /// Bytes a second, lately.
    fn rate(&mut self, now: Time, bytes: u64) -> u64 {
        while self.samples.len() > 1 && now.since(self.samples[0].0) > RATE_WINDOW {
            self.samples.pop_front();
        }
        self.samples.push_back((now, bytes));
        let (then, earlier_bytes) = self.samples[0];
        let millis = now.since(then).as_millis() as u64;
        bytes.saturating_sub(earlier_bytes).saturating_mul(1000).checked_div(millis).unwrap_or(0)
    }
}

/// How many of `parts` are done. A peer chooses the sizes, so their product may not fit 64 bits.
fn share_of(parts: usize, bytes: u64, total: u64) -> usize {
    let done = (u128::from(bytes.min(total)) * parts as u128).checked_div(total.into());
    done.map_or(parts, |done| done as usize)
}

fn bar(progress: TransferProgress, columns: usize) -> Option<String> {
    let width = columns.saturating_sub(TEXT_COLUMNS).min(MOST_BAR_COLUMNS);
    let done = share_of(width, progress.bytes, progress.total?);
    (width >= LEAST_BAR_COLUMNS).then(|| "█".repeat(done) + &"░".repeat(width - done) + "  ")
}

fn describe(progress: TransferProgress, rate: u64) -> Vec<String> {
    let TransferProgress { bytes, total, checked_bytes, check_total, .. } = progress;
    let share = |part, whole| format!("{} of {}", units::bytes(part), units::bytes(whole));
    if checked_bytes < check_total {
        let share = share(checked_bytes, check_total);
        return vec![format!("Checking what has already arrived: {share}")];
    }
    let mut fields = match total {
        None => vec![units::bytes(bytes)],
        Some(total) if bytes >= total => {
            return vec!["100%".into(), share(bytes, total), "saving".into()];
        }
        Some(total) => vec![format!("{}%", share_of(100, bytes, total)), share(bytes, total)],
    };
    if rate > 0 {
        fields.push(format!("{}/s", units::bytes(rate)));
        let seconds_left = total.map(|total| (total - bytes).div_ceil(rate));
        fields.extend(seconds_left.map(|seconds| format!("{} left", units::duration(seconds))));
    }
    fields
}
