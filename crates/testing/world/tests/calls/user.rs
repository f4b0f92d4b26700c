use std::cell::RefCell;
use std::rc::Rc;

use skybridge_base::{Failure, FailureCode, Result};
use skybridge_device::*;
use skybridge_endpoint::DeviceEdit;
use skybridge_transfer::{Offer, SenderConfig};
use skybridge_world::{Machine, World};
use tokio::sync::Notify;

/// A machine, with what its user has been told.
pub struct User {
    pub machine: Machine,
    pub context: Context,
    pub events: Rc<RefCell<Vec<Event>>>,
    pub cancel: Rc<Notify>,
    pub texts: RefCell<Vec<String>>,
    pub declines: bool,
}

impl User {
    pub fn new(world: &World, name: &str) -> Self {
        Self::at(world.machine(name), Options::default()).unwrap()
    }

    pub fn at(machine: Machine, options: Options) -> Result<Self> {
        let (events, cancel): (Rc<RefCell<Vec<_>>>, Rc<Notify>) = Default::default();
        let (told, signal) = (events.clone(), cancel.clone());
        let cancelled = async move {
            signal.notified().await;
            Failure::new(FailureCode::Cancelled, "Cancelled.")
        };
        let on_event = move |event| told.borrow_mut().push(event);
        let context = Context::new(machine.system(), options, cancelled, on_event)?;
        Ok(Self { machine, context, events, cancel, texts: RefCell::default(), declines: false })
    }

    /// Waits for it, and forgets the events so far.
    pub async fn code(&self, world: &World) -> String {
        let code = |event| if let Event::Code { link, .. } = event { Some(link) } else { None };
        world.until(|| self.events.take().into_iter().find_map(code)).await
    }

    pub fn has_heard(&self, is_it: impl Fn(&Event) -> bool) -> bool {
        self.events.borrow().iter().any(is_it)
    }

    pub fn outgoing(&self, content: Content, bytes_per_second: Option<u64>) -> Outgoing {
        let config = SenderConfig { bytes_per_second, ..SenderConfig::default() };
        Outgoing::new(&self.context.system, content, config).unwrap()
    }

    pub async fn pair_with(&self, world: &World, other: &User) -> (Paired, Paired) {
        let joining =
            async { pair(&other.context, Some(&self.code(world).await), async |_| true).await };
        let (ours, theirs) = tokio::join!(pair(&self.context, None, async |_| true), joining);
        (ours.unwrap(), theirs.unwrap())
    }

    pub async fn allow_files(&self, name: &str) {
        let edit = DeviceEdit::Allow { grants: vec!["files".into()] };
        self.context.edit_device(name, edit).await.unwrap();
    }

    pub async fn audit_kinds(&self) -> Vec<String> {
        let entries =
            self.context.home().unwrap().read_audit(|log| log.entries(&Default::default()));
        entries.await.unwrap().into_iter().map(|entry| entry.kind).collect()
    }
}

impl ReceiveHooks for User {
    async fn consider(&self, _: &Offer) -> Result<bool> {
        Ok(!self.declines)
    }

    async fn take_text(&self, text: String, _: String) -> Result<()> {
        self.texts.borrow_mut().push(text);
        Ok(())
    }
}

/// Bytes that do not compress.
pub fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    skybridge_crypto::Rng::new(&[7; 32].into()).fill(&mut bytes);
    bytes
}
