use super::{InputAction, Locks, Modifier, MouseButton};
use crate::wire::Control;
use crate::{ScreenSize, keycode, keysym};

const NOTCH: i32 = 120;

/// What the viewer holds down, and the actions that follow from each of its messages.
#[derive(Debug, Default)]
pub struct Controls {
    modifiers: u8,
    buttons: u8,
    keys: Vec<u16>,
    /// Whether the host's Caps Lock and Num Lock are the viewer's.
    has_locks: bool,
    wheel_remainder: [i32; 2],
}

impl Controls {
    pub fn apply(&mut self, control: Control, screen: ScreenSize) -> Vec<InputAction> {
        match control {
            Control::Modifiers(held) => self.set_modifiers(held),
            Control::Buttons(held) => self.set_buttons(held),
            Control::Stroke { keysym } if keysym::is_allowed(keysym) => {
                vec![InputAction::Stroke { keysym }]
            }
            Control::Stroke { .. } => Vec::new(),
            Control::Key { code, down } => self.set_key(code, down),
            Control::Locks(locks) => self.set_locks(locks),
            Control::MoveBy { x, y } => vec![InputAction::MoveBy { x, y }],
            // The screen may have shrunk while this was on its way.
            Control::Move(point) => vec![InputAction::Move { position: screen.clamp(point) }],
            Control::Wheel { x, y } => match (self.turn(0, x), self.turn(1, y)) {
                (0, 0) => Vec::new(),
                (x, y) => vec![InputAction::Wheel { x, y }],
            },
        }
    }

    pub fn release_all(&mut self) -> Vec<InputAction> {
        let keys = self.keys.drain(..).rev().map(|code| InputAction::Key { code, down: false });
        let keys = keys.collect();
        [self.set_buttons(0), keys, self.set_modifiers(0), self.set_locks(None)].concat()
    }

    fn set_locks(&mut self, locks: Option<Locks>) -> Vec<InputAction> {
        let had_locks = std::mem::replace(&mut self.has_locks, locks.is_some());
        Vec::from_iter((had_locks || self.has_locks).then_some(InputAction::Locks { locks }))
    }

    fn set_key(&mut self, code: u16, down: bool) -> Vec<InputAction> {
        if !keycode::is_allowed(code) || self.keys.contains(&code) == down {
            return Vec::new();
        }
        self.keys.retain(|held| *held != code);
        self.keys.extend(down.then_some(code));
        vec![InputAction::Key { code, down }]
    }

    fn set_modifiers(&mut self, held: u8) -> Vec<InputAction> {
        let changes = changes(Modifier::ALL, std::mem::replace(&mut self.modifiers, held), held);
        changes.map(|(modifier, down)| InputAction::Modifier { modifier, down }).collect()
    }

    fn set_buttons(&mut self, held: u8) -> Vec<InputAction> {
        let changes = changes(MouseButton::ALL, std::mem::replace(&mut self.buttons, held), held);
        changes.map(|(button, down)| InputAction::Button { button, down }).collect()
    }

    /// Whole notches along one axis. The rest waits for the next turn.
    fn turn(&mut self, axis: usize, distance: i16) -> i16 {
        let total = self.wheel_remainder[axis] + i32::from(distance);
        self.wheel_remainder[axis] = total % NOTCH;
        (total / NOTCH) as i16
    }
}

/// Those of `by_bit` whose bit differs between two states, and whether each is now down.
fn changes<T, const N: usize>(by_bit: [T; N], old: u8, new: u8) -> impl Iterator<Item = (T, bool)> {
    by_bit.into_iter().enumerate().filter_map(move |(bit, item)| {
        let mask = 1 << bit;
        ((old ^ new) & mask != 0).then_some((item, new & mask != 0))
    })
}
