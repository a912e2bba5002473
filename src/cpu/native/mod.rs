//! Machine code for a loop that has been written out. Its states stay in registers from turn to turn.

mod functions;
mod writer;

use std::sync::{Mutex, PoisonError};

use cranelift_codegen::ir::{AbiParam, InstBuilder};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use super::Pointers;
use super::unrolled::Program;
use crate::ir::Func;
use writer::Writer;

pub(super) struct Native {
    /// It takes the table of pointers, and scratch memory.
    code: unsafe extern "C" fn(*const *mut u8, *mut u8),
    pub slots: Vec<usize>,
    pub scratch_bytes: usize,
    module: Mutex<Option<JITModule>>,
    /// The code holds their addresses.
    #[expect(clippy::vec_box, reason = "they must not move")]
    _called: Vec<Box<Func>>,
}

impl Native {
    /// `None` unless this system lets a program write code.
    pub fn of(program: &Program) -> Option<Native> {
        let flags = [
            ("opt_level", "speed"),
            ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ];
        let mut module = JITModule::new(JITBuilder::with_flags(&flags, default_libcall_names()).ok()?);
        let (mut context, mut variables, target) =
            (module.make_context(), FunctionBuilderContext::new(), module.target_config());
        context.func.signature.params.extend([AbiParam::new(target.pointer_type()); 2]);
        let Writer { mut code, called, .. } =
            Writer::of(program, FunctionBuilder::new(&mut context.func, &mut variables), target);
        code.ins().return_(&[]);
        code.seal_all_blocks();
        code.finalize(target);
        let id = module.declare_anonymous_function(&context.func.signature).expect("the module is empty");
        module.define_function(id, &mut context).expect("the code is sound");
        module.finalize_definitions().ok()?;
        // SAFETY: this is the signature that it was given, in the platform's own convention.
        let code = unsafe {
            std::mem::transmute::<*const u8, unsafe extern "C" fn(*const *mut u8, *mut u8)>(
                module.get_finalized_function(id),
            )
        };
        let (slots, scratch_bytes) = (program.slots.clone(), program.scratch_bytes);
        Some(Native { code, slots, scratch_bytes, module: Mutex::new(Some(module)), _called: called })
    }

    /// # Safety
    /// Each slot must hold all that the loop accesses; `scratch`, `scratch_bytes`.
    pub unsafe fn run(&self, slots: Pointers<'_>, scratch: *mut u8) {
        // SAFETY: the caller's promise; the code touches only what the verified task does.
        unsafe { (self.code)(slots.0.as_ptr(), scratch) }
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
