//! The compositor's monitors, which it draws as their panels are built and not as they stand.

use skybridge_desktop::{DisplayLayout, Monitor, ScreenPoint, ScreenRect, ScreenSize};
use wayland_client::protocol::wl_output::{Event, Mode, REQ_RELEASE_SINCE, Transform, WlOutput};
use wayland_client::{Proxy, WEnum};

pub struct Output {
    /// The same on every connection.
    pub id: u32,
    pub proxy: WlOutput,
    pub name: String,
    pub panel: Panel,
}

impl Output {
    pub fn new(id: u32, proxy: WlOutput) -> Self {
        let panel = Panel { size: ScreenSize::default(), transform: Transform::Normal };
        Self { id, proxy, name: String::new(), panel }
    }

    pub fn update(&mut self, event: Event) {
        match event {
            Event::Geometry { transform: WEnum::Value(transform), .. } => {
                self.panel.transform = transform;
            }
            Event::Mode { flags: WEnum::Value(flags), width, height, .. }
                if flags.contains(Mode::Current) =>
            {
                self.panel.size = ScreenSize { width: pixels(width), height: pixels(height) };
            }
            Event::Name { name } => self.name = name,
            _ => {}
        }
    }
}

impl Drop for Output {
    /// The compositor keeps its side of an unplugged monitor until it is told.
    fn drop(&mut self) {
        if self.proxy.version() >= REQ_RELEASE_SINCE {
            self.proxy.release();
        }
    }
}

/// Each begins at the origin, as a virtual pointer moves within the one that is shown.
pub fn layout(outputs: &[Output], shown: u32) -> DisplayLayout {
    let monitor = |output: &Output| Monitor {
        name: output.name.clone(),
        area: output.panel.upright_size().whole(),
    };
    let shown = outputs.iter().position(|it| it.id == shown).and_then(|at| at.try_into().ok());
    DisplayLayout { monitors: outputs.iter().map(monitor).collect(), shown, resizable: false }
}

/// An output's own rows and columns, and how they are turned for its user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Panel {
    pub size: ScreenSize,
    pub transform: Transform,
}

impl Panel {
    pub fn upright_size(self) -> ScreenSize {
        let ScreenSize { width, height } = self.size;
        if self.axes().0 { ScreenSize { width: height, height: width } } else { self.size }
    }

    /// Where a point of the upright picture is on the panel.
    pub fn locate(self, ScreenPoint { x, y }: ScreenPoint) -> ScreenPoint {
        let (is_on_its_side, mirrors_x, mirrors_y) = self.axes();
        let (x, y) = if is_on_its_side { (y, x) } else { (x, y) };
        ScreenPoint {
            x: mirror(mirrors_x, x, 1, self.size.width),
            y: mirror(mirrors_y, y, 1, self.size.height),
        }
    }

    /// Where an area of the panel is in the upright picture.
    pub fn upright(self, ScreenRect { x, y, width, height }: ScreenRect) -> ScreenRect {
        let (is_on_its_side, mirrors_x, mirrors_y) = self.axes();
        let x = mirror(mirrors_x, x, width, self.size.width);
        let y = mirror(mirrors_y, y, height, self.size.height);
        match is_on_its_side {
            true => ScreenRect { x: y, y: x, width: height, height: width },
            false => ScreenRect { x, y, width, height },
        }
    }

    /// Whether x and y are swapped, and then whether each of the panel's runs backwards.
    fn axes(self) -> (bool, bool, bool) {
        match self.transform {
            Transform::_90 => (true, false, true),
            Transform::_180 => (false, true, true),
            Transform::_270 => (true, true, false),
            Transform::Flipped => (false, true, false),
            Transform::Flipped90 => (true, false, false),
            Transform::Flipped180 => (false, false, true),
            Transform::Flipped270 => (true, true, true),
            _ => (false, false, false),
        }
    }
}

fn mirror(is_mirrored: bool, start: u16, length: u16, side: u16) -> u16 {
    if is_mirrored { side.saturating_sub(start).saturating_sub(length) } else { start }
}

/// A number from the compositor. One that is out of range makes a size that is not supported.
pub fn pixels(count: impl Into<i64>) -> u16 {
    count.into().clamp(0, u16::MAX.into()) as u16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_comes_back_from_the_panel_however_that_is_turned() {
        for transform in (0..8).map(|number| Transform::try_from(number).unwrap()) {
            let panel = Panel { size: ScreenSize { width: 7, height: 5 }, transform };
            let ScreenPoint { x, y } = panel.locate(ScreenPoint { x: 1, y: 3 });
            let back = panel.upright(ScreenRect { x, y, width: 1, height: 1 });
            assert_eq!((back.x, back.y), (1, 3), "{transform:?}");
            assert_eq!(panel.upright(panel.size.whole()), panel.upright_size().whole());
        }
    }
}
