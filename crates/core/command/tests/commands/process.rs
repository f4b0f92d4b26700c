//! A running command, as its user sees it.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use serde_json::Value;
use skybridge_command::Platform;
use skybridge_device::system::Runtime;

use crate::terminal::FakeTerminal;

const STEP: Duration = Duration::from_millis(20);
const MOST_STEPS: u32 = 10_000;

pub struct Process {
    pub terminal: Rc<FakeTerminal>,
    runtime: Rc<dyn Runtime>,
    status: Rc<Cell<Option<u8>>>,
    seen: Cell<usize>,
}

impl Process {
    pub fn start(line: &str, platform: Platform, terminal: Rc<FakeTerminal>) -> Self {
        let (runtime, status) = (platform.system.runtime.clone(), Rc::new(Cell::new(None)));
        let (arguments, ended) = (words(line).map(Into::into).collect(), status.clone());
        runtime.spawn(Box::pin(async move {
            ended.set(Some(skybridge_command::run(arguments, platform).await));
        }));
        Self { terminal, runtime, status, seen: 0.into() }
    }

    pub fn output(&self) -> String {
        self.terminal.output.borrow().clone()
    }

    pub fn errors(&self) -> String {
        self.terminal.errors.borrow().clone()
    }

    pub fn screen(&self) -> String {
        self.terminal.screen.borrow().clone()
    }

    pub fn is_running(&self) -> bool {
        self.status.get().is_none()
    }

    pub fn press(&self, keys: &str) -> &Self {
        self.terminal.input.borrow_mut().push(keys.into());
        self.terminal.typed.notify_one();
        self
    }

    pub fn interrupt(&self) -> &Self {
        self.terminal.signals.notify_one();
        self
    }

    /// Of one name or, with none, all.
    pub fn events(&self, name: &str) -> Vec<Value> {
        let screen = self.screen();
        let events = screen.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        events.filter(|event| name.is_empty() || event["event"] == name).collect()
    }

    pub async fn event(&self, name: &str) -> Value {
        self.until(name, || self.events(name).into_iter().next()).await
    }

    pub async fn field(&self, event: &str, field: &str) -> String {
        self.event(event).await[field].as_str().unwrap().into()
    }

    /// From its event, or as a person reads it.
    pub async fn code(&self) -> String {
        let find = || {
            let screen = self.screen().replace("\x1b[1m", "");
            let (_, rest) = screen.split_once("\"code\":\"").or(screen.split_once("Code: "))?;
            rest.split(['"', '\n', '\x1b']).next().map(String::from)
        };
        self.until("a code", find).await
    }

    /// Waits for text that follows whatever was last waited for.
    pub async fn see(&self, text: &str) -> &Self {
        let start = self.until(text, || self.screen()[self.seen.get()..].find(text)).await;
        self.seen.set(self.seen.get() + start + text.len());
        self
    }

    pub async fn ends(&self, status: u8) -> &Self {
        assert_eq!(self.until("the end", || self.status.get()).await, status, "{}", self.screen());
        self
    }

    /// Returns the message of its only error.
    pub async fn fails(&self, status: u8, code: &str) -> String {
        let errors = self.ends(status).await.events("error");
        assert!(errors.len() == 1 && errors[0]["code"] == code, "{}", self.screen());
        self.field("error", "message").await
    }

    pub async fn until<T>(&self, what: &str, find: impl Fn() -> Option<T>) -> T {
        for _ in 0..MOST_STEPS {
            match find() {
                Some(found) => return found,
                None if self.is_running() => self.runtime.sleep(STEP).await,
                None => break,
            }
        }
        panic!("Waited in vain for {what} in:\n{}", self.screen());
    }
}

/// As a shell splits them, but for quotes only around whole words.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(['"', '\'']).enumerate().flat_map(|(at, part)| {
        if at % 2 == 1 { vec![part] } else { part.split_whitespace().collect() }
    })
}
