//! Hands the viewer's clip to each program that pastes it.

use std::collections::VecDeque;
use std::sync::Arc;

use skybridge_desktop::Clip;
use x11rb::NONE;
use x11rb::errors::ReplyOrIdError;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ChangeWindowAttributesAux, ConnectionExt as _, EventMask, PropMode, Property,
    SELECTION_NOTIFY_EVENT, SelectionNotifyEvent, SelectionRequestEvent, Timestamp, Window,
};
use x11rb::wrapper::ConnectionExt as _;

use super::client::Client;
use crate::x11::server::XResult;

/// Under the longest request that every server takes.
const PIECE_BYTES: usize = 128 * 1024;
/// Beyond this the oldest is given up, as a program that has died never finishes its own.
const MAX_DELIVERIES: usize = 8;
/// Of targets, in one request for several.
const MAX_TARGETS: u32 = 64;

pub struct Owner {
    pub window: Window,
    /// By [`skybridge_desktop::Selection`].
    pub selections: [Held; 2],
    deliveries: VecDeque<Delivery>,
}

#[derive(Clone)]
pub struct Held {
    /// By any program, as XFIXES reports it.
    pub changed_at: Timestamp,
    pub is_ours: bool,
    pub clip: Option<Arc<Clip>>,
}

/// A large clip on its way in pieces, each once the last has been deleted.
struct Delivery {
    requestor: Window,
    property: Atom,
    target: Atom,
    clip: Arc<Clip>,
    sent: usize,
}

impl Owner {
    pub fn new(window: Window, now: Timestamp) -> Self {
        let selections =
            std::array::from_fn(|_| Held { changed_at: now, is_ours: false, clip: None });
        Self { window, selections, deliveries: VecDeque::new() }
    }

    pub fn handle(&mut self, client: &Client, event: &Event) -> XResult<()> {
        match event {
            Event::SelectionRequest(request) => self.answer(client, request),
            Event::PropertyNotify(change) if change.state == Property::DELETE => {
                self.deliver_piece(client, change.window, change.atom)
            }
            _ => Ok(()),
        }
    }

    fn answer(&mut self, client: &Client, request: &SelectionRequestEvent) -> XResult<()> {
        let &SelectionRequestEvent { time, requestor, selection, target, property, .. } = request;
        let is_multiple = target == client.atoms.MULTIPLE;
        // Old programs name no property.
        let property = if property == NONE && !is_multiple { target } else { property };
        let held = self.selections[client.selection_of(selection) as usize].clone();
        let is_converted = unless_refused(match is_multiple {
            true => self.convert_each(client, &held, requestor, property),
            false => self.convert(client, &held, requestor, property, target),
        })?;
        let answer = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time,
            requestor,
            selection,
            target,
            property: if is_converted { property } else { NONE },
        };
        client.connection.send_event(false, requestor, EventMask::NO_EVENT, answer)?;
        Ok(())
    }

    /// `list` holds pairs of a target and a property. A target that fails is struck out.
    fn convert_each(
        &mut self,
        client: &Client,
        held: &Held,
        requestor: Window,
        list: Atom,
    ) -> XResult<bool> {
        let (connection, any) = (&client.connection, AtomEnum::ANY);
        let asked = connection.get_property(false, requestor, list, any, 0, 2 * MAX_TARGETS)?;
        let asked = asked.reply()?;
        let mut pairs: Vec<Atom> = asked.value32().into_iter().flatten().collect();
        if pairs.is_empty() || asked.bytes_after > 0 {
            return Ok(false);
        }
        for [target, property] in pairs.as_chunks_mut::<2>().0 {
            if !unless_refused(self.convert(client, held, requestor, *property, *target))? {
                *target = NONE;
            }
        }
        let mode = PropMode::REPLACE;
        connection.change_property32(mode, requestor, list, asked.type_, &pairs)?.check()?;
        Ok(true)
    }

    fn convert(
        &mut self,
        Client { connection, atoms, .. }: &Client,
        held: &Held,
        requestor: Window,
        property: Atom,
        target: Atom,
    ) -> XResult<bool> {
        let Some(clip) = held.clip.clone() else { return Ok(false) };
        let mut targets = vec![atoms.TARGETS, atoms.MULTIPLE, atoms.TIMESTAMP];
        match &*clip {
            Clip::Png { .. } => targets.push(atoms.PNG_TYPE),
            Clip::Text { text } => {
                targets.extend([atoms.UTF8_STRING, atoms.TEXT_TYPE]);
                targets.extend(text.is_ascii().then_some(Atom::from(AtomEnum::STRING)));
            }
        }
        let (bytes, mode) = (clip.as_bytes(), PropMode::REPLACE);
        let store_words = |kind: Atom, words: &[u32]| -> XResult<()> {
            Ok(connection.change_property32(mode, requestor, property, kind, words)?.check()?)
        };
        if !targets.contains(&target) || target == atoms.MULTIPLE {
            return Ok(false);
        } else if target == atoms.TARGETS {
            store_words(AtomEnum::ATOM.into(), &targets)?;
        } else if target == atoms.TIMESTAMP {
            store_words(AtomEnum::INTEGER.into(), &[held.changed_at])?;
        } else if bytes.len() <= PIECE_BYTES {
            connection.change_property8(mode, requestor, property, target, bytes)?.check()?;
        } else {
            let events = ChangeWindowAttributesAux::new().event_mask(EventMask::PROPERTY_CHANGE);
            connection.change_window_attributes(requestor, &events)?;
            store_words(atoms.INCR, &[bytes.len() as u32])?;
            self.deliveries.retain(|it| (it.requestor, it.property) != (requestor, property));
            self.deliveries.truncate(MAX_DELIVERIES - 1);
            self.deliveries.push_front(Delivery { requestor, property, target, clip, sent: 0 });
        }
        Ok(true)
    }

    /// An empty piece is the last.
    fn deliver_piece(&mut self, client: &Client, window: Window, property: Atom) -> XResult<()> {
        let is_due = |it: &Delivery| (it.requestor, it.property) == (window, property);
        let index = self.deliveries.iter().position(is_due);
        let Some(mut delivery) = index.and_then(|index| self.deliveries.remove(index)) else {
            return Ok(());
        };
        let rest = &delivery.clip.as_bytes()[delivery.sent..];
        let piece = &rest[..rest.len().min(PIECE_BYTES)];
        let mode = PropMode::REPLACE;
        client.connection.change_property8(mode, window, property, delivery.target, piece)?;
        if !piece.is_empty() {
            delivery.sent += piece.len();
            self.deliveries.push_front(delivery);
        }
        Ok(())
    }
}

/// The server may be out of memory, or the window that asked may have closed.
fn unless_refused(converted: XResult<bool>) -> XResult<bool> {
    match converted {
        Err(ReplyOrIdError::X11Error(_)) => Ok(false),
        other => other,
    }
}
