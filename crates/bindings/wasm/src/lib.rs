//! The endpoint, bound for JavaScript. Nothing is decided here: values are converted and passed
//! on. A function that fails throws a plain `Failure`.

mod audit;
mod convert;
mod devices;
mod endpoint;
mod listener;
mod platform_provider;
mod providers;
mod settings;
mod words;
