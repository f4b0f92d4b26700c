use skybridge_base::{FailureCode, Service, Status};
use skybridge_desktop::*;

use crate::pair::{Image, Pair};

const STROKE_A: [u8; 5] = [4, b'a', 0, 0, 0];

#[test]
fn nothing_of_the_screen_is_asked_for_or_sent_before_consent() {
    let mut pair = Pair::greeted(HostConfig::default());
    assert_eq!(pair.show(&Image::new(8, 8)), 0);
    assert_eq!(pair.host_outputs, [HostOutput::ConsentNeeded]);
    assert_eq!(pair.viewer_outputs, [ViewerOutput::Waiting]);

    pair.tell_host(HostInput::Admit { control: true, clipboard: false, files: false });
    assert_eq!(pair.host_outputs.last(), Some(&HostOutput::WantFrame));
    assert_eq!(pair.viewer_outputs.last(), Some(&ViewerOutput::Admitted { control: true }));
}

#[test]
fn a_kick_does_not_read_as_a_host_that_went_away() {
    let mut pair = Pair::sharing();
    let failure = pair.host.handle(pair.now, HostInput::Eject).unwrap_err();
    assert_eq!(failure.code, FailureCode::Declined);
}

#[test]
fn a_refusal_is_final() {
    let mut pair = Pair::greeted(HostConfig::default());
    let failure = pair.host.handle(pair.now, HostInput::Refuse).unwrap_err();
    assert_eq!(failure.code, FailureCode::Declined);
    pair.tell_host(HostInput::Admit { control: true, clipboard: false, files: false });
    assert_eq!(pair.viewer_outputs, [ViewerOutput::Waiting]);
}

#[test]
fn input_before_consent_ends_the_connection() {
    let mut pair = Pair::greeted(HostConfig::default());
    pair.host_link.incoming.push_back(STROKE_A.to_vec());
    assert_eq!(pair.settle().unwrap_err().code, FailureCode::ProtocolViolation);
}

#[test]
fn a_violation_stops_the_input_that_came_before_it() {
    let mut pair = Pair::sharing();
    let unasked_fence = vec![64];
    pair.host_link.incoming.extend([STROKE_A.to_vec(), unasked_fence]);
    assert_eq!(pair.settle().unwrap_err().code, FailureCode::ProtocolViolation);
    pair.host.halt();
    assert_eq!([pair.host.poll(), pair.host.poll()], [Some(HostOutput::Halt), None]);
}

#[test]
fn view_only_holds_against_a_viewer_that_sends_input_anyway() {
    for (view_only, expected) in [(true, 0), (false, 1)] {
        let mut pair = Pair::greeted(HostConfig { view_only, ..HostConfig::default() });
        pair.tell_host(HostInput::Admit { control: true, clipboard: false, files: false });
        pair.host_link.incoming.push_back(STROKE_A.to_vec());
        pair.settle().unwrap();
        assert_eq!(pair.actions().len(), expected);
    }
}

#[test]
fn only_a_viewer_without_control_is_shown_the_pointer() {
    let position = ScreenPoint { x: 3, y: 4 };
    let mut pair = Pair::sharing();
    pair.viewer_outputs.clear();
    pair.tell_host(HostInput::PointerAt { position });
    assert_eq!(pair.viewer_outputs, []);

    pair.tell_host(HostInput::Admit { control: false, clipboard: false, files: false });
    let expected =
        [ViewerOutput::Admitted { control: false }, ViewerOutput::PointerAt { position }];
    assert_eq!(pair.viewer_outputs, expected);
}

#[test]
fn either_end_can_finish() {
    let mut pair = Pair::sharing();
    pair.tell_host(HostInput::End);
    pair.tell_viewer(ViewerInput::Leave);
    assert_eq!(pair.host.advance(pair.now, &mut pair.host_link), Ok(Status::Finished));
    assert_eq!(pair.viewer.advance(pair.now, &mut pair.viewer_link), Ok(Status::Finished));
}
