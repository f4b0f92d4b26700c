//! The side that watches and controls.

mod api;
mod input;
mod meter;
mod physical;

use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

use skybridge_base::{Failure, Result, Service, Status, StreamId, Streams, Time};

pub use api::{HeldModifiers, KeyReport, ViewerConfig, ViewerInput, ViewerOutput, WheelUnit};
use input::InputTranslator;
use meter::Meter;
pub use meter::ScreenStatistics;

use crate::codec::Decoder;
use crate::sound::SoundReceiver;
use crate::wire::{Access, Greeting, HostMessage, VP8, ViewerMessage};
use crate::{Arrangement, PaintStep};

/// A few bytes can expand to a whole cursor, so the screen stream waits after this many.
const CURSORS_PER_PERIOD: u32 = 16;
const CURSOR_PERIOD: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub struct Viewer {
    config: ViewerConfig,
    stage: Stage,
    /// Present while this viewer has control.
    input: Option<InputTranslator>,
    /// The screen stream is left unread meanwhile, which bounds what a host can make us hold.
    painting_since: Option<Time>,
    meter: Meter,
    cursors_in_period: u32,
    period_ends_at: Time,
    sound: SoundReceiver,
    messages: Vec<ViewerMessage>,
    outputs: VecDeque<ViewerOutput>,
}

#[derive(Debug)]
enum Stage {
    AwaitingGreeting,
    AwaitingConsent,
    Viewing(Decoder),
    Left,
}

impl Viewer {
    pub fn new(config: ViewerConfig) -> Self {
        let features = Vec::from_iter(config.video.then(|| VP8.into()));
        Self {
            config,
            stage: Stage::AwaitingGreeting,
            input: None,
            painting_since: None,
            meter: Meter::default(),
            cursors_in_period: 0,
            period_ends_at: Time(0),
            sound: SoundReceiver::default(),
            messages: vec![ViewerMessage::Greeting(Greeting { features })],
            outputs: VecDeque::new(),
        }
    }

    fn read(&mut self, now: Time, message: HostMessage) -> Result<()> {
        match (&mut self.stage, message) {
            (Stage::AwaitingGreeting, HostMessage::Greeting(_)) => {
                self.stage = Stage::AwaitingConsent;
                self.report(ViewerOutput::Waiting);
            }
            (Stage::AwaitingConsent, HostMessage::Access(access)) => {
                self.stage = Stage::Viewing(Decoder::new()?);
                self.set_access(access);
            }
            (Stage::Viewing(_), HostMessage::Access(access)) => self.set_access(access),
            (Stage::Viewing(decoder), HostMessage::Size(size)) => {
                decoder.resize(size)?;
                self.report(ViewerOutput::Resize { size });
            }
            (Stage::Viewing(decoder), HostMessage::FramePart { compressed, is_last }) => {
                decoder.add_part(compressed)?;
                if is_last {
                    let steps = decoder.finish_frame()?;
                    self.meter.count_frame(matches!(steps.last(), Some(PaintStep::Video { .. })));
                    self.painting_since = Some(now);
                    self.outputs.push_back(ViewerOutput::Paint { steps });
                }
            }
            (Stage::Viewing(decoder), HostMessage::Cursor { size, hotspot, compressed }) => {
                self.cursors_in_period += 1;
                let shape = decoder.cursor(size, hotspot, compressed)?;
                self.report(ViewerOutput::Cursor { shape });
            }
            (Stage::Viewing(_), HostMessage::PointerAt(position)) => {
                self.report(ViewerOutput::PointerAt { position });
            }
            (Stage::Viewing(_), HostMessage::Fence) => {
                self.input = self.input.take().map(|_| InputTranslator::default());
                self.meter.interrupt();
                self.messages.push(ViewerMessage::Fence);
            }
            (Stage::Viewing(decoder), HostMessage::Video { area, data }) if self.config.video => {
                decoder.add_video(area, data)?;
            }
            (Stage::Viewing(_), HostMessage::Layout(layout)) => {
                self.report(ViewerOutput::Layout { layout });
            }
            (Stage::Viewing(_), HostMessage::Ping) => {
                if !self.messages.contains(&ViewerMessage::Pong) {
                    self.messages.push(ViewerMessage::Pong);
                }
            }
            (Stage::Viewing(_), HostMessage::Pong) => {
                if let Some(statistics) = self.meter.ponged(now) {
                    self.report(ViewerOutput::Statistics { statistics });
                }
            }
            (Stage::Left, _) => {}
            _ => return Err(Failure::violation("a desktop message out of turn")),
        }
        Ok(())
    }

    fn set_access(&mut self, access: Access) {
        let control = access.control && !self.config.view_only;
        self.input = control.then(|| self.input.take().unwrap_or_default());
        self.report(ViewerOutput::Admitted { control });
    }

    /// A host takes these only from a viewer that it has let in.
    fn request(&mut self, message: ViewerMessage) {
        if matches!(self.stage, Stage::Viewing(_)) {
            self.messages.push(message);
        }
    }

    fn flush(&mut self, streams: &mut dyn Streams) {
        for message in self.messages.drain(..) {
            streams.send(StreamId::DesktopInput, message.encode());
        }
    }

    /// Replaces an uncollected report of the same kind, so that a flood of them costs nothing.
    fn report(&mut self, output: ViewerOutput) {
        let kind = mem::discriminant(&output);
        let after_paint =
            |queued: &&mut ViewerOutput| !matches!(queued, ViewerOutput::Paint { .. });
        let mut recent = self.outputs.iter_mut().rev().take_while(after_paint);
        match recent.find(|queued| mem::discriminant(&**queued) == kind) {
            Some(outdated) => *outdated = output,
            None => self.outputs.push_back(output),
        }
    }
}

impl Service for Viewer {
    type Input = ViewerInput;
    type Output = ViewerOutput;

    fn handle(&mut self, now: Time, input: ViewerInput) -> Result<()> {
        match (input, &mut self.input) {
            (ViewerInput::Painted, _) => {
                if let Some(since) = self.painting_since.take() {
                    let millis = now.since(since).as_millis().try_into().unwrap_or(u8::MAX);
                    self.messages.push(ViewerMessage::Drawn { millis });
                }
            }
            (ViewerInput::Refresh, _) => self.request(ViewerMessage::Refresh),
            (ViewerInput::VideoFailed, _) => self.request(ViewerMessage::StopVideo),
            (ViewerInput::VideoDropped, _) => {
                self.request(ViewerMessage::StopVideo);
                self.request(ViewerMessage::RetryVideo);
            }
            (ViewerInput::Arrange { arrangement }, _) => {
                let size = arrangement.size.filter(|size| size.is_supported());
                self.request(ViewerMessage::Arrange(Arrangement { size, ..arrangement }));
            }
            (ViewerInput::Measure, _) => {
                if matches!(self.stage, Stage::Viewing(_)) && self.meter.ping(now) {
                    self.messages.push(ViewerMessage::Ping);
                }
            }
            (ViewerInput::Listen { on }, _) => self.sound.listen(on),
            (ViewerInput::Leave, _) => self.stage = Stage::Left,
            (ViewerInput::Key { report }, Some(input)) => input.key(&report),
            (ViewerInput::PhysicalKey { report }, Some(input)) => input.physical_key(&report),
            (ViewerInput::Chord { key, modifiers }, Some(input)) => input.chord(&key, modifiers),
            (ViewerInput::PointerBy { x, y, buttons, modifiers }, Some(input)) => {
                input.pointer_by([x, y], buttons, modifiers);
            }
            (ViewerInput::Text { text }, Some(input)) => input.text(&text),
            (ViewerInput::Pointer { position, buttons, modifiers }, Some(input)) => {
                input.pointer(position, buttons, modifiers);
            }
            (ViewerInput::Wheel { x, y, unit, modifiers }, Some(input)) => {
                input.wheel([x, y], unit, modifiers);
            }
            (ViewerInput::Blur, Some(input)) => input.release_all(),
            (_, None) => {}
        }
        Ok(())
    }

    fn advance(&mut self, now: Time, streams: &mut dyn Streams) -> Result<Status> {
        self.flush(streams);
        while streams.room(StreamId::DesktopInput) > 0
            && let Some(control) = self.input.as_mut().and_then(InputTranslator::next_control)
        {
            streams.send(StreamId::DesktopInput, ViewerMessage::Control(control).encode());
        }
        self.outputs.extend(self.sound.advance(now, streams)?);
        if now >= self.period_ends_at {
            self.period_ends_at = now + CURSOR_PERIOD;
            self.cursors_in_period = 0;
        }
        // A host that takes no acknowledgements gets no more frames drawn.
        while self.painting_since.is_none()
            && self.cursors_in_period < CURSORS_PER_PERIOD
            && streams.room(StreamId::DesktopInput) > 0
            && let Some(bytes) = streams.receive(StreamId::DesktopScreen)
        {
            self.meter.count_bytes(bytes.len());
            if let Some(message) = HostMessage::decode(&bytes)? {
                self.read(now, message)?;
            }
        }
        self.flush(streams);
        Ok(if matches!(self.stage, Stage::Left) { Status::Finished } else { Status::Running })
    }

    fn poll(&mut self) -> Option<ViewerOutput> {
        self.outputs.pop_front()
    }

    fn deadline(&self) -> Option<Time> {
        (self.cursors_in_period >= CURSORS_PER_PERIOD).then_some(self.period_ends_at)
    }

    fn peer_finished(&mut self) -> Result<()> {
        Ok(())
    }
}
