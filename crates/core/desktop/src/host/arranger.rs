//! Passes on what a viewer asks of the display, as far as it may and no more often than is useful.

use std::time::Duration;

use skybridge_base::Time;

use crate::{Arrangement, DisplayLayout, ScreenPoint, ScreenSize};

/// Each change makes the host's programs draw themselves again.
const INTERVAL: Duration = Duration::from_millis(250);
const SMALLEST: ScreenSize = ScreenSize { width: 320, height: 240 };

#[derive(Debug, Default)]
pub struct Arranger {
    layout: DisplayLayout,
    has_layout_changed: bool,
    wanted: Arrangement,
    passed_on: Arrangement,
    next_at: Time,
    is_waiting: bool,
}

impl Arranger {
    pub fn set_layout(&mut self, layout: DisplayLayout) {
        self.layout = layout.tidied();
        self.has_layout_changed = true;
    }

    pub fn take_change(&mut self) -> Option<DisplayLayout> {
        std::mem::take(&mut self.has_layout_changed).then(|| self.layout.clone())
    }

    pub fn locate(&self, point: ScreenPoint) -> ScreenPoint {
        self.layout.locate(point)
    }

    pub fn want(&mut self, arrangement: Arrangement) {
        self.wanted = arrangement;
    }

    /// The display keeps a viewer's size only while that viewer has control.
    pub fn poll(&mut self, now: Time, has_control: bool) -> Option<Arrangement> {
        let Arrangement { monitor, size } = self.wanted;
        let allowed = Arrangement {
            monitor: monitor.filter(|index| usize::from(*index) < self.layout.monitors.len()),
            size: size.filter(|_| has_control && self.layout.resizable).and_then(usable),
        };
        self.is_waiting = allowed != self.passed_on && now < self.next_at;
        if allowed == self.passed_on || self.is_waiting {
            return None;
        }
        (self.passed_on, self.next_at) = (allowed, now + INTERVAL);
        Some(allowed)
    }

    pub fn deadline(&self) -> Option<Time> {
        self.is_waiting.then_some(self.next_at)
    }
}

fn usable(ScreenSize { width, height }: ScreenSize) -> Option<ScreenSize> {
    let size = ScreenSize { width: width.max(SMALLEST.width), height: height.max(SMALLEST.height) };
    size.is_supported().then_some(size)
}
