//! The data of the buffers: where it lies after the flatbuffer, and computing it straight into place.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use circlet_engine::{Bytes, Constant};

use super::LARGEST_FLATBUFFER;
use super::pieces::write_constant;
use super::sink::{Cursor, Sink};
use crate::Error;
use crate::packing::ALIGNMENT;

/// A thread takes neighbouring payloads until they reach a share of the file, within these sizes.
const BATCHES: u64 = 16;
const SMALLEST_BATCH: u64 = 1 << 20;
const LARGEST_BATCH: u64 = 16 << 20;

pub struct Payload {
    pub constant: Constant,
    pub size: u64,
    pub inline: bool,
    pub blank_from_end: usize,
}

impl Payload {
    /// Where the data starts, if the file so far ends at `end`. Its length goes just before it.
    fn start(end: u64) -> u64 {
        end.saturating_add(4 + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT
    }
}

/// In the file's order.
pub struct Payloads(pub Vec<Payload>);

impl Payloads {
    /// Fills in the blanks, and returns the size of the file.
    pub fn place(&self, flatbuffer: &mut [u8]) -> Result<u64, Error> {
        let mut end = flatbuffer.len() as u64;
        for Payload { size, inline, blank_from_end, .. } in &self.0 {
            let (start, blank) = (Payload::start(end), flatbuffer.len() - blank_from_end);
            end = start.saturating_add(*size);
            if !inline {
                flatbuffer[blank..][..8].copy_from_slice(&start.to_le_bytes());
            } else if end <= LARGEST_FLATBUFFER {
                let offset = start as u32 - 4 - blank as u32;
                flatbuffer[blank..][..4].copy_from_slice(&offset.to_le_bytes());
            } else {
                return Err(Error::TooLarge { size: end, limit: LARGEST_FLATBUFFER });
            }
        }
        Ok(end)
    }

    /// Runs of payloads, each with the place in the file where it begins.
    fn batches(&self, mut end: u64) -> Vec<(u64, &[Payload])> {
        let (mut batches, mut first, mut offset) = (Vec::new(), 0, end);
        let total: u64 = self.0.iter().map(|payload| payload.size).sum();
        let enough = (total / BATCHES).clamp(SMALLEST_BATCH, LARGEST_BATCH);
        for (index, payload) in self.0.iter().enumerate() {
            end = Payload::start(end) + payload.size;
            if end - offset >= enough || index + 1 == self.0.len() {
                batches.push((offset, &self.0[first..=index]));
                (first, offset) = (index + 1, end);
            }
        }
        batches
    }

    /// Each thread holds one constant at a time.
    pub fn stream(&self, flatbuffer_size: u64, sink: &dyn Sink) -> Result<(), Error> {
        let (batches, next) = (self.batches(flatbuffer_size), AtomicUsize::new(0));
        let work = || {
            let taken = std::iter::from_fn(|| batches.get(next.fetch_add(1, Ordering::Relaxed)));
            let outcome =
                { taken }.try_for_each(|(offset, batch)| write_batch(*offset, batch, sink));
            // After a failure, the other threads should find nothing left to take.
            next.fetch_max(batches.len(), Ordering::Relaxed);
            outcome
        };
        thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
            let others: Vec<_> = (1..sink.threads().min(batches.len())).filter_map(spawn).collect();
            work()?;
            others.into_iter().try_for_each(|other| other.join().expect("kernels do not panic"))
        })
    }
}

fn write_batch(mut end: u64, batch: &[Payload], sink: &dyn Sink) -> Result<(), Error> {
    let mut out = Cursor::new(sink, end);
    for Payload { constant, size, inline, .. } in batch {
        let start = Payload::start(end);
        let mut lead = vec![0; (start - 4 - end) as usize];
        lead.extend(if *inline { *size as u32 } else { 0 }.to_le_bytes());
        out.push(Bytes::from(lead))?;
        write_constant(constant, &mut out)?;
        end = start + size;
    }
    Ok(out.flush()?)
}
