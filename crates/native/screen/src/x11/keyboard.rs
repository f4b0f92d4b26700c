//! XTEST presses keys by position, so typing a character means finding it on the layout, or
//! lending it a key that the layout leaves empty.

use std::collections::VecDeque;
use std::thread;
use std::time::{Duration, Instant};

use skybridge_desktop::{Locks, Modifier, keysym};
use x11rb::NO_SYMBOL;
use x11rb::connection::Connection;
use x11rb::protocol::xkb::{self, ConnectionExt as _, Group};
use x11rb::protocol::xproto::{
    ConnectionExt as _, KEY_PRESS_EVENT, KEY_RELEASE_EVENT, Keycode, Keysym, ModMask,
};

use super::server::{Server, XResult};

/// A program looks a key up when it gets to the event, in the keymap of that later moment. A
/// borrowed key keeps its character this long, for the program to catch up.
const LOAN_GRACE: Duration = Duration::from_secs(1);
/// X numbers its keys this much higher than the kernel does.
const EVDEV_OFFSET: u16 = 8;
const NUM_LOCK: Keysym = 0xff7f;

#[derive(Default)]
pub struct Keyboard {
    held: Vec<(Modifier, Keycode)>,
    /// Held by position.
    physical: Vec<Keycode>,
    /// The least recently pressed comes first.
    loans: VecDeque<Loan>,
    /// Present while keys by position may have changed the locks.
    hosts_locks: Option<SavedLocks>,
}

#[derive(Clone, Copy)]
struct SavedLocks {
    /// The modifier that the keymap gives Num Lock.
    num_lock: ModMask,
    /// What the host gets back.
    hosts: u16,
    /// The locks after the viewer's last key. Any change since then was made on the host.
    last_seen: u16,
}

struct Loan {
    keycode: Keycode,
    keysym: Keysym,
    last_pressed: Instant,
}

impl Keyboard {
    pub fn new(server: &Server) -> XResult<Self> {
        server.connection.xkb_use_extension(1, 0)?.reply()?;
        Ok(Self::default())
    }

    pub fn set_modifier(&mut self, server: &Server, modifier: Modifier, down: bool) -> XResult<()> {
        let held = self.held.iter().position(|(held, _)| *held == modifier);
        match (held, down) {
            (Some(index), false) => set_key(server, self.held.remove(index).1, false),
            (None, true) => {
                let Some(key) = Keymap::read(server)?.find(keysym_of(modifier)) else {
                    return Ok(());
                };
                self.held.push((modifier, key.code));
                set_key(server, key.code, true)
            }
            _ => Ok(()),
        }
    }

    pub fn set_physical(&mut self, server: &Server, code: u16, down: bool) -> XResult<()> {
        let Ok(keycode) = Keycode::try_from(code.saturating_add(EVDEV_OFFSET)) else {
            return Ok(());
        };
        let saved = self.locks_to_restore(server)?;
        self.physical.retain(|held| *held != keycode);
        self.physical.extend(down.then_some(keycode));
        set_key(server, keycode, down)?;
        self.hosts_locks = Some(SavedLocks { last_seen: read_locks(server)?, ..saved });
        Ok(())
    }

    pub fn set_locks(&mut self, server: &Server, locks: Option<Locks>) -> XResult<()> {
        if locks.is_none() && self.hosts_locks.is_none() {
            return Ok(());
        }
        let saved = self.locks_to_restore(server)?;
        let locked = match locks {
            Some(Locks { caps, num }) => {
                let only_if = |is_on, mask| if is_on { mask } else { ModMask::default() };
                only_if(caps, ModMask::LOCK) | only_if(num, saved.num_lock)
            }
            None => ModMask::from(saved.hosts),
        };
        let (both, none) = (ModMask::LOCK | saved.num_lock, ModMask::default());
        let (connection, keyboard) = (&server.connection, xkb::ID::USE_CORE_KBD.into());
        let locked = locked & both;
        connection.xkb_latch_lock_state(
            keyboard,
            both,
            locked,
            false,
            Group::M1,
            none,
            false,
            0,
        )?;
        let last_seen = read_locks(server)?;
        self.hosts_locks = locks.map(|_| SavedLocks { last_seen, ..saved });
        Ok(())
    }

    /// The host's own locks, with whatever its user has changed since they were first saved.
    fn locks_to_restore(&self, server: &Server) -> XResult<SavedLocks> {
        let locked = read_locks(server)?;
        if let Some(saved) = self.hosts_locks {
            let changed = locked ^ saved.last_seen;
            let hosts = (saved.hosts & !changed) | (locked & changed);
            return Ok(SavedLocks { hosts, last_seen: locked, ..saved });
        }
        let connection = &server.connection;
        let key = Keymap::read(server)?.find(NUM_LOCK);
        let modifiers = connection.get_modifier_mapping()?.reply()?.keycodes;
        let place = key.and_then(|key| modifiers.iter().position(|code| *code == key.code));
        let num_lock = place.map_or(0u16, |place| 1 << (place * 8 / modifiers.len())).into();
        Ok(SavedLocks { num_lock, hosts: locked, last_seen: locked })
    }

    pub fn stroke(&mut self, server: &Server, keysym: Keysym) -> XResult<()> {
        // Read each time, since the user may switch layouts at any moment.
        let keymap = Keymap::read(server)?;
        self.loans.retain(|loan| keymap.still_has(loan));
        let key = match keymap.find(keysym) {
            Some(key) => key,
            None => match self.borrow(server, &keymap, keysym)? {
                Some(key) => key,
                None => return Ok(()),
            },
        };

        let was_shifted = self.held.iter().any(|(held, _)| *held == Modifier::Shift);
        // Shift+Tab and the like mean just that, while a character says what Shift has to be.
        let shifted = match (keysym::to_char(keysym), key.levels) {
            (Some(_), [plain, shifted]) if plain != shifted => shifted == keysym,
            _ => was_shifted,
        };
        without_locks(server, || {
            self.set_modifier(server, Modifier::Shift, shifted)?;
            set_key(server, key.code, true)?;
            set_key(server, key.code, false)?;
            self.set_modifier(server, Modifier::Shift, was_shifted)
        })?;

        let loan = self.loans.iter().position(|loan| loan.keycode == key.code);
        if let Some(loan) = loan.and_then(|index| self.loans.remove(index)) {
            self.loans.push_back(Loan { last_pressed: Instant::now(), ..loan });
        }
        Ok(())
    }

    /// Releases every key, restores the locks and empties the borrowed keys.
    pub fn restore(&mut self, server: &Server) -> XResult<()> {
        let modifiers = self.held.drain(..).map(|(_, keycode)| keycode);
        for keycode in self.physical.drain(..).rev().chain(modifiers) {
            set_key(server, keycode, false)?;
        }
        self.set_locks(server, None)?;
        let keymap = Keymap::read(server)?;
        for loan in self.loans.drain(..).filter(|loan| keymap.still_has(loan)) {
            assign(server, loan.wait_out(), NO_SYMBOL)?;
        }
        Ok(())
    }

    /// `None` only if the layout uses every key code.
    fn borrow(&mut self, server: &Server, keymap: &Keymap, keysym: Keysym) -> XResult<Option<Key>> {
        let oldest_loan = || self.loans.pop_front().map(Loan::wait_out);
        let Some(keycode) = keymap.empty_key().or_else(oldest_loan) else { return Ok(None) };
        assign(server, keycode, keysym)?;
        self.loans.push_back(Loan { keycode, keysym, last_pressed: Instant::now() });
        Ok(Some(Key { code: keycode, levels: [keysym; 2] }))
    }
}

impl Loan {
    fn wait_out(self) -> Keycode {
        thread::sleep(LOAN_GRACE.saturating_sub(self.last_pressed.elapsed()));
        self.keycode
    }
}

#[derive(Clone, Copy)]
struct Key {
    code: Keycode,
    /// What it types in the first layout, without and with Shift.
    levels: [Keysym; 2],
}

struct Keymap {
    first_code: Keycode,
    per_key: usize,
    keysyms: Vec<Keysym>,
}

impl Keymap {
    fn read(server: &Server) -> XResult<Self> {
        let setup = server.connection.setup();
        let count = setup.max_keycode - setup.min_keycode + 1;
        let reply = server.connection.get_keyboard_mapping(setup.min_keycode, count)?.reply()?;
        let per_key = reply.keysyms_per_keycode.max(1).into();
        Ok(Self { first_code: setup.min_keycode, per_key, keysyms: reply.keysyms })
    }

    fn rows(&self) -> impl Iterator<Item = (Keycode, &[Keysym])> {
        (self.first_code..=Keycode::MAX).zip(self.keysyms.chunks_exact(self.per_key))
    }

    fn find(&self, keysym: Keysym) -> Option<Key> {
        let mut keys = self.rows().map(|(code, row)| {
            let shifted = row.get(1).copied().filter(|shifted| *shifted != NO_SYMBOL);
            Key { code, levels: [row[0], shifted.unwrap_or(row[0])] }
        });
        keys.find(|key| key.levels.contains(&keysym))
    }

    /// Never the lowest key code, which some programs ignore.
    fn empty_key(&self) -> Option<Keycode> {
        let is_empty = |row: &[Keysym]| row.iter().all(|keysym| *keysym == NO_SYMBOL);
        self.rows().skip(1).find(|(_, row)| is_empty(row)).map(|(code, _)| code)
    }

    /// A change of layout ends a loan.
    fn still_has(&self, loan: &Loan) -> bool {
        self.rows().any(|(code, row)| code == loan.keycode && row[0] == loan.keysym)
    }
}

fn read_locks(server: &Server) -> XResult<u16> {
    let state = server.connection.xkb_get_state(xkb::ID::USE_CORE_KBD.into())?.reply()?;
    Ok(u16::from(state.locked_mods))
}

/// Runs `press` on the first layout with Caps Lock off, and then puts both back.
fn without_locks(server: &Server, press: impl FnOnce() -> XResult<()>) -> XResult<()> {
    let (connection, keyboard) = (&server.connection, xkb::ID::USE_CORE_KBD.into());
    let state = connection.xkb_get_state(keyboard)?.reply()?;
    let caps_lock = state.locked_mods & ModMask::LOCK;
    let none = ModMask::default();
    if caps_lock == none && state.locked_group == Group::M1 {
        return press();
    }
    let lock = |locks, group| {
        connection.xkb_latch_lock_state(keyboard, ModMask::LOCK, locks, true, group, none, false, 0)
    };
    lock(none, Group::M1)?;
    press()?;
    lock(caps_lock, state.locked_group)?;
    Ok(())
}

fn assign(server: &Server, keycode: Keycode, keysym: Keysym) -> XResult<()> {
    server.connection.change_keyboard_mapping(1, keycode, 2, &[keysym; 2])?;
    Ok(())
}

fn set_key(server: &Server, keycode: Keycode, down: bool) -> XResult<()> {
    server.fake(if down { KEY_PRESS_EVENT } else { KEY_RELEASE_EVENT }, keycode, (0, 0))
}

/// The left one of each pair.
fn keysym_of(modifier: Modifier) -> Keysym {
    match modifier {
        Modifier::Shift => 0xffe1,
        Modifier::Control => 0xffe3,
        Modifier::Alt => 0xffe9,
        Modifier::Meta => 0xffeb,
    }
}
