use std::collections::{BTreeMap, VecDeque};
use std::iter::from_fn;
use std::time::Duration;

use skybridge_base::{MAX_MESSAGE, Result, Service, StreamId, Streams, Time};
use skybridge_desktop::*;
use skybridge_fuzz::Tap;
use skybridge_transfer::{ReceiverInput, ReceiverOutput, SenderOutput};

use crate::memory::Memory;

const ADMIT: HostInput = HostInput::Admit { control: true, clipboard: true, files: true };
const SIZE: ScreenSize = ScreenSize { width: 64, height: 64 };

type Queues = BTreeMap<StreamId, VecDeque<Vec<u8>>>;

struct End<'a> {
    tap: &'a Tap,
    incoming: &'a mut Queues,
    outgoing: &'a mut Queues,
}

impl Streams for End<'_> {
    fn room(&self, _: StreamId) -> usize {
        MAX_MESSAGE
    }

    fn send(&mut self, stream: StreamId, message: Vec<u8>) {
        self.outgoing.entry(stream).or_default().push_back(self.tap.pass(message));
    }

    fn receive(&mut self, stream: StreamId) -> Option<Vec<u8>> {
        self.incoming.get_mut(&stream)?.pop_front()
    }
}

pub struct Pair<'a, H, V> {
    tap: &'a Tap,
    pub now: Time,
    pub host: H,
    pub viewer: V,
    /// For the host, and for the viewer.
    unread: [Queues; 2],
}

impl<'a, H: Service, V: Service> Pair<'a, H, V> {
    pub fn new(tap: &'a Tap, host: H, viewer: V) -> Self {
        Self { tap, now: Time(0), host, viewer, unread: Default::default() }
    }

    pub fn advance(&mut self) -> Result<()> {
        self.now = self.now + Duration::from_millis(25);
        let ([for_host, for_viewer], tap) = (&mut self.unread, self.tap);
        self.host.advance(self.now, &mut End { tap, incoming: for_host, outgoing: for_viewer })?;
        self.viewer
            .advance(self.now, &mut End { tap, incoming: for_viewer, outgoing: for_host })?;
        Ok(())
    }
}

impl<'a> Pair<'a, Host, Viewer> {
    fn admitted(tap: &'a Tap) -> Result<Self> {
        let host = Host::new(HostConfig { sound: true, ..HostConfig::default() });
        let viewer = Viewer::new(ViewerConfig { video: true, ..ViewerConfig::default() });
        let mut pair = Self::new(tap, host, viewer);
        pair.settle()?;
        pair.host.handle(pair.now, ADMIT)?;
        pair.settle()?;
        Ok(pair)
    }

    /// Gives the number of frames drawn.
    fn settle(&mut self) -> Result<usize> {
        let mut frames = 0;
        for _ in 0..2 {
            self.advance()?;
            from_fn(|| self.host.poll()).for_each(drop);
            while let Some(output) = self.viewer.poll() {
                let ViewerOutput::Paint { steps } = output else { continue };
                for step in steps {
                    if let PaintStep::Pixels { area, pixels } = step {
                        assert_eq!(pixels.len(), area.pixel_count() * 4);
                    }
                }
                self.viewer.handle(self.now, ViewerInput::Painted)?;
                frames += 1;
            }
        }
        Ok(frames)
    }
}

fn stripes(scrolled: u8) -> HostInput {
    let pixels = (0..64).flat_map(|row| [row + scrolled, 0, 0, 0].repeat(64)).collect();
    let patch = ScreenPatch { screen: SIZE, area: SIZE.whole(), order: PixelOrder::Rgbx, pixels };
    HostInput::Frame { patch }
}

fn work_a_screen(tap: &Tap) -> Result<usize> {
    let (position, modifiers) = (ScreenPoint { x: 1, y: 1 }, HeldModifiers::default());
    let monitors = vec![Monitor { name: "one".into(), area: SIZE.whole() }];
    let size = ScreenSize { width: 2, height: 2 };
    let report = KeyReport {
        down: true,
        key: "a".into(),
        code: "KeyA".into(),
        modifiers,
        locks: Some(Default::default()),
        is_composing: false,
        time_stamp: 0.0,
    };
    let arrangement = Arrangement { monitor: Some(0), size: Some(SIZE) };
    let turns = [
        (stripes(0), ViewerInput::Listen { on: true }),
        (stripes(8), ViewerInput::Text { text: "é".into() }),
        (
            HostInput::Layout { layout: DisplayLayout { monitors, shown: None, resizable: true } },
            ViewerInput::Pointer { position, buttons: 1, modifiers },
        ),
        (
            HostInput::Cursor {
                shape: CursorShape { size, hotspot: position, pixels: vec![9; 16] },
            },
            ViewerInput::PointerBy { x: 2.0, y: -2.0, buttons: 0, modifiers },
        ),
        (
            HostInput::PointerAt { position },
            ViewerInput::Wheel { x: 0.0, y: 120.0, unit: WheelUnit::Pixel, modifiers },
        ),
        (
            HostInput::Sound { event: SoundEvent::Packet { opus: vec![1; 20] } },
            ViewerInput::PhysicalKey { report },
        ),
        (
            HostInput::Sound { event: SoundEvent::Unavailable { reason: "none".into() } },
            ViewerInput::Arrange { arrangement },
        ),
        (stripes(9), ViewerInput::Measure),
        (stripes(10), ViewerInput::Refresh),
    ];
    let (mut pair, mut frames) = (Pair::admitted(tap)?, 0);
    for (for_host, for_viewer) in turns {
        pair.host.handle(pair.now, for_host)?;
        pair.viewer.handle(pair.now, for_viewer)?;
        frames += pair.settle()?;
    }
    Ok(frames)
}

pub fn screen(_: usize, tap: &Tap) -> bool {
    work_a_screen(tap).is_ok_and(|frames| frames > 1)
}

/// A frame of video, whose steps lie in a raw zstd block so that the fuzzer can write them.
pub fn video(_: usize, tap: &Tap) -> bool {
    let words = |kind: u8, values: &[u16]| -> Vec<u8> {
        [kind].into_iter().chain(values.iter().flat_map(|value| value.to_le_bytes())).collect()
    };
    let Ok(mut pair) = Pair::admitted(tap) else { return false };
    let area = [0, 0, 64, 64];
    let key_frame = [0x10, 0, 0, 0x9d, 0x01, 0x2a, 64, 0, 64, 0];
    let copy = words(0, &[0, 0, 8, 8, 8, 8]);
    let steps = tap.pass([copy, words(2, &area)].concat());
    let block_header = ((steps.len() as u32) << 3).to_le_bytes();
    pair.unread[1].entry(StreamId::DesktopScreen).or_default().extend([
        tap.pass(words(2, &[64, 64])),
        tap.pass([&words(7, &area)[..], &key_frame].concat()),
        [&[4, 0x28, 0xb5, 0x2f, 0xfd, 0, 0x48][..], &block_header[..3], &steps].concat(),
    ]);
    // The host sent no such frame, so it must not hear that one was drawn.
    let [for_host, for_viewer] = &mut pair.unread;
    let mut end = End { tap, incoming: for_viewer, outgoing: for_host };
    pair.viewer.advance(pair.now, &mut end).is_ok()
        && from_fn(|| pair.viewer.poll()).any(|output| matches!(output, ViewerOutput::Paint { .. }))
}

/// Sets each clip, offers one file when asked to send, and declines each offer. Counts the clips.
fn answer(side: &mut Exchange, now: Time) -> Result<usize> {
    let mut clips = 0;
    while let Some(output) = side.poll() {
        match output {
            ExchangeOutput::SetClipboard { .. } | ExchangeOutput::Paste { .. } => {
                side.handle(now, ExchangeInput::ClipboardSet { succeeded: true })?;
                clips += 1;
            }
            ExchangeOutput::Sender { transfer, output: SenderOutput::List { .. } } => {
                for input in Memory::with_files(&[("a", "one")]).list(None) {
                    side.handle(now, ExchangeInput::Sender { transfer, input })?;
                }
            }
            ExchangeOutput::Receiver { transfer, output: ReceiverOutput::Offer { .. } } => {
                let input = ReceiverInput::Decline;
                side.handle(now, ExchangeInput::Receiver { transfer, input })?;
            }
            _ => {}
        }
    }
    Ok(clips)
}

fn trade(tap: &Tap) -> Result<usize> {
    let mut pair =
        Pair::new(tap, Exchange::for_host(&HostConfig::default()), Exchange::for_viewer());
    pair.host.observe(&ADMIT);
    let png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x04\0\0\0\x04".to_vec();
    let turns = [
        (true, ExchangeInput::Offer { names: vec!["a".into()] }),
        (true, ExchangeInput::Copied { clip: Clip::Text { text: "één".into() } }),
        (false, ExchangeInput::Copied { clip: Clip::Png { bytes: png } }),
        (false, ExchangeInput::Fetch { item: Some(0) }),
        (false, ExchangeInput::Upload),
    ];
    let mut clips = 0;
    for (is_for_host, input) in turns {
        let side = if is_for_host { &mut pair.host } else { &mut pair.viewer };
        side.handle(pair.now, input)?;
        for _ in 0..6 {
            pair.advance()?;
            clips += answer(&mut pair.host, pair.now)? + answer(&mut pair.viewer, pair.now)?;
        }
    }
    Ok(clips)
}

pub fn exchange(_: usize, tap: &Tap) -> bool {
    trade(tap) == Ok(2)
}
