//! The side that shares its screen.

mod api;
mod arranger;
mod controls;
mod feed;
mod pacing;
mod video_pause;

use std::collections::VecDeque;
use std::time::Duration;

use skybridge_base::{Failure, FailureCode, Result, Service, Status, StreamId, Streams, Time};

pub use api::{HostConfig, HostInput, HostOutput, InputAction, Locks, Modifier, MouseButton};
use arranger::Arranger;
use controls::Controls;
use feed::Feed;
use pacing::InputBudget;

use crate::ScreenPoint;
use crate::sound::SoundSender;
use crate::wire::{Access, Control, Greeting, HostMessage, VP8, ViewerMessage};

#[derive(Debug)]
pub struct Host {
    config: HostConfig,
    stage: Stage,
    takes_video: bool,
    controls: Controls,
    budget: InputBudget,
    /// Those that the viewer has yet to echo. Input that comes before an echo is old.
    open_fences: u32,
    sound: SoundSender,
    messages: Vec<Vec<u8>>,
    outputs: VecDeque<HostOutput>,
}

#[derive(Debug)]
enum Stage {
    AwaitingGreeting,
    AwaitingConsent,
    Sharing(Box<Sharing>),
    Ended,
}

/// Exists only after consent, so nothing of the screen can be sent before it.
#[derive(Debug)]
struct Sharing {
    access: Access,
    feed: Feed,
    arranger: Arranger,
    /// Only the latest is worth sending.
    pointer: Option<ScreenPoint>,
}

impl Sharing {
    fn new(access: Access, takes_video: bool) -> Result<Self> {
        let feed = Feed::new(takes_video)?;
        Ok(Self { access, feed, arranger: Arranger::default(), pointer: None })
    }
}

impl Host {
    pub fn new(config: HostConfig) -> Self {
        Self {
            sound: SoundSender::new(config.sound),
            config,
            stage: Stage::AwaitingGreeting,
            takes_video: false,
            controls: Controls::default(),
            budget: InputBudget::default(),
            open_fences: 0,
            messages: vec![HostMessage::Greeting(Greeting::default()).encode()],
            outputs: VecDeque::new(),
        }
    }

    /// For a connection that has failed. Closing it can take seconds, in which the viewer's input
    /// must not go on happening.
    pub fn halt(&mut self) {
        if matches!(std::mem::replace(&mut self.stage, Stage::Ended), Stage::Sharing(_)) {
            self.controls = Controls::default();
            self.outputs.retain(|output| !matches!(output, HostOutput::Perform { .. }));
            self.outputs.push_front(HostOutput::Halt);
        }
    }

    fn admit(&mut self, control: bool) -> Result<()> {
        let access = Access { control: control && !self.config.view_only };
        let had_control = matches!(&self.stage, Stage::Sharing(sharing) if sharing.access.control);
        match &mut self.stage {
            Stage::AwaitingConsent => {
                self.stage = Stage::Sharing(Box::new(Sharing::new(access, self.takes_video)?))
            }
            Stage::Sharing(sharing) => sharing.access = access,
            Stage::AwaitingGreeting | Stage::Ended => return Ok(()),
        }
        self.messages.push(HostMessage::Access(access).encode());
        // Control may be back before a press on its way arrives, which the viewer would forget.
        if had_control && !access.control {
            self.fence_off_input();
        }
        Ok(())
    }

    fn fence_off_input(&mut self) {
        if matches!(self.stage, Stage::Sharing(_)) {
            self.release_all();
            self.open_fences = self.open_fences.saturating_add(1);
            self.messages.push(HostMessage::Fence.encode());
        }
    }

    fn end(&mut self) {
        self.release_all();
        self.stage = Stage::Ended;
    }

    fn release_all(&mut self) {
        let actions = self.controls.release_all();
        self.perform(actions);
    }

    fn perform(&mut self, actions: Vec<InputAction>) {
        self.outputs.extend(actions.into_iter().map(|action| HostOutput::Perform { action }));
    }

    fn hear_viewer(&mut self, now: Time, streams: &mut dyn Streams) -> Result<()> {
        while self.budget.has_room(now)
            && let Some(bytes) = streams.receive(StreamId::DesktopInput)
        {
            self.budget.spend(1);
            if let Some(message) = ViewerMessage::decode(&bytes)? {
                self.read(now, message)?;
            }
        }
        if matches!(self.stage, Stage::Sharing(_)) {
            self.outputs.extend(self.sound.advance(now, streams)?);
        }
        Ok(())
    }

    fn read(&mut self, now: Time, message: ViewerMessage) -> Result<()> {
        match (&mut self.stage, message) {
            (Stage::AwaitingGreeting, ViewerMessage::Greeting(greeting)) => {
                self.takes_video = greeting.features.iter().any(|feature| feature == VP8);
                self.stage = Stage::AwaitingConsent;
                self.outputs.push_back(HostOutput::ConsentNeeded);
            }
            (Stage::Sharing(sharing), ViewerMessage::Drawn { millis }) => {
                sharing.feed.drawn(now, Duration::from_millis(millis.into()))?;
            }
            (Stage::Sharing(sharing), ViewerMessage::Refresh) => sharing.feed.refresh(),
            (Stage::Sharing(sharing), ViewerMessage::Ping) => sharing.feed.pinged(),
            (Stage::Sharing(sharing), ViewerMessage::Pong) => sharing.feed.ponged(now),
            (Stage::Sharing(sharing), ViewerMessage::StopVideo) => sharing.feed.stop_video(),
            (Stage::Sharing(sharing), ViewerMessage::RetryVideo) if self.takes_video => {
                sharing.feed.retry_video(now);
            }
            (Stage::Sharing(sharing), ViewerMessage::Arrange(wish)) => sharing.arranger.want(wish),
            (Stage::Sharing(_), ViewerMessage::Control(control)) => self.obey(control),
            (Stage::Sharing(_), ViewerMessage::Fence) if self.open_fences > 0 => {
                self.open_fences -= 1;
            }
            (Stage::Ended, _) => {}
            _ => return Err(Failure::violation("a desktop message out of turn")),
        }
        Ok(())
    }

    /// Input without control is dropped and not refused: it may have crossed the withdrawal.
    fn obey(&mut self, control: Control) {
        if let Stage::Sharing(sharing) = &self.stage
            && sharing.access.control
            && self.open_fences == 0
        {
            let mut actions = self.controls.apply(control, sharing.feed.screen());
            for action in &mut actions {
                if let InputAction::Move { position } = action {
                    *position = sharing.arranger.locate(*position);
                }
            }
            self.budget.spend(match actions.as_slice() {
                [InputAction::Wheel { x, y }] => (x.unsigned_abs() + y.unsigned_abs()).into(),
                _ => actions.len(),
            });
            self.perform(actions);
        }
    }

    fn advance_picture(&mut self, now: Time, has_room: bool) -> Result<()> {
        let Stage::Sharing(sharing) = &mut self.stage else { return Ok(()) };
        if let Some(arrangement) = sharing.arranger.poll(now, sharing.access.control) {
            self.outputs.push_back(HostOutput::Arrange { arrangement });
        }
        if has_room && let Some(layout) = sharing.arranger.take_change() {
            self.messages.push(HostMessage::Layout(layout).encode());
        }
        if let Some(position) = sharing.pointer.take_if(|_| has_room && !sharing.access.control) {
            self.messages.push(HostMessage::PointerAt(position).encode());
        }
        sharing.feed.advance(now, has_room)?;
        self.messages.append(&mut sharing.feed.messages);
        self.outputs.extend(sharing.feed.outputs.drain(..));
        Ok(())
    }

    fn picture_deadline(&self) -> Option<Time> {
        let Stage::Sharing(sharing) = &self.stage else { return None };
        sharing.feed.deadline().into_iter().chain(sharing.arranger.deadline()).min()
    }

    fn flush(&mut self, streams: &mut dyn Streams) {
        for message in self.messages.drain(..) {
            streams.send(StreamId::DesktopScreen, message);
        }
    }
}

impl Service for Host {
    type Input = HostInput;
    type Output = HostOutput;

    fn handle(&mut self, now: Time, input: HostInput) -> Result<()> {
        match (input, &mut self.stage) {
            (HostInput::Admit { control, .. }, _) => self.admit(control)?,
            (HostInput::End, _) => self.end(),
            (HostInput::Refuse, _) => {
                self.end();
                let message = "The host declined to share the desktop.";
                return Err(Failure::new(FailureCode::Declined, message));
            }
            (HostInput::Eject, _) => {
                self.end();
                let message = "The host has removed you from this desktop.";
                return Err(Failure::new(FailureCode::Declined, message));
            }
            (HostInput::Sound { event }, _) => self.sound.take(now, event),
            (HostInput::Interrupted, Stage::Sharing(sharing)) => {
                sharing.feed.interrupted();
                self.fence_off_input();
            }
            (HostInput::Failed { failure }, _) => {
                self.halt();
                return Err(failure);
            }
            (HostInput::Frame { patch }, Stage::Sharing(sharing)) => {
                sharing.feed.captured(now, &patch)?;
            }
            (HostInput::Encoded { video }, Stage::Sharing(sharing)) => {
                sharing.feed.encoded(now, video.as_deref())?;
            }
            (HostInput::Layout { layout }, Stage::Sharing(sharing)) => {
                sharing.arranger.set_layout(layout);
            }
            (HostInput::Cursor { shape }, Stage::Sharing(sharing)) if shape.is_valid() => {
                sharing.feed.set_cursor(shape);
            }
            (HostInput::PointerAt { position }, Stage::Sharing(sharing)) => {
                sharing.pointer = Some(position);
            }
            (
                HostInput::Interrupted
                | HostInput::Frame { .. }
                | HostInput::Encoded { .. }
                | HostInput::Layout { .. }
                | HostInput::Cursor { .. }
                | HostInput::PointerAt { .. },
                _,
            ) => {}
        }
        Ok(())
    }

    fn advance(&mut self, now: Time, streams: &mut dyn Streams) -> Result<Status> {
        self.hear_viewer(now, streams).inspect_err(|_| self.halt())?;
        self.flush(streams);
        self.advance_picture(now, streams.room(StreamId::DesktopScreen) > 0)?;
        self.flush(streams);
        Ok(if matches!(self.stage, Stage::Ended) { Status::Finished } else { Status::Running })
    }

    fn poll(&mut self) -> Option<HostOutput> {
        self.outputs.pop_front()
    }

    fn deadline(&self) -> Option<Time> {
        [self.budget.deadline(), self.picture_deadline(), self.sound.deadline()]
            .into_iter()
            .flatten()
            .min()
    }

    fn peer_finished(&mut self) -> Result<()> {
        self.end();
        Ok(())
    }
}
