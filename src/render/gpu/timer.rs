//! Times passes on the adapter's own clock, for `--profile`.

use std::{
    sync::{Mutex, MutexGuard},
    time::Duration,
};

use wgpu::BufferUsages;

use crate::base::profile::{self, Side};

const QUERIES_PER_SET: u32 = wgpu::QUERY_SET_MAX_QUERIES;

/// The timestamps that passes have been given since the last `report`.
#[derive(Default)]
pub struct PassTimer(Mutex<Vec<TimedPasses>>);

/// Each pass has two queries in a row.
struct TimedPasses {
    set: wgpu::QuerySet,
    labels: Vec<&'static str>,
}

impl TimedPasses {
    fn used_queries(&self) -> u32 {
        2 * self.labels.len() as u32
    }
}

pub struct PassQueries {
    pub set: wgpu::QuerySet,
    pub beginning: u32,
    pub end: u32,
}

impl PassTimer {
    pub fn queries_for(&self, device: &wgpu::Device, label: &'static str) -> PassQueries {
        let mut all = self.lock();
        if all.last().is_none_or(|last| last.used_queries() == QUERIES_PER_SET) {
            let set = device.create_query_set(&wgpu::QuerySetDescriptor {
                label: Some("pass times"),
                ty: wgpu::QueryType::Timestamp,
                count: QUERIES_PER_SET,
            });
            all.push(TimedPasses {
                set,
                labels: Vec::new(),
            });
        }
        let passes = all.last_mut().expect("one has just been added");
        let beginning = passes.used_queries();
        passes.labels.push(label);
        PassQueries {
            set: passes.set.clone(),
            beginning,
            end: beginning + 1,
        }
    }

    /// Adds the passes' times to the profile. They must all have been submitted.
    pub fn report(&self, device: &wgpu::Device, queue: &wgpu::Queue) {
        let seconds_per_tick = f64::from(queue.get_timestamp_period()) * 1e-9;
        for passes in std::mem::take(&mut *self.lock()) {
            // A failure stays recorded, and ends the frame at its next wait.
            let ticks = read_ticks(device, queue, &passes).unwrap_or_default();
            for (label, [beginning, end]) in passes.labels.iter().zip(ticks) {
                let seconds = end.saturating_sub(beginning) as f64 * seconds_per_tick;
                profile::add(Side::Adapter, label, Duration::from_secs_f64(seconds));
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<TimedPasses>> {
        self.0.lock().expect("nothing panics under the lock")
    }
}

fn read_ticks(device: &wgpu::Device, queue: &wgpu::Queue, passes: &TimedPasses) -> Option<Vec<[u64; 2]>> {
    let buffer = |usage: BufferUsages| {
        device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("pass times"),
            size: u64::from(passes.used_queries() * wgpu::QUERY_SIZE),
            usage,
            mapped_at_creation: false,
        })
    };
    let resolved = buffer(BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
    let readable = buffer(BufferUsages::COPY_DST | BufferUsages::MAP_READ);
    let mut encoder = device.create_command_encoder(&Default::default());
    encoder.resolve_query_set(&passes.set, 0..passes.used_queries(), &resolved, 0);
    encoder.copy_buffer_to_buffer(&resolved, 0, &readable, 0, None);
    queue.submit([encoder.finish()]);
    readable.map_async(wgpu::MapMode::Read, .., drop);
    device.poll(wgpu::PollType::wait_indefinitely()).ok()?;
    let mapped = readable.get_mapped_range(..).ok()?;
    Some(bytemuck::pod_collect_to_vec(&mapped))
}
