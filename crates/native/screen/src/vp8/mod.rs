//! Encodes video on a thread of its own, so that neither the connection nor input waits for it.

#[cfg(feature = "vp8")]
mod libvpx;

use std::sync::mpsc;
use std::thread;

use skybridge_desktop::{HostInput, VideoJob};

/// The thread ends when this is dropped.
#[derive(Debug)]
pub struct VideoThread {
    /// A host has one job out at a time.
    jobs: mpsc::Sender<VideoJob>,
}

impl VideoThread {
    pub fn start(report: impl Fn(HostInput) + Send + 'static) -> Self {
        let (jobs, waiting) = mpsc::channel::<VideoJob>();
        thread::spawn(move || {
            let mut encode = encoder();
            waiting.iter().for_each(|job| report(HostInput::Encoded { video: encode(&job) }));
        });
        Self { jobs }
    }

    pub fn encode(&self, job: VideoJob) {
        // The thread lasts as long as this sender.
        let _ = self.jobs.send(job);
    }
}

#[cfg(feature = "vp8")]
fn encoder() -> impl FnMut(&VideoJob) -> Option<Vec<u8>> {
    let mut encoder = libvpx::Encoder::default();
    move |job| encoder.encode(job)
}

/// The host then sends everything without loss.
#[cfg(not(feature = "vp8"))]
fn encoder() -> impl FnMut(&VideoJob) -> Option<Vec<u8>> {
    |_| None
}
