//! Metrics are totals alone: no address, room or content.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Response;
use crate::protocol::REFUSALS;

/// By name: `taken`, `left`, `bytes`, and each refusal's. The Worker stores them so.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Counts(pub(crate) BTreeMap<String, u64>);

impl Counts {
    /// In Prometheus's text format.
    pub fn response(&self, gauges: &[(&str, u64)]) -> Response {
        let count = |name: &str| self.0.get(name).copied().unwrap_or(0);
        let header = |name: &str, kind: &str| format!("# TYPE skybridge_relay_{name} {kind}");
        let family = |name: &str, kind: &str, value: u64| {
            format!("{}\nskybridge_relay_{name} {value}", header(name, kind))
        };
        let mut lines = vec![
            family("seats_taken_total", "counter", count("taken")),
            family("seats_left_total", "counter", count("left")),
            family("forwarded_bytes_total", "counter", count("bytes")),
            header("refusals_total", "counter"),
        ];
        lines.extend(REFUSALS.map(|(reason, _)| {
            format!("skybridge_relay_refusals_total{{reason=\"{reason}\"}} {}", count(reason))
        }));
        lines.extend(gauges.iter().map(|(name, value)| family(name, "gauge", *value)));
        Response::text(200, &lines.join("\n"))
    }

    pub(crate) fn add(&mut self, name: &str, amount: u64) {
        let total = self.0.entry(name.into()).or_default();
        *total = total.saturating_add(amount);
    }
}
