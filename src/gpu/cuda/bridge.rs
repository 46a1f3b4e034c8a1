//! A call's way from a CUDA stream through the shaders, and back into the stream.
//!
//! The stream copies the image into a shared buffer and signals. The shaders wait for that, and signal in turn.
//! The stream waits for them, and copies the result out. So no caller's array ever lies in a shared buffer, and
//! a call may reuse them once its stream has followed the last call's final copy.

use super::driver::{self, Context, Event, Mapping, Stream};
use super::{Arrays, unreachable_card, vulkan};
use crate::array::{Dims, Grid, Region, View};
use crate::error::{Error, Result};
use crate::gpu::adapters::{self, Adapter};
use crate::gpu::buffers::Lease;
use crate::gpu::context::Gpu;
use crate::gpu::kept::Recorded;
use crate::gpu::pool::rounded_size;
use crate::gpu::queue::Commands;
use crate::gpu::{KeptRecording, drivers, execute, limits};
use crate::plan::{Op, Plan, Tile};
use crate::watch::Watch;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// A larger batch goes through in parts. Only one larger picture makes a buffer grow beyond this, and only until
/// the next call.
const LARGEST_PART: usize = 512 << 20;
/// Sharing a buffer takes milliseconds, so small calls do not each get one of their own size.
const SMALLEST_BUFFER: usize = 4 << 20;

const NO_DRIVER: &str = "it finds no NVIDIA driver for this card. Install the Vulkan loader (libvulkan1) and \
    the driver's graphics libraries; a container needs NVIDIA_DRIVER_CAPABILITIES=all, and a MIG instance \
    has no Vulkan";

/// One for each adapter. A call holds its lock while it queues its work.
static BRIDGES: OnceLock<Vec<Mutex<Option<Bridge>>>> = OnceLock::new();

/// The adapter that is CUDA's device number `card`.
pub fn adapter_of(card: usize) -> Result<&'static Adapter> {
    static UUIDS: OnceLock<Vec<Option<[u8; 16]>>> = OnceLock::new();
    drivers::check_process()?;
    let adapters = adapters::all().map_err(|_| unreachable_card(NO_DRIVER))?;
    let _inside = drivers::enter()?;
    let uuids = UUIDS.get_or_init(|| adapters.iter().map(vulkan::uuid).collect());
    let wanted = Some(driver::uuid(card)?);
    let number = uuids.iter().position(|uuid| *uuid == wanted).ok_or_else(|| unreachable_card(NO_DRIVER))?;
    Ok(&adapters[number])
}

/// Queues a plan for the card's adapter on the stream. `given` holds its other sources, on the host.
pub fn run(
    arrays: &Arrays,
    plan: &Plan,
    kept: &KeptRecording,
    given: &[Option<View>],
    watch: &mut Watch,
) -> Result<()> {
    let adapter = adapter_of(arrays.card)?;
    let gpu = adapter.gpu()?;
    let bridges = BRIDGES.get_or_init(|| adapters::found().iter().map(|_| Mutex::default()).collect());
    let stream = Stream::of(arrays.stream);
    let mut next = (arrays.image, arrays.result);
    for tile in parts(plan, limits::binding_bytes(Some(adapter)).min(LARGEST_PART)) {
        let recorded = kept.for_tile(adapter, plan, &tile, [1, 1])?;
        let bytes_of = |node| tile.region(node).size() * plan.element(node).size();
        let image = Stretch { address: next.0, bytes: bytes_of(0) };
        let result = Stretch { address: next.1, bytes: bytes_of(plan.result()) };
        next = (image.address + image.bytes as u64, result.address + result.bytes as u64);
        // A signal handler may call gblur, so Ctrl-C is heard only outside the lock.
        gpu.queue.wait_for_room(watch, 0.0)?;
        watch.check(0.0)?;

        let mut slot = bridges[adapter.number].lock().unwrap_or_else(PoisonError::into_inner);
        let bridge = match &mut *slot {
            Some(bridge) => bridge,
            empty => empty.insert(Bridge::new(gpu, arrays.card)?),
        };
        let work = Work { tile: &tile, recorded: &recorded, given };
        bridge.context.enter(|| {
            if stream.is_capturing()? {
                return Err(Error::Device(
                    "a CUDA graph cannot hold a blur; call it outside the capture".into(),
                ));
            }
            bridge.cross(stream, image, result, work).inspect_err(|_| bridge.free_buffers())
        })?;
    }
    Ok(())
}

/// Cuts the axes that come before every pass's, so that each part of every node is one stretch of its array.
fn parts(plan: &Plan, most_bytes: usize) -> Vec<Tile> {
    let first_axis = |op: &Op| match op {
        Op::Axis(pass) => Some(pass.axis),
        Op::Plane(pass) => pass.axes.into_iter().min(),
        _ => None,
    };
    let leading = plan.nodes.iter().filter_map(|node| first_axis(&node.op)).min().unwrap_or(0);
    let picture_bytes =
        |node: usize| plan.nodes[node].shape[leading..].iter().product::<usize>() * plan.element(node).size();
    let largest = (0..plan.nodes.len()).map(picture_bytes).max().unwrap_or(1);
    let batch = Region::whole(&plan.nodes[0].shape[..leading]);
    let extents: Dims<usize> = Grid::slabs(&batch, most_bytes / largest);
    let with_pictures = |pictures: Region| {
        let mut tile = Tile::whole(plan);
        for part in &mut tile.parts {
            // A map is broadcast along the axes where it is shorter.
            let spans = part.region.iter_mut().zip(pictures.iter());
            spans.filter(|(own, cut)| own.axis_len == cut.axis_len).for_each(|(own, cut)| *own = *cut);
        }
        tile
    };
    Grid { region: &batch, extents: &extents }.tiles().map(with_pictures).collect()
}

/// Some of the caller's memory.
#[derive(Clone, Copy)]
struct Stretch {
    address: u64,
    bytes: usize,
}

struct Work<'a> {
    tile: &'a Tile,
    recorded: &'a Recorded,
    given: &'a [Option<View<'a>>],
}

/// One buffer, as both sides know it.
struct Shared {
    mapping: Mapping,
    lease: Arc<Lease>,
}

struct Bridge {
    gpu: &'static Gpu,
    context: Context,
    cuda_side: driver::Semaphore,
    vulkan_side: vulkan::Semaphore,
    /// The last value that was promised to the semaphore.
    count: u64,
    /// Follows all that has been queued on any stream for the buffers.
    last_use: Event,
    input: Option<Shared>,
    output: Option<Shared>,
}

impl Bridge {
    fn new(gpu: &'static Gpu, card: usize) -> Result<Self> {
        let context = Context::of(card)?;
        let (vulkan_side, file) = gpu.device().enter(vulkan::Semaphore::export)?;
        let (cuda_side, last_use) =
            context.enter(|| Ok((driver::Semaphore::import(file)?, Event::new()?)))?;
        Ok(Self { gpu, context, cuda_side, vulkan_side, count: 0, last_use, input: None, output: None })
    }

    /// After a failure, which is mostly for want of memory.
    fn free_buffers(&mut self) {
        if self.last_use.wait().is_ok() {
            self.input = None;
            self.output = None;
        }
    }

    fn cross(&mut self, stream: Stream, image: Stretch, result: Stretch, work: Work) -> Result<()> {
        let gpu = self.gpu;
        let input = fitted(&mut self.input, image.bytes, gpu, &self.last_use)?;
        let output = fitted(&mut self.output, result.bytes, gpu, &self.last_use)?;
        let copied_in = self.count + 1;
        let computed = self.count + 2;
        self.count = computed;

        stream.follow(&self.last_use)?;
        stream.copy(image.address, input.mapping.address, image.bytes)?;
        stream.signal(&self.cuda_side, copied_in)?;
        let signal = |commands: &mut Commands, filled: Arc<Lease>| {
            self.vulkan_side.signal(commands.driver, computed);
            // A plan that changes nothing hands its input back.
            Ok(if Arc::ptr_eq(&filled, &input.lease) { input } else { output })
        };
        let finish = || {
            // Another thread's submission may come first and take this wait, which holds ours too.
            gpu.device().enter(|driver| {
                self.vulkan_side.wait_for(driver, copied_in);
                Ok(())
            })?;
            let inputs = execute::inputs(gpu, work.tile, work.given, Some(&input.lease))?;
            let ends = execute::Ends {
                inputs,
                output: Some(output.lease.clone()),
                constants: Some(&work.recorded.constants),
            };
            let (filled, _) =
                execute::run(gpu, &work.recorded.recording, ends, signal, &mut Watch::deaf(), 0.0)?;
            stream.wait_for(&self.cuda_side, computed)?;
            stream.copy(filled.mapping.address, result.address, result.bytes)
        };
        // Also after a failure: the next call's signal must come after this one's.
        finish().and(stream.mark(&self.last_use))
    }
}

/// The buffer in `slot`, after replacing it if it is too small, or too large to keep.
fn fitted<'a>(slot: &'a mut Option<Shared>, bytes: usize, gpu: &Gpu, last_use: &Event) -> Result<&'a Shared> {
    let most = limits::binding_bytes(Some(gpu.adapter()));
    let size = rounded_size(bytes.max(SMALLEST_BUFFER)).min(most);
    let suitable = bytes..=size.max(LARGEST_PART).min(most);
    if slot.as_ref().is_none_or(|shared| !suitable.contains(&(shared.lease.bytes as usize))) {
        last_use.wait()?;
        *slot = None;
        let mut memory = None;
        let lease = gpu.device().enter(|driver| {
            gpu.buffers.adopt(driver, size, || {
                let Some(exported) = vulkan::export_buffer(driver, size as u64)? else { return Ok(None) };
                memory = Some((exported.file, exported.allocated));
                Ok(Some(exported.buffer))
            })
        })?;
        let (file, allocated) = memory.expect("the buffer was made");
        *slot = Some(Shared { mapping: Mapping::import(file, allocated)?, lease: lease.into() });
    }
    Ok(slot.as_ref().expect("it has just been filled"))
}
