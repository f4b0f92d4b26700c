//! Reads what another program has copied. It waits only for events, so an owner that never
//! answers holds up nothing.

use skybridge_desktop::MAX_CLIP_BYTES;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt as _, GetPropertyReply, Property, Timestamp, Window,
};

use super::client::Client;
use crate::threads::ClipFormat;
use crate::x11::server::XResult;

/// In words of four bytes: one past the limit, so that the core is the one to refuse a clip.
const LONGEST_READ: u32 = MAX_CLIP_BYTES as u32 / 4 + 1;

pub struct Reader {
    /// New for each copy, so that an earlier owner's late answer goes nowhere.
    window: Window,
    copied_at: Timestamp,
    stage: Stage,
}

enum Stage {
    AwaitingTargets,
    AwaitingContent(ClipFormat),
    /// A large clip comes in pieces, each once the last has been deleted.
    Gathering(ClipFormat, Vec<u8>),
    Done,
}

impl Reader {
    pub fn start(client: &Client, copied_at: Timestamp) -> XResult<Self> {
        let reader =
            Self { window: client.create_window()?, copied_at, stage: Stage::AwaitingTargets };
        reader.ask(client, client.atoms.TARGETS)?;
        Ok(reader)
    }

    pub fn close(self, client: &Client) -> XResult<()> {
        client.connection.destroy_window(self.window)?;
        Ok(())
    }

    pub fn handle(
        &mut self,
        client: &Client,
        event: &Event,
    ) -> XResult<Option<(ClipFormat, Vec<u8>)>> {
        let is_answer = match (event, &self.stage) {
            (Event::PropertyNotify(change), Stage::Gathering(..)) => {
                change.window == self.window && change.state == Property::NEW_VALUE
            }
            (Event::SelectionNotify(answer), _) => {
                answer.requestor == self.window && answer.property != x11rb::NONE
            }
            _ => false,
        };
        if !is_answer {
            return Ok(None);
        }
        let (property, any) = (client.atoms.CLIPBOARD, AtomEnum::ANY);
        let request =
            client.connection.get_property(true, self.window, property, any, 0, LONGEST_READ);
        let answer = request?.reply()?;
        match std::mem::replace(&mut self.stage, Stage::Done) {
            Stage::AwaitingTargets => self.choose(client, &answer)?,
            Stage::AwaitingContent(format) if answer.type_ == client.atoms.INCR => {
                self.stage = Stage::Gathering(format, Vec::new());
            }
            Stage::AwaitingContent(format) => return Ok(Some((format, answer.value))),
            Stage::Gathering(format, mut bytes) => {
                bytes.extend_from_slice(&answer.value);
                if answer.value.is_empty() || bytes.len() > MAX_CLIP_BYTES {
                    return Ok(Some((format, bytes)));
                }
                self.stage = Stage::Gathering(format, bytes);
            }
            Stage::Done => {}
        }
        Ok(None)
    }

    /// Text comes before a picture, as a spreadsheet offers both. `STRING` is only Latin-1.
    fn choose(&mut self, client: &Client, targets: &GetPropertyReply) -> XResult<()> {
        let formats = [
            (client.atoms.UTF8_STRING, ClipFormat::Utf8),
            (client.atoms.TEXT_TYPE, ClipFormat::Utf8),
            (client.atoms.PNG_TYPE, ClipFormat::Png),
            (AtomEnum::STRING.into(), ClipFormat::Latin1),
        ];
        let is_offered =
            |wanted| targets.value32().is_some_and(|mut all| all.any(|it| it == wanted));
        if !client.secret_targets.iter().any(|target| is_offered(*target))
            && let Some((target, format)) = formats.into_iter().find(|(it, _)| is_offered(*it))
        {
            self.ask(client, target)?;
            self.stage = Stage::AwaitingContent(format);
        }
        Ok(())
    }

    fn ask(&self, client: &Client, target: Atom) -> XResult<()> {
        let clipboard = client.atoms.CLIPBOARD;
        client.connection.convert_selection(
            self.window,
            clipboard,
            target,
            clipboard,
            self.copied_at,
        )?;
        Ok(())
    }
}
