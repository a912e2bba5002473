//! Work is queued, and handed to the device in batches. Only a read waits for it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wgpu::BufferUsages;

use super::checks::{Cell, Check, MOST_CHECKS, Unsettled};
use super::memory::{Memory, new_buffer};
use super::{Device, Pipeline, locked};
use crate::error::Result;
use crate::ir::Func;

/// The most words that one shader can be given.
pub(crate) const MOST_WORDS: usize = 4096;
/// The words of each launch begin at a multiple of this.
const WORD_ALIGNMENT: usize = 64;
const BATCH_WORDS: usize = 1 << 16;
const BATCH_LAUNCHES: usize = 128;
/// With so many batches unfinished, the stream waits for the oldest.
const MOST_BATCHES: usize = 16;
const MOST_BIND_GROUPS: usize = 1 << 14;
/// A read of up to this many bytes needs no buffer of its own.
const SHORT_READ: usize = 1 << 20;
/// The workgroups along the first axis of a launch. Every device allows 65,535.
pub(crate) const GRID_WIDTH: u32 = 1 << 15;

/// One run of a shader.
pub(crate) struct Launch<'a> {
    pub pipeline: &'a Arc<Pipeline>,
    pub buffers: &'a [&'a Memory],
    pub groups: u32,
    /// What it may fail in. If anything, its last buffer is the cells, and its word 1 the number of its own.
    pub funcs: &'a Arc<[Option<Func>]>,
}

struct Queued {
    pipeline: Arc<Pipeline>,
    bound: wgpu::BindGroup,
    first_word: u32,
    groups: u32,
}

pub(super) struct Stream {
    queue: wgpu::Queue,
    launches: Vec<Queued>,
    words: Vec<u32>,
    words_on_device: wgpu::Buffer,
    batches: VecDeque<wgpu::SubmissionIndex>,
    /// By the layout, and then the buffers.
    bind_groups: FxHashMap<SmallVec<u64, 8>, wgpu::BindGroup>,
    checks: Unsettled,
    cells: wgpu::Buffer,
    short_reads: wgpu::Buffer,
    /// The bytes of tensors that have gone to the device, and that have come back.
    moved: [u64; 2],
}

impl Stream {
    pub fn new(device: &wgpu::Device, queue: wgpu::Queue) -> Stream {
        let buffer = |bytes, usage| new_buffer(device, bytes, usage | BufferUsages::COPY_DST);
        Stream {
            queue,
            launches: Vec::new(),
            words: Vec::new(),
            words_on_device: buffer(4 * (BATCH_WORDS + 2 * MOST_WORDS), BufferUsages::UNIFORM),
            batches: VecDeque::new(),
            bind_groups: FxHashMap::default(),
            checks: Unsettled::default(),
            cells: buffer(MOST_CHECKS * size_of::<Cell>(), BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            short_reads: buffer(SHORT_READ, BufferUsages::MAP_READ),
            moved: [0; 2],
        }
    }

    fn bind_group(&mut self, device: &wgpu::Device, launch: &Launch<'_>) -> wgpu::BindGroup {
        let layout = &launch.pipeline.layout;
        let key = [layout.id].into_iter().chain(launch.buffers.iter().map(|memory| memory.id)).collect();
        if self.bind_groups.len() > MOST_BIND_GROUPS {
            self.bind_groups.clear();
        }
        let make = || {
            let size = wgpu::BufferSize::new(4 * MOST_WORDS as u64);
            let words = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                buffer: &self.words_on_device,
                offset: 0,
                size,
            });
            let cells = (!launch.funcs.is_empty()).then_some(&self.cells);
            let buffers = launch.buffers.iter().map(|memory| &memory.raw).chain(cells);
            let resources = [words].into_iter().chain(buffers.map(wgpu::Buffer::as_entire_binding));
            let entries: Vec<_> = resources
                .zip(0..)
                .map(|(resource, binding)| wgpu::BindGroupEntry { binding, resource })
                .collect();
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &layout.group,
                entries: &entries,
            })
        };
        self.bind_groups.entry(key).or_insert_with(make).clone()
    }

    /// Hands over the queued launches, and `then` some copies.
    fn submit(&mut self, device: &wgpu::Device, then: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = device.create_command_encoder(&Default::default());
        if !self.launches.is_empty() {
            self.queue.write_buffer(&self.words_on_device, 0, bytemuck::cast_slice(&self.words));
            self.words.clear();
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for Queued { pipeline, bound, first_word, groups } in self.launches.drain(..) {
                pass.set_pipeline(&pipeline.raw);
                pass.set_bind_group(0, &bound, &[4 * first_word]);
                pass.dispatch_workgroups(groups.min(GRID_WIDTH), groups.div_ceil(GRID_WIDTH), 1);
            }
        }
        then(&mut encoder);
        self.batches.extend(self.queue.submit([encoder.finish()]));
        if self.batches.len() > MOST_BATCHES {
            // A failure shows at the next read.
            let _ = device
                .poll(wgpu::PollType::Wait { submission_index: self.batches.pop_front(), timeout: None });
        }
    }
}

impl Device {
    /// Queues a launch with the words that `write` adds, and makes `check` depend on what it may fail in.
    pub(in crate::gpu) fn launch(
        &self,
        launch: Launch<'_>,
        check: &mut Check,
        write: impl FnOnce(&mut Vec<u32>),
    ) -> Result<()> {
        let stream = &mut *locked(&self.stream);
        self.make_room_for_a_check(stream)?;
        let first = stream.words.len();
        write(&mut stream.words);
        if !launch.funcs.is_empty() {
            stream.words[first + 1] = stream.checks.len() as u32;
            *check = stream.checks.add([check.clone()].into(), launch.funcs.clone());
        }
        stream.words.resize(stream.words.len().next_multiple_of(WORD_ALIGNMENT), 0);
        let (bound, pipeline) = (stream.bind_group(&self.raw, &launch), launch.pipeline.clone());
        stream.launches.push(Queued { pipeline, bound, first_word: first as u32, groups: launch.groups });
        // An idle device gets its first work early.
        let batch = BATCH_LAUNCHES.min(16 << stream.batches.len());
        if stream.launches.len() >= batch || stream.words.len() >= BATCH_WORDS {
            stream.submit(&self.raw, |_| {});
        }
        Ok(())
    }

    fn make_room_for_a_check(&self, stream: &mut Stream) -> Result<()> {
        if stream.checks.len() < MOST_CHECKS { Ok(()) } else { self.wait(stream, &[], |_| ()) }
    }

    /// A check that fails if any of these does.
    pub fn all_of<'a>(&self, checks: impl Iterator<Item = &'a Check>) -> Result<Check> {
        let mut open = SmallVec::<Check, 2>::new();
        for check in checks.filter(|check| !check.has_passed()) {
            if !open.iter().any(|known| known.is(check)) {
                open.push(check.clone());
            }
        }
        if open.len() <= 1 {
            return Ok(open.pop().unwrap_or_default());
        }
        let stream = &mut *locked(&self.stream);
        self.make_room_for_a_check(stream)?;
        Ok(stream.checks.add(open, Arc::default()))
    }

    pub fn upload(&self, bytes: &[u8]) -> Result<Memory> {
        let memory = self.allocate(bytes.len())?;
        let stream = &mut *locked(&self.stream);
        // A write goes before the next batch, whose launches may still read what this buffer held.
        if !stream.launches.is_empty() {
            stream.submit(&self.raw, |_| {});
        }
        let (words, rest) = bytes.split_at(bytes.len() & !3);
        stream.queue.write_buffer(&memory.raw, 0, words);
        if let &[low, high] = rest {
            stream.queue.write_buffer(&memory.raw, words.len() as u64, &[low, high, 0, 0]);
        }
        stream.moved[0] += bytes.len() as u64;
        self.works().map(|()| memory)
    }

    /// Lends `read` these runs of whole words, end to end, unless they fail their `check`.
    pub fn download<R>(
        &self,
        runs: &[(&Memory, Range<usize>)],
        check: &Check,
        read: impl FnOnce(&[u8]) -> R,
    ) -> Result<R> {
        let stream = &mut *locked(&self.stream);
        stream.moved[1] += runs.iter().map(|(_, run)| run.len() as u64).sum::<u64>();
        let result = self.wait(stream, runs, read)?;
        check.verdict().map(|()| result)
    }

    /// Finishes all work, and settles all checks.
    fn wait<R>(
        &self,
        stream: &mut Stream,
        runs: &[(&Memory, Range<usize>)],
        read: impl FnOnce(&[u8]) -> R,
    ) -> Result<R> {
        let cell_bytes = stream.checks.len() * size_of::<Cell>();
        let bytes = runs.iter().fold(cell_bytes, |bytes, (_, run)| bytes + run.len());
        let (cells, room) = (stream.cells.clone(), bytes.max(1).next_multiple_of(8));
        let landing = match room {
            ..=SHORT_READ => stream.short_reads.clone(),
            _ => self.buffer(room, BufferUsages::MAP_READ | BufferUsages::COPY_DST)?,
        };
        stream.submit(&self.raw, |encoder| {
            let (mut end, runs) = (0, runs.iter().map(|(memory, run)| (&memory.raw, run.clone())));
            for (from, run) in
                [(&cells, 0..cell_bytes)].into_iter().chain(runs).filter(|(_, run)| !run.is_empty())
            {
                encoder.copy_buffer_to_buffer(from, run.start as u64, &landing, end, run.len() as u64);
                end += run.len() as u64;
            }
            if cell_bytes > 0 {
                encoder.clear_buffer(&cells, 0, Some(cell_bytes as u64));
            }
        });
        stream.batches.clear();
        let failure = self.failure.clone();
        landing.map_async(wgpu::MapMode::Read, ..room as u64, move |outcome| {
            _ = outcome.map_err(|error| failure.set(error.to_string()));
        });
        let _ = self
            .raw
            .poll(wgpu::PollType::wait_indefinitely())
            .map_err(|error| self.failure.set(error.to_string()));
        let mapped =
            landing.get_mapped_range(..room as u64).map_err(|error| self.failure.set(error.to_string()));
        self.works()?;
        let mapped = mapped.expect("a failure has been noted");
        stream.checks.settle(bytemuck::cast_slice(&mapped[..cell_bytes]));
        let result = read(&mapped[cell_bytes..bytes]);
        drop(mapped);
        landing.unmap();
        Ok(result)
    }

    /// Lets go of the buffers that only the stream still holds.
    pub(super) fn forget_buffers(&self) -> Result<()> {
        let stream = &mut *locked(&self.stream);
        stream.bind_groups.clear();
        self.wait(stream, &[], |_| ())
    }

    pub fn moved_bytes(&self) -> [u64; 2] {
        locked(&self.stream).moved
    }
}
