//! A Durable Object drops an idle room from memory. It keeps each connected occupant with its
//! socket and the absences in storage, and rebuilds the room from those.

use super::{Context, Presence, Room, Taken};
use crate::{Absence, Occupant, Refusal, SocketId};

impl Room {
    pub fn connected(&self) -> impl Iterator<Item = (SocketId, &Occupant)> {
        self.occupants().filter_map(|occupant| Some((self.socket(occupant.seat)?, occupant)))
    }

    pub fn absences(&self) -> Vec<Absence> {
        let absence = |Taken { occupant, presence }: &Taken| match *presence {
            Presence::Absent { until, has_quit } => {
                Some(Absence { occupant: occupant.clone(), until, has_quit })
            }
            Presence::Connected(_) => None,
        };
        self.seats.iter().flatten().filter_map(absence).collect()
    }

    pub fn restore(&mut self, context: &mut Context, socket: SocketId, occupant: Occupant) {
        // A socket that is closing may turn up late, when another has its seat.
        if self.occupant(occupant.seat).is_some() {
            context.see_off(occupant, Some(socket), Some(Refusal::Replaced));
        } else {
            self.put_back(context, Taken { occupant, presence: Presence::Connected(socket) });
        }
    }

    pub fn restore_absence(&mut self, context: &Context, absence: Absence) {
        let Absence { occupant, until, has_quit } = absence;
        self.put_back(context, Taken { occupant, presence: Presence::Absent { until, has_quit } });
    }

    /// Whether the holder of this lease still has a seat here.
    pub fn holds_lease(&self, id: &str) -> bool {
        self.occupants().any(|it| it.lease.as_ref().is_some_and(|lease| lease.id == id))
    }

    /// The alarm outlives the room's memory, and was never later than its deadline.
    fn put_back(&mut self, context: &Context, taken: Taken) {
        let seat = taken.occupant.seat;
        self.seats[seat as usize] = Some(taken);
        self.alarm = self.deadline(&context.settings);
    }
}
