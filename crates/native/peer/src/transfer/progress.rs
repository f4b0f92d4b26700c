use std::collections::VecDeque;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use skybridge_endpoint::Path;
use skybridge_transfer::TransferProgress;

use super::units;
use crate::cli::{Reporter, path_name};

const RATE_WINDOW: Duration = Duration::from_secs(5);
const FIRST_PLAIN_LINE: Duration = Duration::from_secs(1);
const PLAIN_LINE_EVERY: Duration = Duration::from_secs(5);
/// The bar gets what the text leaves of a line, within bounds.
const TEXT_COLUMNS: u16 = 72;
const LEAST_BAR_COLUMNS: u16 = 8;
const MOST_BAR_COLUMNS: u16 = 30;

/// One line on standard error that is redrawn or, where that is no terminal, a line now and then.
/// Dropping it clears the line.
pub struct Progress {
    bar: Option<ProgressBar>,
    samples: VecDeque<(Instant, u64)>,
    next_plain_line: Instant,
}

impl Progress {
    pub fn new(reporter: &Reporter, total: Option<u64>) -> Self {
        let bar = reporter.progress_bar().map(|bar| bar.with_style(style(total.is_some())));
        Self { bar, samples: VecDeque::new(), next_plain_line: Instant::now() + FIRST_PLAIN_LINE }
    }

    pub fn show(&mut self, progress: TransferProgress, path: Path, reporter: &Reporter) {
        let now = Instant::now();
        let mut fields = describe(progress, self.rate(now, progress.transferred_bytes));
        fields.push(format!("over {}", path_name(path)));
        if let Some(bar) = &self.bar {
            bar.set_message(reporter.labelled(&fields.join("  ")));
            bar.update(|state| {
                state.set_len(progress.total.unwrap_or_default());
                state.set_pos(progress.bytes);
            });
        } else if now >= self.next_plain_line {
            reporter.status(&fields.join(", "));
            self.next_plain_line = now + PLAIN_LINE_EVERY;
        }
    }

    /// Bytes a second, lately. The bar's own estimate would count what was there already.
    fn rate(&mut self, now: Instant, bytes: u64) -> u64 {
        while self.samples.len() > 1 && now - self.samples[0].0 > RATE_WINDOW {
            self.samples.pop_front();
        }
        self.samples.push_back((now, bytes));
        let (then, earlier_bytes) = self.samples[0];
        let millis = (now - then).as_millis() as u64;
        (bytes.saturating_sub(earlier_bytes) * 1000).checked_div(millis).unwrap_or(0)
    }
}

fn style(has_total: bool) -> ProgressStyle {
    let (_, columns) = console::Term::stderr().size();
    let width = columns.saturating_sub(TEXT_COLUMNS).min(MOST_BAR_COLUMNS);
    let has_bar = has_total && width >= LEAST_BAR_COLUMNS;
    let bar = if has_bar { format!("{{bar:{width}}}  ") } else { String::new() };
    ProgressStyle::with_template(&(bar + "{wide_msg}"))
        .unwrap_or_else(|_| ProgressStyle::default_bar())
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
        Some(total) => vec![format!("{}%", bytes * 100 / total), share(bytes, total)],
    };
    if rate > 0 {
        fields.push(format!("{}/s", units::bytes(rate)));
        let seconds_left = total.map(|total| (total - bytes).div_ceil(rate));
        fields.extend(seconds_left.map(|seconds| format!("{} left", units::duration(seconds))));
    }
    fields
}
