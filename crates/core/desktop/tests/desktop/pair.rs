use std::collections::VecDeque;

use proptest::test_runner::{Config, RngSeed};
use skybridge_base::{MAX_MESSAGE, Result, Service, StreamId, Streams, Time};
use skybridge_desktop::*;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// What video leaves on the canvas here.
pub const SMEAR: [u8; 4] = [1, 2, 3, 4];

/// One end's view of the session.
#[derive(Default)]
pub struct Link {
    pub incoming: VecDeque<Vec<u8>>,
    pub outgoing: Vec<Vec<u8>>,
    pub is_full: bool,
}

impl Streams for Link {
    fn room(&self, _: StreamId) -> usize {
        if self.is_full { 0 } else { MAX_MESSAGE }
    }

    fn send(&mut self, _: StreamId, message: Vec<u8>) {
        assert!(message.len() <= MAX_MESSAGE);
        self.outgoing.push(message);
    }

    /// Sound has tests of its own, and is silent here.
    fn receive(&mut self, stream: StreamId) -> Option<Vec<u8>> {
        self.incoming.pop_front_if(|_| stream != StreamId::DesktopSound)
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Image {
    pub size: ScreenSize,
    pub pixels: Vec<[u8; 4]>,
}

impl Image {
    pub fn new(width: u16, height: u16) -> Self {
        let size = ScreenSize { width, height };
        Self { size, pixels: vec![[0, 0, 0, 255]; size.whole().pixel_count()] }
    }

    fn indices(&self, area: ScreenRect) -> impl Iterator<Item = usize> + use<> {
        let width = usize::from(self.size.width);
        area.rows().flat_map(move |y| area.columns().map(move |x| y * width + x))
    }

    pub fn read(&self, area: ScreenRect) -> Vec<[u8; 4]> {
        self.indices(area).map(|index| self.pixels[index]).collect()
    }

    pub fn write(&mut self, area: ScreenRect, pixels: impl IntoIterator<Item = [u8; 4]>) {
        for (index, pixel) in self.indices(area).zip(pixels) {
            self.pixels[index] = pixel;
        }
    }

    /// Fills `area` with pixels that do not compress.
    pub fn scribble(&mut self, area: ScreenRect, mut seed: u64) {
        let noise = std::iter::repeat_with(|| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let [.., red, green, blue] = seed.to_le_bytes();
            [red, green, blue, 255]
        });
        self.write(area, noise);
    }

    pub fn paint(&mut self, step: &PaintStep) {
        match step {
            PaintStep::Copy { area, from } => {
                self.write(*area, self.read(ScreenRect { x: from.x, y: from.y, ..*area }));
            }
            PaintStep::Pixels { area, pixels } => {
                assert_eq!(pixels.len(), area.pixel_count() * 4);
                self.write(*area, pixels.as_chunks().0.iter().copied());
            }
            PaintStep::Video { parts, .. } => {
                parts.iter().for_each(|part| self.write(*part, std::iter::repeat(SMEAR)));
            }
        }
    }

    pub fn capture(&self, area: ScreenRect) -> HostInput {
        let to_bgrx = |[red, green, blue, _]: [u8; 4]| [blue, green, red, 0x5a];
        let pixels = self.read(area).into_iter().flat_map(to_bgrx).collect();
        let patch = ScreenPatch { screen: self.size, area, order: PixelOrder::Bgrx, pixels };
        HostInput::Frame { patch }
    }
}

pub struct Pair {
    pub now: Time,
    pub host: Host,
    pub viewer: Viewer,
    pub host_link: Link,
    pub viewer_link: Link,
    pub canvas: Image,
    pub host_outputs: Vec<HostOutput>,
    pub viewer_outputs: Vec<ViewerOutput>,
    pub screen_bytes: usize,
}

impl Pair {
    /// Joined, with the host's user yet to answer.
    pub fn greeted(config: HostConfig) -> Self {
        Self::joined(config, false)
    }

    pub fn joined(config: HostConfig, video: bool) -> Self {
        let mut pair = Self {
            now: Time(0),
            host: Host::new(config),
            viewer: Viewer::new(ViewerConfig { video, ..ViewerConfig::default() }),
            host_link: Link::default(),
            viewer_link: Link::default(),
            canvas: Image::default(),
            host_outputs: Vec::new(),
            viewer_outputs: Vec::new(),
            screen_bytes: 0,
        };
        pair.settle().unwrap();
        pair
    }

    /// Admitted with control, and showing a black screen of 100×80.
    pub fn sharing() -> Self {
        let mut pair = Self::greeted(HostConfig::default());
        pair.tell_host(HostInput::Admit { control: true, clipboard: false, files: false });
        pair.show(&Image::new(100, 80));
        pair
    }

    pub fn tell_host(&mut self, input: HostInput) {
        self.host.handle(self.now, input).unwrap();
        self.settle().unwrap();
    }

    pub fn tell_viewer(&mut self, input: ViewerInput) {
        self.viewer.handle(self.now, input).unwrap();
        self.settle().unwrap();
    }

    /// Returns what the frame cost.
    pub fn show(&mut self, image: &Image) -> usize {
        let before = self.screen_bytes;
        self.tell_host(image.capture(image.size.whole()));
        self.screen_bytes - before
    }

    pub fn advance_host(&mut self) -> Result<()> {
        self.host.advance(self.now, &mut self.host_link)?;
        self.host_outputs.extend(std::iter::from_fn(|| self.host.poll()));
        Ok(())
    }

    pub fn settle(&mut self) -> Result<()> {
        loop {
            self.advance_host()?;
            self.screen_bytes += self.host_link.outgoing.iter().map(Vec::len).sum::<usize>();
            self.viewer_link.incoming.extend(self.host_link.outgoing.drain(..));
            self.viewer.advance(self.now, &mut self.viewer_link)?;
            let drew = self.draw()?;
            if !drew && self.viewer_link.outgoing.is_empty() {
                return Ok(());
            }
            self.host_link.incoming.extend(self.viewer_link.outgoing.drain(..));
        }
    }

    pub fn draw(&mut self) -> Result<bool> {
        let mut drew = false;
        while let Some(output) = self.viewer.poll() {
            match output {
                ViewerOutput::Resize { size } => self.canvas = Image::new(size.width, size.height),
                ViewerOutput::Paint { steps } => {
                    steps.iter().for_each(|step| self.canvas.paint(step));
                    self.viewer.handle(self.now, ViewerInput::Painted)?;
                    drew = true;
                }
                other => self.viewer_outputs.push(other),
            }
        }
        Ok(drew)
    }

    /// What the host was asked to do since the last call.
    pub fn actions(&mut self) -> Vec<InputAction> {
        let action_of = |output| match output {
            HostOutput::Perform { action } => Some(action),
            _ => None,
        };
        self.host_outputs.drain(..).filter_map(action_of).collect()
    }
}
