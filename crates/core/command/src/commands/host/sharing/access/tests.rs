use Grant::*;

use super::*;

const ALL: Rights = Rights { control: true, clipboard: true, files: true };

fn device(id: &str, grants: &[Grant]) -> Viewer {
    let pairing = Some(Pairing { device_id: id.into(), grants: grants.into() });
    Viewer { pairing, ..Viewer::default() }
}

/// Numbered from 1.
fn admitted(offered: Rights, viewers: impl IntoIterator<Item = Viewer>) -> Access {
    let mut access = Access::new(offered, "skybridge");
    (1..).zip(viewers).for_each(|(number, viewer)| access.admit(number, viewer, ALL).unwrap());
    access
}

fn in_control(access: &Access) -> Vec<Number> {
    access.viewers().filter(|(.., rights)| rights.control).map(|(number, ..)| number).collect()
}

#[test]
fn control_moves_between_viewers_with_codes_only_by_the_hosts_word() {
    let mut access = admitted(ALL, [Viewer::default(), Viewer::default()]);
    assert_eq!(in_control(&access), [1]);
    access.give_control(2).unwrap();
    assert_eq!(in_control(&access), [2]);

    let agreed = access.offer(&Viewer::default()).unwrap();
    access.remove(2);
    access.admit(3, Viewer::default(), agreed).unwrap();
    assert!(in_control(&access).is_empty());
    assert_eq!(access.give_control(2).unwrap_err().code, FailureCode::Usage);
}

#[test]
fn control_follows_the_grants_of_paired_devices_until_the_host_takes_it() {
    let mut access = admitted(ALL, [device("a", &[View]), device("b", &[View, Control])]);
    assert_eq!(in_control(&access), [2]);
    assert_eq!(access.give_control(1).unwrap_err().code, FailureCode::NotAllowed);
    access.update(1, |viewer| *viewer = device("a", &[View, Control]));
    assert_eq!(in_control(&access), [2]);
    access.update(2, |viewer| *viewer = device("b", &[View]));
    assert_eq!(in_control(&access), [1]);
    access.admit(3, device("a", &[View, Control]), ALL).unwrap();
    assert_eq!(in_control(&access), [3]);

    access.take_control();
    access.remove(3);
    access.admit(4, device("c", &[View, Control]), ALL).unwrap();
    assert!(in_control(&access).is_empty());
}

#[test]
fn nothing_typed_goes_beyond_the_flags_or_the_grants() {
    let view_only = Rights { control: false, ..ALL };
    let mut access = admitted(view_only, [Viewer::default(), device("a", &[View, Control, Files])]);
    assert!(access.give_control(1).is_err() && access.allow(2, Clipboard).is_err());
    access.deny(1, Files).unwrap();
    access.deny(2, Files).unwrap();
    access.allow(2, Files).unwrap();
    let rights: Vec<_> = access.viewers().map(|(.., rights)| rights).collect();
    let expected = [Rights { files: false, ..view_only }, Rights { clipboard: false, ..view_only }];
    assert_eq!(rights, expected);
}

#[test]
fn a_removed_device_stays_out_and_so_does_one_viewer_too_many() {
    let mut access = admitted(ALL, ["a", "b", "a"].map(|id| device(id, &[View])));
    assert_eq!(access.bar(3), [1, 3]);
    assert_eq!(access.offer(&device("a", &[View])).unwrap_err().code, FailureCode::NotAllowed);
    assert!(access.offer(&device("b", &[View])).is_ok());

    let full = admitted(ALL, vec![Viewer::default(); 8]);
    assert_eq!(full.offer(&Viewer::default()).unwrap_err().code, FailureCode::LimitExceeded);
}

#[test]
fn a_device_does_not_undo_a_denial_by_coming_back() {
    let mut access = admitted(ALL, [device("a", &[View, Files])]);
    access.deny(1, Files).unwrap();
    access.remove(1);
    assert!(!access.offer(&device("a", &[View, Files])).unwrap().files);
    assert!(access.offer(&device("b", &[View, Files])).unwrap().files);
}

#[test]
fn a_viewer_that_is_away_keeps_control_only_until_another_comes() {
    let controller = |id| device(id, &[View, Control]);
    let mut access = admitted(ALL, [controller("a"), controller("b")]);
    access.update(1, |viewer| viewer.is_stalled = true);
    assert_eq!(in_control(&access), [1]);
    access.admit(3, controller("c"), ALL).unwrap();
    assert_eq!(in_control(&access), [3]);
    access.remove(3);
    assert_eq!(in_control(&access), [2]);
}
