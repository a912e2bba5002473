//! Compiled shaders. Sizes reach a shader as data, so one serves all tasks of the same structure.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use wgpu::{BindingType, BufferBindingType, ErrorFilter};

use super::{Device, locked};
use crate::error::{Error, ErrorKind, Result};

/// With more than this many, the device forgets those that no plan holds.
const MOST_PIPELINES: usize = 4096;

#[derive(Default)]
pub(super) struct Pipelines {
    by_source: FxHashMap<String, Arc<Pipeline>>,
    /// By which buffers are written.
    layouts: FxHashMap<Vec<bool>, Arc<Layout>>,
}

pub(crate) struct Pipeline {
    pub(super) raw: wgpu::ComputePipeline,
    pub(super) layout: Arc<Layout>,
}

pub(super) struct Layout {
    pub id: u64,
    pub group: wgpu::BindGroupLayout,
    whole: wgpu::PipelineLayout,
}

impl Device {
    /// Binding 0 of the shader is its words, and the others are buffers, each of which `is_written` or not.
    pub(in crate::gpu) fn pipeline(&self, source: &str, is_written: &[bool]) -> Result<Arc<Pipeline>> {
        let mut pipelines = locked(&self.pipelines);
        if let Some(known) = pipelines.by_source.get(source) {
            return Ok(known.clone());
        }
        let id = pipelines.layouts.len() as u64;
        let layout = pipelines
            .layouts
            .entry(is_written.to_vec())
            .or_insert_with(|| self.layout(id, is_written))
            .clone();
        // Other threads compile meanwhile.
        drop(pipelines);
        let scopes =
            [ErrorFilter::Validation, ErrorFilter::Internal].map(|filter| self.raw.push_error_scope(filter));
        let module = self.module(source);
        let raw = self.raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout.whole),
            module: &module,
            entry_point: None,
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                zero_initialize_workgroup_memory: false,
            },
            cache: None,
        });
        let refusal = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).last();
        self.works()?;
        if let Some(refusal) = refusal {
            let details = pollster::block_on(module.get_compilation_info()).messages.into_iter();
            let cause = format!(
                "{} refuses a shader: {refusal}{}",
                self.info.name,
                details.map(|detail| detail.message).join("\n")
            );
            return Err(Error::new(
                "gpu",
                cause,
                "bring the operands back with `to_cpu`, and please report this",
            )
            .of_kind(ErrorKind::Device));
        }
        let mut pipelines = locked(&self.pipelines);
        if pipelines.by_source.len() > MOST_PIPELINES {
            pipelines.by_source.retain(|_, pipeline| Arc::strong_count(pipeline) > 1);
        }
        Ok(pipelines.by_source.entry(source.into()).or_insert(Pipeline { raw, layout }.into()).clone())
    }

    #[allow(unsafe_code)]
    fn module(&self, source: &str) -> wgpu::ShaderModule {
        // A counter in each loop would keep the driver from unrolling it.
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: false,
            int_div_checks: false,
            ..wgpu::ShaderRuntimeChecks::checked()
        };
        let descriptor =
            wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(source.into()) };
        // SAFETY: every loop of the kernels ends, and they divide integers only by lengths, none of which is 0.
        unsafe { self.raw.create_shader_module_trusted(descriptor, checks) }
    }

    fn layout(&self, id: u64, is_written: &[bool]) -> Arc<Layout> {
        let buffers =
            is_written.iter().map(|&is_written| BufferBindingType::Storage { read_only: !is_written });
        let entry = |(ty, binding)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: BindingType::Buffer { ty, has_dynamic_offset: binding == 0, min_binding_size: None },
            count: None,
        };
        let entries: Vec<_> =
            [BufferBindingType::Uniform].into_iter().chain(buffers).zip(0..).map(entry).collect();
        let group = self
            .raw
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let whole = self.raw.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&group)],
            immediate_size: 0,
        });
        Arc::new(Layout { id, group, whole })
    }
}
