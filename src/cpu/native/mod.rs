//! Machine code for a loop on a few numbers, where calling an inner loop for each step would cost more than the step.
//!
//! Every number of the body is written out as a value of its own, so the states stay in registers from turn to turn.

mod functions;
mod writer;

use std::sync::{Mutex, PoisonError};

use cranelift_codegen::ir::{AbiParam, InstBuilder};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use super::Pointers;
use crate::ir::Func;
use crate::ir::task::LoopTask;
use writer::Writer;

pub(super) struct Native {
    /// It takes the table of pointers.
    code: unsafe extern "C" fn(*const *mut u8),
    pub slots: Vec<usize>,
    module: Mutex<Option<JITModule>>,
    /// The code holds their addresses.
    #[expect(clippy::vec_box, reason = "they must not move")]
    _called: Vec<Box<Func>>,
}

impl Native {
    /// The loop as machine code, if it is small enough, is made of floats, and this system lets a program write code.
    pub fn suiting(task: &LoopTask) -> Option<Native> {
        writer::steps_in(&task.body)?;
        let flags = [
            ("opt_level", "speed"),
            ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ];
        let mut module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).ok()?);
        let (mut context, mut variables, target) =
            (module.make_context(), FunctionBuilderContext::new(), module.target_config());
        context.func.signature.params.push(AbiParam::new(target.pointer_type()));
        let mut writer = Writer::new(FunctionBuilder::new(&mut context.func, &mut variables), target);
        writer.whole(task);
        let Writer { mut code, called, .. } = writer;
        code.ins().return_(&[]);
        code.seal_all_blocks();
        code.finalize(target);
        let id = module.declare_anonymous_function(&context.func.signature).expect("the module is empty");
        module.define_function(id, &mut context).expect("the code is sound");
        module.finalize_definitions().ok()?;
        // SAFETY: this is the signature that it was given, in the platform's own convention.
        let code = unsafe {
            std::mem::transmute::<*const u8, unsafe extern "C" fn(*const *mut u8)>(
                module.get_finalized_function(id),
            )
        };
        let slots = task.args.iter().chain(&task.results).map(|(access, _)| access.slot).collect();
        Some(Native { code, slots, module: Mutex::new(Some(module)), _called: called })
    }

    /// # Safety
    /// Each slot must hold all that the loop accesses.
    pub unsafe fn run(&self, slots: Pointers<'_>) {
        // SAFETY: the caller's promise; the code touches only what the verified task does.
        unsafe { (self.code)(slots.0.as_ptr()) }
    }
}

impl Drop for Native {
    fn drop(&mut self) {
        if let Some(module) = self.module.get_mut().unwrap_or_else(PoisonError::into_inner).take() {
            // SAFETY: the code runs only through a borrow of `self`.
            unsafe { module.free_memory() }
        }
    }
}
