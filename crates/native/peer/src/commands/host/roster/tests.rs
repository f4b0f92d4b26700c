use Grant::*;

use super::*;

const ALL: Rights = Rights { control: true, clipboard: true, files: true };

fn device(id: &str, grants: &[Grant]) -> Guest {
    let pairing = Some(Pairing { device_id: id.into(), grants: grants.into() });
    Guest { pairing, ..Guest::default() }
}

/// Numbered from 1.
fn seated(offered: Rights, guests: impl IntoIterator<Item = Guest>) -> Roster {
    let mut roster = Roster::new(offered);
    (1..).zip(guests).for_each(|(number, guest)| roster.admit(number, guest, ALL).unwrap());
    roster
}

fn in_control(roster: &Roster) -> Vec<Number> {
    roster.viewers().filter(|(.., rights)| rights.control).map(|(number, ..)| number).collect()
}

#[test]
fn control_moves_between_viewers_with_codes_only_by_the_hosts_word() {
    let mut roster = seated(ALL, [Guest::default(), Guest::default()]);
    assert_eq!(in_control(&roster), [1]);
    roster.give_control(2).unwrap();
    assert_eq!(in_control(&roster), [2]);

    let agreed = roster.offer(&Guest::default()).unwrap();
    roster.remove(2);
    roster.admit(3, Guest::default(), agreed).unwrap();
    assert!(in_control(&roster).is_empty());
    assert_eq!(roster.give_control(2).unwrap_err().code, FailureCode::Usage);
}

#[test]
fn control_follows_the_grants_of_paired_devices_until_the_host_takes_it() {
    let mut roster = seated(ALL, [device("a", &[View]), device("b", &[View, Control])]);
    assert_eq!(in_control(&roster), [2]);
    assert_eq!(roster.give_control(1).unwrap_err().code, FailureCode::NotAllowed);
    roster.update(1, |guest| *guest = device("a", &[View, Control]));
    assert_eq!(in_control(&roster), [2]);
    roster.update(2, |guest| *guest = device("b", &[View]));
    assert_eq!(in_control(&roster), [1]);
    roster.admit(3, device("a", &[View, Control]), ALL).unwrap();
    assert_eq!(in_control(&roster), [3]);

    roster.take_control();
    roster.remove(3);
    roster.admit(4, device("c", &[View, Control]), ALL).unwrap();
    assert!(in_control(&roster).is_empty());
}

#[test]
fn nothing_typed_goes_beyond_the_flags_or_the_grants() {
    let view_only = Rights { control: false, ..ALL };
    let mut roster = seated(view_only, [Guest::default(), device("a", &[View, Control, Files])]);
    assert!(roster.give_control(1).is_err() && roster.allow(2, Clipboard).is_err());
    roster.deny(1, Files).unwrap();
    roster.deny(2, Files).unwrap();
    roster.allow(2, Files).unwrap();
    let rights: Vec<_> = roster.viewers().map(|(.., rights)| rights).collect();
    let expected = [Rights { files: false, ..view_only }, Rights { clipboard: false, ..view_only }];
    assert_eq!(rights, expected);
}

#[test]
fn a_removed_device_stays_out_and_so_does_one_viewer_too_many() {
    let mut roster = seated(ALL, ["a", "b", "a"].map(|id| device(id, &[View])));
    assert_eq!(roster.bar(3), [1, 3]);
    assert_eq!(roster.offer(&device("a", &[View])).unwrap_err().code, FailureCode::NotAllowed);
    assert!(roster.offer(&device("b", &[View])).is_ok());

    let full = seated(ALL, vec![Guest::default(); 8]);
    assert_eq!(full.offer(&Guest::default()).unwrap_err().code, FailureCode::LimitExceeded);
}

#[test]
fn a_device_does_not_undo_a_denial_by_coming_back() {
    let mut roster = seated(ALL, [device("a", &[View, Files])]);
    roster.deny(1, Files).unwrap();
    roster.remove(1);
    assert!(!roster.offer(&device("a", &[View, Files])).unwrap().files);
    assert!(roster.offer(&device("b", &[View, Files])).unwrap().files);
}

#[test]
fn a_viewer_that_is_away_keeps_control_only_until_another_comes() {
    let controller = |id| device(id, &[View, Control]);
    let mut roster = seated(ALL, [controller("a"), controller("b")]);
    roster.update(1, |guest| guest.is_stalled = true);
    assert_eq!(in_control(&roster), [1]);
    roster.admit(3, controller("c"), ALL).unwrap();
    assert_eq!(in_control(&roster), [3]);
    roster.remove(3);
    assert_eq!(in_control(&roster), [2]);
}
