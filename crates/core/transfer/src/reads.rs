//! Turns a queue of files into block-sized reads, several at once: a large file is split, and
//! small ones share a read.

use std::collections::VecDeque;

use skybridge_base::Result;

use crate::{ReadResult, unexpected};

pub const BLOCK_BYTES: u32 = 256 * 1024;
const MAX_PARTS: usize = 256;
const MAX_OUTSTANDING_BYTES: u32 = 8 * BLOCK_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Only to be hashed.
    Compare,
    Send,
}

/// The bytes `start..end` of one file.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub entry: u32,
    pub purpose: Purpose,
    pub start: u64,
    pub end: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub job: Job,
    pub offset: u64,
    pub length: u32,
}

impl Part {
    pub fn is_first(&self) -> bool {
        self.offset == self.job.start
    }

    pub fn is_last(&self) -> bool {
        self.offset + u64::from(self.length) == self.job.end
    }
}

#[derive(Debug, Default)]
pub struct Reads {
    jobs: VecDeque<Job>,
    /// How much of the first job has been asked for.
    planned: u64,
    asked: VecDeque<Vec<Part>>,
    answered: VecDeque<(Vec<Part>, ReadResult)>,
}

impl Reads {
    pub fn push(&mut self, job: Job) {
        self.jobs.push_back(job);
    }

    /// Goes before every job that has not been begun.
    pub fn push_next(&mut self, job: Job) {
        self.jobs.insert(usize::from(self.planned > 0), job);
    }

    /// The next read to ask for, unless enough are under way.
    pub fn plan(&mut self, send_block_bytes: u32) -> Option<&[Part]> {
        let most = (MAX_OUTSTANDING_BYTES / send_block_bytes.max(BLOCK_BYTES)) as usize;
        if self.jobs.is_empty() || self.asked.len() + self.answered.len() >= most {
            return None;
        }
        let mut parts = Vec::new();
        let mut used = 0;
        while let Some(&job) = self.jobs.front() {
            let limit = if job.purpose == Purpose::Send { send_block_bytes } else { BLOCK_BYTES };
            let offset = job.start + self.planned;
            let length = (job.end - offset).min(limit.into()) as u32;
            // Whole blocks keep a large file aligned, which BLAKE3 needs for its full speed.
            if used + length > limit || parts.len() == MAX_PARTS {
                break;
            }
            let part = Part { job, offset, length };
            parts.push(part);
            used += length;
            self.planned += u64::from(length);
            if part.is_last() {
                self.finish_job();
            }
        }
        self.asked.push_back(parts);
        self.asked.back().map(Vec::as_slice)
    }

    /// Asks for no more of this file. What was asked for is still answered.
    pub fn cancel(&mut self, entry: u32) {
        if self.jobs.front().is_some_and(|job| job.entry == entry) {
            self.finish_job();
        }
    }

    fn finish_job(&mut self) {
        self.jobs.pop_front();
        self.planned = 0;
    }

    pub fn answer(&mut self, result: ReadResult) -> Result<()> {
        let parts = self.asked.pop_front().ok_or_else(|| unexpected("the result of a read"))?;
        let total: u64 = result.parts.iter().map(|read| u64::from(read.length)).sum();
        let fits = parts.iter().zip(&result.parts).all(|(part, read)| read.length <= part.length);
        if !fits || parts.len() != result.parts.len() || total != result.data.len() as u64 {
            return Err(unexpected("a read of that length"));
        }
        self.answered.push_back((parts, result));
        Ok(())
    }

    pub fn take(&mut self) -> Option<(Vec<Part>, ReadResult)> {
        self.answered.pop_front()
    }

    pub fn has_answer(&self) -> bool {
        !self.answered.is_empty()
    }

    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty() && self.asked.is_empty() && self.answered.is_empty()
    }
}
