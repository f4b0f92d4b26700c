use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// Something is slower or unavailable.
    Warning,
    /// Transfers fail.
    Fault,
}

/// What one check found.
#[derive(Serialize)]
pub struct Finding {
    pub status: Status,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// Of a NAT.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<&'static str>,
}

pub fn ok(message: impl Into<String>) -> Finding {
    Finding { status: Status::Ok, message: message.into(), fix: None, kind: None }
}

pub fn warning(message: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding { status: Status::Warning, fix: Some(fix.into()), ..ok(message) }
}

pub fn fault(message: impl Into<String>, fix: impl Into<String>) -> Finding {
    Finding { status: Status::Fault, ..warning(message, fix) }
}
