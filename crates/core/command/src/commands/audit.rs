use clap::builder::TypedValueParser;
use serde::Serialize;
use skybridge_audit::{AuditEntry, AuditFilter, AuditFormat, AuditVerdict, Head};
use skybridge_base::{Failure, FailureCode, Result};
use skybridge_device::Home;
use skybridge_endpoint::Directory;
use skybridge_policy::Severity;

use crate::Context;
use crate::arguments::by_name;
use crate::ui::Color;
use crate::ui::dates::{self, TypedTime};

/// Read and check the audit log
#[derive(clap::Args)]
#[command(after_help = "Example:\n  skybridge audit show --since 7d --severity warning")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    filter: Filter,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List security events, oldest first, as with no command
    #[command(after_help = "Example:\n  skybridge audit show --peer laptop --since 2h")]
    Show(Filter),
    /// Check the hash chain, and the checkpoints that paired devices signed
    #[command(after_help = "Example:\n  skybridge audit verify")]
    Verify {
        /// Also require an entry that a paired device's log names
        #[arg(long, value_name = "NUMBER:HASH", num_args = 1..)]
        head: Vec<String>,
    },
    /// Write the log to standard output
    #[command(after_help = "Example:\n  skybridge audit export --format csv > audit.csv")]
    Export {
        #[command(flatten)]
        filter: Filter,
        /// The form
        #[arg(long, default_value = "jsonl")]
        #[arg(value_parser = by_name::<AuditFormat>(&["jsonl", "csv"]))]
        format: AuditFormat,
    },
}

#[derive(Default, PartialEq, clap::Args)]
struct Filter {
    /// Only this device, by name or by the start of its ID
    #[arg(long, value_name = "NAME")]
    peer: Option<String>,

    /// From a date, such as 2026-03-01, or an age, such as 2h
    #[arg(long, value_name = "TIME", value_parser = TypedTime::parse)]
    since: Option<TypedTime>,

    /// Up to a date or an age
    #[arg(long, value_name = "TIME", value_parser = TypedTime::parse.map(TypedTime::end))]
    until: Option<TypedTime>,

    /// Only this or worse
    #[arg(long, value_name = "LEAST")]
    #[arg(value_parser = by_name::<Severity>(&["info", "warning", "high"]))]
    severity: Option<Severity>,
}

impl Filter {
    /// The filters may stand before the word `show` or `export`, and after it.
    fn resolve(self, outer: Self, home: &Home, context: &Context) -> Result<AuditFilter> {
        let id_of = |name: String| {
            let found = home.pairings().and_then(|it| Ok(it.find(&name)?.id()));
            // A revoked device has no name any more, but its ID is still in the log.
            let is_id = (4..=32).contains(&name.len())
                && name.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
            found.or_else(|failure| if is_id { Ok(name) } else { Err(failure) })
        };
        let time = |time: TypedTime| time.resolve(context.system.runtime.now(), &*context.machine);
        Ok(AuditFilter {
            device_id: self.peer.or(outer.peer).map(id_of).transpose()?,
            since: self.since.or(outer.since).map(time),
            until: self.until.or(outer.until).map(time),
            severity: self.severity.or(outer.severity),
        })
    }
}

pub async fn run(Args { action, filter: outer }: Args, context: &Context) -> Result<()> {
    let own = context.device()?;
    let home = own.home()?;
    match action.unwrap_or(Action::Show(Filter::default())) {
        Action::Show(filter) => {
            let filter = filter.resolve(outer, home, context)?;
            let entries = home.read_audit(move |log| log.entries(&filter)).await?;
            show(&entries, &home.pairings()?.directory, context);
            Ok(())
        }
        Action::Export { filter, format } => {
            context.reporter.reserve_stdout();
            let filter = filter.resolve(outer, home, context)?;
            let text = home.read_audit(move |log| log.export(&filter, format)).await?;
            context.reporter.print(&text).await
        }
        Action::Verify { .. } if outer != Filter::default() => {
            Err(context.mistake("The whole log is verified, so leave out the filters."))
        }
        Action::Verify { head } => {
            let heads = head.iter().map(|head| head.parse()).collect::<Result<Vec<Head>>>()?;
            let verdict = home.read_audit(move |log| log.verify(&heads)).await?;
            explain(&verdict, &home.pairings()?.directory, context)
        }
    }
}

fn name_of<'a>(id: &str, paired: &'a Directory) -> Option<&'a str> {
    paired.0.iter().find(|record| record.id() == id).map(|record| record.name())
}

fn show(entries: &[AuditEntry], paired: &Directory, context: &Context) {
    #[derive(Serialize)]
    struct Event<'a> {
        #[serde(flatten)]
        entry: &'a AuditEntry,
        #[serde(skip_serializing_if = "Option::is_none")]
        peer: Option<&'a str>,
    }
    let reporter = &context.reporter;
    let peer = |id: &String| name_of(id, paired).map_or(id.chars().take(8).collect(), String::from);
    let peers: Vec<_> = entries.iter().map(|entry| entry.device_id.as_ref().map(peer)).collect();
    let peer_width = peers.iter().flatten().map(|peer| peer.chars().count()).max().unwrap_or(1);
    let Some(last) = entries.last() else { return reporter.status("No entries.") };
    let seq_width = last.seq.to_string().len();

    for (entry, peer) in entries.iter().zip(peers.iter().map(Option::as_deref)) {
        reporter.event("audit", Event { entry, peer });
        let severity = match entry.severity {
            Severity::Info => reporter.paint(Color::Dim, "info   "),
            Severity::Warning => reporter.paint(Color::Yellow, "warning"),
            Severity::High => reporter.paint(Color::Red, "high   "),
        };
        let (AuditEntry { seq, summary, .. }, peer) = (entry, peer.unwrap_or("-"));
        let time = dates::local(entry.time, &*context.machine);
        let kind = reporter.paint(Color::Dim, &format!("[{}]", entry.kind));
        reporter.result(&format!(
            "{seq:seq_width$}  {time}  {severity}  {peer:peer_width$}  {summary}  {kind}"
        ));
    }
}

fn explain(verdict: &AuditVerdict, paired: &Directory, context: &Context) -> Result<()> {
    #[derive(Serialize)]
    struct Event<'a> {
        #[serde(flatten)]
        verdict: &'a AuditVerdict,
        intact: bool,
    }
    let witnessed = verdict.witnessed.as_ref();
    let signer = witnessed.and_then(|it| name_of(&it.device_id, paired));
    let signed_on = witnessed.map(|it| dates::local(it.time, &*context.machine));
    let sentences = verdict.explain(signer, &signed_on.unwrap_or_default());
    let intact = verdict.tampering.is_none();
    context.reporter.event("verdict", Event { verdict, intact });
    if !intact {
        return Err(Failure::new(FailureCode::AuditTampered, sentences.join(" ")));
    }
    context.reporter.result(&sentences.join("\n"));
    Ok(())
}
