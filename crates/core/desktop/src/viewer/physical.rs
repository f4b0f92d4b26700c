//! Keys by position, really held, for games and for hosts whose own layout should apply.

use super::{HeldModifiers, KeyReport};
use crate::keycode::{self, MODIFIERS};
use crate::wire::Control;
use crate::{Locks, Modifier};

const MODIFIER_NAMES: [&str; 4] = ["Shift", "Control", "Alt", "Meta"];
const ALT_GRAPH: u16 = MODIFIERS[Modifier::Alt as usize][1];

/// The keys that the host has been told are down. Each method returns what to tell it next.
#[derive(Debug, Default)]
pub struct PhysicalKeys {
    held: Vec<u16>,
    has_locks: bool,
}

impl PhysicalKeys {
    pub fn key(&mut self, report: &KeyReport, modifiers: HeldModifiers) -> Vec<Control> {
        let code = keycode::from_name(&report.code);
        if !report.down {
            let release = code.map(|code| self.set(code, false)).unwrap_or_default();
            return [release, self.release_lost(modifiers)].concat();
        }
        // Such as Caps Lock made into Control, which then counts only as the modifier that it is.
        let is_remapped = MODIFIER_NAMES.contains(&report.key.as_str())
            && !report.code.starts_with(report.key.as_str());
        let code = code.filter(|_| !is_remapped);
        let mut controls = self.reconcile(modifiers, code);
        if let Some(code) = code.filter(|code| !self.held.contains(code)) {
            // Before every press, as the host's user and its programs can change them too.
            if let Some(locks) = locks_for(report) {
                self.has_locks = true;
                controls.push(Control::Locks(Some(locks)));
            }
            controls.extend(self.set(code, true));
        }
        controls
    }

    /// Makes the modifiers as an event says they are, except the one that is being `pressed`.
    pub fn reconcile(&mut self, modifiers: HeldModifiers, pressed: Option<u16>) -> Vec<Control> {
        let mut controls = self.release_lost(modifiers);
        for (pair, is_down) in MODIFIERS.into_iter().zip(modifiers.by_bit()) {
            if is_down && !pair.iter().any(|key| self.held.contains(key) || pressed == Some(*key)) {
                controls.extend(self.set(pair[0], true));
            }
        }
        controls
    }

    pub fn release_all(&mut self) -> Vec<Control> {
        let releases = self.held.drain(..).rev().map(|code| Control::Key { code, down: false });
        releases
            .chain(std::mem::take(&mut self.has_locks).then_some(Control::Locks(None)))
            .collect()
    }

    fn release_lost(&mut self, modifiers: HeldModifiers) -> Vec<Control> {
        let pairs = MODIFIERS.into_iter().zip(modifiers.by_bit());
        let lost = pairs.filter(|(_, is_down)| !is_down).flat_map(|(pair, _)| pair);
        let lost = lost.filter(|code| !(*code == ALT_GRAPH && modifiers.alt_graph));
        lost.flat_map(|code| self.set(code, false)).collect()
    }

    /// The host repeats a held key itself, so the browser's repeats change nothing.
    fn set(&mut self, code: u16, down: bool) -> Vec<Control> {
        if self.held.contains(&code) == down {
            return Vec::new();
        }
        let is_modifier = |key: u16| MODIFIERS.as_flattened().contains(&key);
        // macOS reports no release of a key while Command is down.
        let hides_releases = !down && MODIFIERS[Modifier::Meta as usize].contains(&code);
        let is_released = |key: &mut u16| *key == code || (hides_releases && !is_modifier(*key));
        let released = self.held.extract_if(.., is_released);
        let mut controls: Vec<_> =
            released.map(|code| Control::Key { code, down: false }).collect();
        if down {
            self.held.push(code);
            controls.push(Control::Key { code, down });
        }
        controls
    }
}

/// The locks that the host must have just before this key goes down.
fn locks_for(KeyReport { key, code, modifiers, locks, .. }: &KeyReport) -> Option<Locks> {
    let mut locks = (*locks)?;
    // A Mac has no Num Lock, and Windows hides a Shift that inverts it, but the key's meaning tells.
    let place = code.strip_prefix("Numpad");
    if place.is_some_and(|place| place.len() == 1 || place == "Decimal") && !modifiers.shift {
        locks.num = key.chars().count() == 1;
    }
    Some(locks)
}
