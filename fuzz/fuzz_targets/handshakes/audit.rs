#[path = "../../../crates/core/audit/tests/memory/mod.rs"]
mod memory;

use std::collections::BTreeMap;

use memory::Memory;
use skybridge_audit::{AuditFilter, AuditFormat, Checkpoint, Head, Log};
use skybridge_base::Time;
use skybridge_fuzz::Tap;
use skybridge_handshake::{EventKind, Subject};

const LOG: &[u8] = include_bytes!("../../../tests/fixtures/audit-v1/audit.jsonl");
const CHECKPOINT: &[u8] = include_bytes!(
    "../../../tests/fixtures/audit-v1/audit-checkpoint-731c80b7a3ba8191eea0fe86213535db-6-c35a9838.json"
);

pub fn log(_: usize, tap: &Tap) -> bool {
    let lines = LOG.split_inclusive(|&byte| byte == b'\n').flat_map(|line| tap.pass(line));
    let mut log = Log(Memory(BTreeMap::from([("audit.jsonl".to_owned(), lines.collect())])));
    let is_intact = log.verify(&[]).is_ok_and(|verdict| verdict.tampering.is_none());
    let is_exported = log.export(&AuditFilter::default(), AuditFormat::Csv).is_ok();
    let event = Subject::default().event(EventKind::Rekeyed, Time(1));
    log.append(Time(1), &[event]).is_ok() && is_intact && is_exported
}

pub fn checkpoint(_: usize, tap: &Tap) -> bool {
    Checkpoint::from_json(&tap.pass(CHECKPOINT)).is_some_and(|checkpoint| {
        tap.pass_text(&checkpoint.head.to_string()).parse::<Head>().is_ok()
    })
}
