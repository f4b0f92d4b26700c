//! Asks the host about those who come with a code, one at a time.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::super::notices::Standing;
use super::super::roster::{Guest, Number, Rights};
use super::super::visit::Order;
use super::{Lobby, usage};
use crate::cli::prompt;

/// How long an answer may still be meant for a viewer who has left.
const REACTION: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Door {
    queue: VecDeque<(Number, Guest)>,
    /// What the host has been asked to give the first in the queue.
    asked: Option<Rights>,
    answer: Option<bool>,
    /// A script may answer ahead of the first question.
    takes_early_answer: bool,
    withdrawn_at: Option<Instant>,
    input_has_ended: bool,
}

impl Door {
    pub fn new(will_ask: bool) -> Self {
        Self { takes_early_answer: will_ask && !prompt::has_terminal(), ..Self::default() }
    }

    pub fn join_queue(&mut self, number: Number, guest: Guest) {
        self.queue.push_back((number, guest));
    }

    pub fn leave_queue(&mut self, number: Number) {
        let is_first = self.queue.front().is_some_and(|(first, _)| *first == number);
        if self.asked.take_if(|_| is_first).is_some() {
            self.withdrawn_at = Some(Instant::now());
        }
        self.queue.retain(|(waiting, _)| *waiting != number);
    }

    pub fn is_asking(&self) -> bool {
        self.asked.is_some()
    }

    pub fn takes_lines(&self) -> bool {
        !self.input_has_ended && self.answer.is_none()
    }

    pub fn end_input(&mut self) {
        self.input_has_ended = true;
    }

    /// Returns whether it counts. What is typed before a question is shown is no answer to it.
    pub fn answer(&mut self, agrees: bool) -> bool {
        if self.withdrawn_at.take().is_some_and(|at| at.elapsed() < REACTION) {
            // Whoever waits now is asked about again.
            self.asked = None;
        }
        self.answer = Some(agrees).filter(|_| self.is_asking() || self.takes_early_answer);
        self.answer.is_some()
    }
}

impl Lobby {
    /// Goes through the queue as far as the host's answers reach.
    pub(super) fn attend_door(&mut self) {
        while let Some((number, guest)) = self.door.queue.front().cloned() {
            self.door.takes_early_answer = false;
            let offer = self.door.asked.take().map(Ok).unwrap_or_else(|| {
                let ask = |&rights: &_| {
                    Standing::new(&self.site, number, &guest, rights).ask(&self.reporter)
                };
                self.roster.offer(&guest).inspect(ask)
            });
            match offer.map(|rights| (rights, self.door.answer.take())) {
                Ok((rights, Some(true))) => self.admit(number, guest, rights),
                Ok((_, Some(false))) => self.order(number, Order::Refuse),
                Ok((_, None)) if self.door.input_has_ended => {
                    let message =
                        "There is nobody to ask, as standard input has ended. Use --yes to agree.";
                    self.order(number, Order::End(usage(message)));
                }
                Ok((rights, None)) => return self.door.asked = Some(rights),
                Err(refusal) => self.order(number, Order::End(refusal)),
            }
            self.door.leave_queue(number);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ASKED: Option<Rights> = Some(Rights { control: true, clipboard: true, files: true });

    fn asking_about_the_first_of_two() -> Door {
        let mut door = Door { asked: ASKED, ..Door::default() };
        (1..=2).for_each(|number| door.join_queue(number, Guest::default()));
        door
    }

    #[test]
    fn a_yes_for_one_who_has_left_does_not_admit_the_next() {
        let mut door = asking_about_the_first_of_two();
        door.leave_queue(1);
        assert!(door.withdrawn_at.is_some());
        // So that it is recent however long this test takes.
        door.withdrawn_at = Some(Instant::now() + Duration::from_secs(3600));
        door.asked = ASKED;
        assert!(!door.answer(true) && !door.is_asking());
        door.asked = ASKED;
        assert!(door.answer(true));
    }

    #[test]
    fn a_question_outlasts_those_who_wait_behind_it() {
        let mut door = asking_about_the_first_of_two();
        door.leave_queue(2);
        assert!(door.answer(true));
    }

    #[test]
    fn a_yes_is_not_kept_by_a_host_that_was_started_not_to_ask() {
        let mut door = Door::new(false);
        assert!(!door.answer(true) && door.takes_lines());
    }
}
