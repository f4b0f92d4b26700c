mod listener_state;
mod settings;
mod stun;
