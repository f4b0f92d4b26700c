//! A machine on which a user runs commands. Its home is the folder `home`.

use std::cell::Cell;
use std::rc::Rc;

use serde_json::Value;
use skybridge_command::Platform;
use skybridge_command::hosting::Hosting;
use skybridge_world::{Machine, World};

use crate::process::Process;
use crate::surroundings::Surroundings;
use crate::terminal::FakeTerminal;

pub struct Computer {
    pub name: &'static str,
    pub program: &'static str,
    pub around: Rc<Surroundings>,
    pub hosting: Hosting,
    machine: Machine,
    files_offered: Cell<u32>,
}

impl std::ops::Deref for Computer {
    type Target = Machine;

    fn deref(&self) -> &Machine {
        &self.machine
    }
}

impl Computer {
    pub fn new(world: &World, name: &'static str) -> Self {
        let machine = world.machine(name);
        machine.set_variable("SKYBRIDGE_HOME", "/work/home");
        Self {
            name,
            program: "skybridge",
            hosting: Hosting::Unsupported,
            around: Rc::default(),
            machine,
            files_offered: 0.into(),
        }
    }

    /// As a script does, with `--json`.
    pub fn run(&self, line: &str) -> Process {
        self.plain(&format!("--json {line}"))
    }

    pub fn plain(&self, line: &str) -> Process {
        self.start(line, None)
    }

    pub fn at_terminal(&self, line: &str) -> Process {
        self.start(line, Some(100))
    }

    fn start(&self, line: &str, columns: Option<usize>) -> Process {
        let terminal = Rc::new(FakeTerminal { columns, ..FakeTerminal::default() });
        let platform = Platform {
            program: self.program,
            system: self.system(),
            terminal: terminal.clone(),
            sockets: self.around.clone(),
            machine: self.around.clone(),
            hosting: self.hosting.clone(),
        };
        Process::start(line, platform, terminal)
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8(self.read(path).unwrap()).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.system().files.metadata(path.as_ref(), false).is_ok()
    }

    /// The sender and the receiver.
    pub async fn start_transfer(&self, send: &str, to: &Self, receive: &str) -> (Process, Process) {
        let sender = self.run(&format!("send {send}"));
        let receiver = to.run(&format!("receive {} {receive}", sender.code().await));
        (sender, receiver)
    }

    /// Returns the devices that the command reports.
    pub async fn devices(&self, line: &str) -> Vec<Value> {
        self.run(&format!("devices {line}")).ends(0).await.events("device")
    }

    /// Returns this side's `paired` event.
    pub async fn pair(&self, other: &Self, their_flags: &str, flags: &str) -> Value {
        let maker = self.run(&format!("pair {flags}"));
        other.run(&format!("pair {} {their_flags} {flags}", maker.code().await)).ends(0).await;
        maker.ends(0).await.event("paired").await
    }

    /// Pairs, and lets the other send files here.
    pub async fn trust(&self, other: &Self, flags: &str) {
        self.pair(other, "", flags).await;
        self.devices(&format!("allow {} files", other.name)).await;
    }

    /// Saves in the folder `inbox`.
    pub async fn listen(&self, flags: &str) -> Process {
        let listener = self.run(&format!("listen --out inbox {flags}"));
        listener.event("listening").await;
        listener
    }

    /// Sends a new file, which holds its own name.
    pub fn offer(&self, to: &Self, flags: &str) -> Process {
        self.files_offered.update(|count| count + 1);
        self.write(&self.newest_file(), self.newest_file());
        self.run(&format!("send {} --to {} {flags}", self.newest_file(), to.name))
    }

    /// The same, which must arrive. Returns the `connected` event.
    pub async fn deliver(&self, to: &Self, flags: &str) -> Value {
        let (sender, name) = (self.offer(to, flags), self.newest_file());
        sender.ends(0).await;
        assert_eq!(to.text(&format!("inbox/{name}")), name);
        sender.event("connected").await
    }

    fn newest_file(&self) -> String {
        format!("{}-{}", self.name, self.files_offered.get())
    }
}
