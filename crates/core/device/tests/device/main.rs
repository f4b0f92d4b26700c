mod listener_state;
mod settings;
