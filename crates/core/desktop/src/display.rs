//! A host's monitors, and what a viewer may ask of them.

use minicbor::{Decode, Encode};
use serde::{Deserialize, Serialize};
use skybridge_base::{Failure, Result, cbor, text};

use crate::{ScreenPoint, ScreenRect, ScreenSize};

const MAX_MONITORS: usize = 16;
const MAX_NAME_CHARS: usize = 32;
const MAX_MESSAGE: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[cbor(map)]
pub struct Monitor {
    #[n(0)]
    pub name: String,
    /// In the coordinates that the host's pointer moves in.
    #[n(1)]
    pub area: ScreenRect,
}

/// What a display offers. One that never says has a single screen of a fixed size.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[cbor(map)]
pub struct DisplayLayout {
    #[n(0)]
    pub monitors: Vec<Monitor>,
    /// The monitor that the picture is of. With none, it is of them all.
    #[n(1)]
    pub shown: Option<u8>,
    #[n(2)]
    pub resizable: bool,
}

impl DisplayLayout {
    pub fn shown_area(&self) -> Option<ScreenRect> {
        self.monitors.get(usize::from(self.shown?)).map(|monitor| monitor.area)
    }

    /// Where a point of the picture is on the whole display.
    pub(crate) fn locate(&self, point: ScreenPoint) -> ScreenPoint {
        let origin = self.shown_area().unwrap_or_default();
        ScreenPoint { x: origin.x.saturating_add(point.x), y: origin.y.saturating_add(point.y) }
    }

    /// Cuts it down to the limits, with names that are safe to print.
    pub(crate) fn tidied(mut self) -> Self {
        self.monitors.truncate(MAX_MONITORS);
        for monitor in &mut self.monitors {
            monitor.name = text::excerpt(&monitor.name, MAX_NAME_CHARS);
        }
        self.shown = self.shown.filter(|_| self.shown_area().is_some());
        self
    }

    pub(crate) fn read(body: &[u8]) -> Result<Self> {
        if body.len() > MAX_MESSAGE {
            return Err(Failure::violation("an oversized list of monitors"));
        }
        let layout: Self = cbor::decode("list of monitors", body)?;
        if layout.monitors.len() > MAX_MONITORS {
            return Err(Failure::violation("too many monitors"));
        }
        if layout.shown.is_some() && layout.shown_area().is_none() {
            return Err(Failure::violation("a monitor that is not in its list"));
        }
        Ok(layout.tidied())
    }
}

/// How a viewer would like the display. Each replaces the last, and the default undoes them all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Encode, Decode)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[cbor(map)]
pub struct Arrangement {
    /// An index into [`DisplayLayout::monitors`], or none for them all.
    #[n(0)]
    pub monitor: Option<u8>,
    /// The display takes this size, or the nearest that it has.
    #[n(1)]
    pub size: Option<ScreenSize>,
}

impl Arrangement {
    pub(crate) fn read(body: &[u8]) -> Result<Self> {
        let arrangement: Self = cbor::decode("display arrangement", body)?;
        if arrangement.size.is_some_and(|size| !size.is_supported()) {
            return Err(Failure::violation("a request for a screen beyond the limits"));
        }
        Ok(arrangement)
    }
}
