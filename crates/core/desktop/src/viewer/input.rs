//! Turns a browser's events into what the host should do. Typed keys go by meaning, so the two
//! layouts need not agree, and as whole strokes, so only the viewer's keyboard ever repeats one.

use std::collections::VecDeque;

use super::physical::PhysicalKeys;
use super::{HeldModifiers, KeyReport, WheelUnit};
use crate::wire::Control;
use crate::{ScreenPoint, keysym};

/// Windows announces AltGr as a left Ctrl and a right Alt, closer together than fingers manage.
const ALT_GRAPH_GAP_MS: f64 = 5.0;
/// While this many controls wait for the link, further strokes, moves and turns are dropped.
const MAX_QUEUED: usize = 65_536;

#[derive(Debug, Default)]
pub struct InputTranslator {
    /// What the host has been told.
    modifiers: u8,
    buttons: u8,
    left_control_at: Option<f64>,
    in_windows_alt_graph: bool,
    /// Present since the last key came by position.
    physical: Option<PhysicalKeys>,
    wheel_remainder: [f64; 2],
    motion_remainder: [f64; 2],
    queue: VecDeque<Control>,
}

impl InputTranslator {
    pub fn next_control(&mut self) -> Option<Control> {
        self.queue.pop_front()
    }

    pub fn key(&mut self, report: &KeyReport) {
        self.leave_physical_mode();
        self.watch_for_alt_graph(report);
        let held = self.reconcile(report.modifiers);
        if !report.down || report.is_composing {
            return;
        }
        if let Some(keysym) = keysym_of(report, held) {
            self.push(Control::Stroke { keysym });
        } else if !report.key.is_ascii() && !is_shortcut(held) {
            // Names are ASCII, so this key types several characters, as some Arabic ones do.
            self.strokes(&report.key);
        }
    }

    pub fn physical_key(&mut self, report: &KeyReport) {
        self.set_modifiers(0);
        self.watch_for_alt_graph(report);
        let held = self.without_alt_graph(report.modifiers);
        let has_room = self.queue.len() < MAX_QUEUED;
        let keys = self.physical.get_or_insert_default();
        self.queue.extend(if has_room { keys.key(report, held) } else { keys.release_all() });
    }

    pub fn chord(&mut self, key: &str, modifiers: HeldModifiers) {
        self.key(&KeyReport { down: true, key: key.into(), modifiers, ..KeyReport::default() });
        self.set_modifiers(0);
    }

    pub fn text(&mut self, text: &str) {
        // Whatever was held to compose the text must not turn it into shortcuts.
        self.leave_physical_mode();
        self.set_modifiers(0);
        self.strokes(text);
    }

    pub fn pointer_by(&mut self, distance: [f64; 2], buttons: u8, modifiers: HeldModifiers) {
        self.reconcile(modifiers);
        let [x, y] = carry(&mut self.motion_remainder, distance);
        if let Some(Control::MoveBy { x: unsent_x, y: unsent_y }) = self.queue.back_mut() {
            (*unsent_x, *unsent_y) = (unsent_x.saturating_add(x), unsent_y.saturating_add(y));
        } else if (x, y) != (0, 0) {
            self.push(Control::MoveBy { x, y });
        }
        self.set_buttons(buttons);
    }

    pub fn pointer(&mut self, position: ScreenPoint, buttons: u8, modifiers: HeldModifiers) {
        self.reconcile(modifiers);
        if let Some(Control::Move(unsent)) = self.queue.back_mut() {
            *unsent = position;
        } else {
            self.push(Control::Move(position));
        }
        self.set_buttons(buttons);
    }

    pub fn wheel(&mut self, distance: [f64; 2], unit: WheelUnit, modifiers: HeldModifiers) {
        self.reconcile(modifiers);
        // A notch is 120 on the wire, and 120 pixels or three lines in a browser.
        let scale = match unit {
            WheelUnit::Pixel => 1.0,
            WheelUnit::Line => 40.0,
            WheelUnit::Page => 960.0,
        };
        let [x, y] = carry(&mut self.wheel_remainder, distance.map(|along| along * scale));
        if (x, y) != (0, 0) {
            self.push(Control::Wheel { x, y });
        }
    }

    pub fn release_all(&mut self) {
        self.in_windows_alt_graph = false;
        self.set_buttons(0);
        self.leave_physical_mode();
        self.set_modifiers(0);
    }

    fn watch_for_alt_graph(&mut self, report: &KeyReport) {
        let left_control_at = self.left_control_at.take();
        match (report.code.as_str(), report.down) {
            ("ControlLeft", true) => self.left_control_at = Some(report.time_stamp),
            ("AltRight", true) => {
                self.in_windows_alt_graph |=
                    left_control_at.is_some_and(|at| report.time_stamp - at < ALT_GRAPH_GAP_MS);
            }
            ("AltRight", false) => self.in_windows_alt_graph = false,
            _ => {}
        }
    }

    fn without_alt_graph(&mut self, mut held: HeldModifiers) -> HeldModifiers {
        self.in_windows_alt_graph &= held.control || held.alt || held.alt_graph;
        if held.alt_graph || self.in_windows_alt_graph {
            (held.control, held.alt, held.alt_graph) = (false, false, true);
        }
        held
    }

    /// Every event says which modifiers are down, which mends any release that went missing.
    fn reconcile(&mut self, held: HeldModifiers) -> HeldModifiers {
        let held = self.without_alt_graph(held);
        if let Some(keys) = &mut self.physical {
            self.queue.extend(keys.reconcile(held, None));
        } else {
            let bits = (0..).zip(held.by_bit()).map(|(bit, is_held)| u8::from(is_held) << bit);
            self.set_modifiers(bits.sum());
        }
        held
    }

    fn leave_physical_mode(&mut self) {
        if let Some(mut keys) = self.physical.take() {
            self.queue.extend(keys.release_all());
        }
    }

    fn set_modifiers(&mut self, held: u8) {
        if std::mem::replace(&mut self.modifiers, held) != held {
            self.queue.push_back(Control::Modifiers(held));
        }
    }

    fn set_buttons(&mut self, held: u8) {
        if std::mem::replace(&mut self.buttons, held) != held {
            self.queue.push_back(Control::Buttons(held));
        }
    }

    fn strokes(&mut self, text: &str) {
        for keysym in text.chars().filter_map(keysym::from_char) {
            self.push(Control::Stroke { keysym });
        }
    }

    fn push(&mut self, control: Control) {
        if self.queue.len() < MAX_QUEUED {
            self.queue.push_back(control);
        }
    }
}

/// The whole part of a distance. The fraction waits in `remainder` for the next one.
fn carry(remainder: &mut [f64; 2], distance: [f64; 2]) -> [i16; 2] {
    [0, 1].map(|axis| {
        let total = remainder[axis] + distance[axis];
        remainder[axis] = if total.is_finite() { total.fract() } else { 0.0 };
        total as i16
    })
}

/// `None` for modifiers, dead keys and keys that the protocol has no name for.
fn keysym_of(report: &KeyReport, held: HeldModifiers) -> Option<u32> {
    let Some(character) = sole_char(&report.key) else { return keysym::from_name(&report.key) };
    if !is_shortcut(held) {
        return keysym::from_char(character);
    }
    // Programs know Ctrl+C and not Ctrl+С, so other scripts use the letter at that position.
    let letter = match report.code.strip_prefix("Key").and_then(sole_char) {
        Some(latin) if character > '\u{24f}' => latin,
        _ => character,
    };
    // Caps Lock must not turn Ctrl+Z into Ctrl+Shift+Z.
    let cased = if held.shift { letter.to_ascii_uppercase() } else { letter.to_ascii_lowercase() };
    keysym::from_char(cased)
}

fn is_shortcut(held: HeldModifiers) -> bool {
    held.control || held.alt || held.meta
}

fn sole_char(text: &str) -> Option<char> {
    let mut characters = text.chars();
    characters.next().filter(|_| characters.next().is_none())
}
