//! Flags beat variables, and variables beat stored settings.

use skybridge_base::Result;
use skybridge_settings::Key;

use super::GlobalOptions;
use crate::home::Home;

impl GlobalOptions {
    /// Fills in what neither a flag nor a variable gave. An empty one gives nothing.
    pub fn apply_settings(&mut self) -> Result<()> {
        // A user with no home has no settings, and can still use a code.
        let stored = Home::new(self).map_or(Ok(Default::default()), |home| home.settings())?;
        let fill = |key: Key, option: &mut Option<String>| -> Result<()> {
            *option = match option.as_deref().unwrap_or_default() {
                "" => stored.get(key).map(String::from),
                "none" if matches!(key, Key::Relay | Key::Via) => None,
                given => Some(key.check(given)?),
            };
            Ok(())
        };
        self.relay_is_stored = self.relay.as_deref().is_none_or(str::is_empty);
        fill(Key::Relay, &mut self.relay)?;
        fill(Key::Page, &mut self.page)?;
        fill(Key::Name, &mut self.device_name)?;
        fill(Key::Ca, &mut self.ca)?;
        // An unset shell variable after the flag must not mean a connection with no circuit.
        let is_from_variable = std::env::var_os("SKYBRIDGE_VIA").is_some_and(|it| it.is_empty());
        if self.via.as_deref() == Some("") && !is_from_variable {
            Key::Via.check("")?;
        }
        fill(Key::Via, &mut self.via)?;
        if self.policy.is_none() {
            let mut policy = std::env::var("SKYBRIDGE_POLICY").ok();
            fill(Key::Policy, &mut policy)?;
            self.policy = policy.as_deref().map(str::parse).transpose()?;
        }
        Ok(())
    }
}
