//! The ICE servers in a welcome.

use std::collections::BTreeMap;
use std::time::Duration;

use data_encoding::BASE64;
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha1::Sha1;
use skybridge_base::Time;

use crate::secret::{Random, Secret};
use crate::settings::{Coturn, Settings};

const TIMEOUT_MS: u32 = 2000;
const REUSE: Duration = Duration::from_secs(60);
const RETRY: Duration = Duration::from_secs(10);
/// Cloudflare issues no credentials that last longer.
const MAX_CLOUDFLARE_SECONDS: u64 = 48 * 3600;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IceServer {
    urls: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    username: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    credential: Option<Secret>,
}

/// A POST to Cloudflare's TURN service.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TurnRequest {
    pub url: String,
    pub headers: BTreeMap<&'static str, Secret>,
    pub body: String,
    pub timeout_ms: u32,
}

/// The service's status and body, or nothing if none came in time.
pub type TurnAnswer<'a> = Option<(u16, &'a str)>;

/// One answer of Cloudflare's serves for a while, so that clients cannot make the relay flood it.
#[derive(Debug, Default)]
pub struct TurnCache {
    servers: Vec<IceServer>,
    until: Time,
}

impl TurnCache {
    /// What must be asked before [`TurnCache::servers`] is up to date.
    pub fn request(&self, settings: &Settings, now: Time) -> Option<TurnRequest> {
        let service = settings.cloudflare_turn.as_ref().filter(|_| now >= self.until)?;
        let key = String::from_iter(form_urlencoded::byte_serialize(service.key_id.as_bytes()));
        let ttl = settings.turn_life.as_secs().min(MAX_CLOUDFLARE_SECONDS);
        Some(TurnRequest {
            url: format!("{}/v1/turn/keys/{key}/credentials/generate-ice-servers", service.origin),
            headers: BTreeMap::from([
                ("Authorization", Secret::new(format!("Bearer {}", service.api_token.expose()))),
                ("Content-Type", Secret::new("application/json")),
                ("User-Agent", Secret::new("SkyBridge-relay")),
            ]),
            body: format!(r#"{{"ttl":{ttl}}}"#),
            timeout_ms: TIMEOUT_MS,
        })
    }

    /// Gives a line for the log if the answer is of no use. The relay itself is a path, so clients
    /// are then better off without TURN than turned away.
    pub fn store(&mut self, answer: TurnAnswer, settings: &Settings, now: Time) -> Option<String> {
        let parsed = parse_answer(answer);
        let life = if parsed.is_ok() { REUSE.min(settings.turn_life / 10) } else { RETRY };
        *self = Self { servers: parsed.clone().unwrap_or_default(), until: now + life };
        let cause = parsed.err()?;
        Some(format!("Cloudflare's TURN service gave no credentials ({cause})."))
    }

    pub fn servers(&self, settings: &Settings, random: &mut Random, now: Time) -> Vec<IceServer> {
        let expiry = (now + settings.turn_life).0 / 1000;
        let coturn = settings.coturn.as_ref().and_then(|it| coturn_server(it, expiry, random));
        coturn.into_iter().chain(self.servers.iter().cloned()).collect()
    }
}

pub fn stun_server(settings: &Settings) -> Option<IceServer> {
    let urls = settings.stun_urls.clone();
    (!urls.is_empty()).then_some(IceServer { urls, username: None, credential: None })
}

/// coturn's `use-auth-secret` scheme: the name says when it expires, and the password signs it.
fn coturn_server(coturn: &Coturn, expiry: u64, random: &mut Random) -> Option<IceServer> {
    let username = format!("{expiry}:{}", random.token());
    let mac = Hmac::<Sha1>::new_from_slice(coturn.secret.expose().as_bytes()).ok()?;
    let credential = Secret::new(BASE64.encode(mac.chain_update(&username).finalize().as_bytes()));
    let urls = coturn.urls.clone();
    Some(IceServer { urls, username: Some(username), credential: Some(credential) })
}

fn parse_answer(answer: TurnAnswer) -> Result<Vec<IceServer>, String> {
    const UNUSABLE: &str = "no usable answer";
    let (status, body) = answer.ok_or(UNUSABLE)?;
    if !(200..300).contains(&status) {
        return Err(format!("status {status}"));
    }
    let body: Value = serde_json::from_str(body).map_err(|_| UNUSABLE)?;
    let servers = Vec::from_iter(one_or_many(&body["iceServers"]).iter().filter_map(parse_server));
    if servers.is_empty() { Err("an answer without servers".into()) } else { Ok(servers) }
}

fn parse_server(entry: &Value) -> Option<IceServer> {
    // Browsers block port 53, and wait for it to time out.
    let is_usable = |url: &&str| !url.ends_with(":53") && !url.contains(":53?");
    let urls = one_or_many(&entry["urls"]).iter().filter_map(Value::as_str).filter(is_usable);
    let urls: Vec<_> = urls.map(String::from).collect();
    let login = entry["username"].as_str().zip(entry["credential"].as_str());
    let (username, credential) = login.map(|(name, it)| (name.into(), Secret::new(it))).unzip();
    (!urls.is_empty()).then_some(IceServer { urls, username, credential })
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
