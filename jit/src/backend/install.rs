//! Links one function into the arena, through `cranelift-jit`.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;

use cranelift_codegen::ir::Signature;
use cranelift_jit::{BranchProtection, JITBuilder, JITMemoryKind, JITMemoryProvider, JITModule};
use cranelift_module::{Linkage, Module, ModuleResult, default_libcall_names};

use super::arena::{ALIGNMENT, Arena, Region};
use super::compiler::MachineCode;

/// The most that the linker adds for one relocation, as a veneer for a far call.
const VENEER_BYTES: usize = 24;

/// Hands the linker one writable region. The arena protects and frees it.
struct OneRegion {
    address: usize,
    len: usize,
}

impl JITMemoryProvider for OneRegion {
    fn allocate(&mut self, size: usize, alignment: u64, _: JITMemoryKind) -> io::Result<*mut u8> {
        let fits = size <= std::mem::take(&mut self.len) && self.address.is_multiple_of(alignment as usize);
        if fits { Ok(self.address as *mut u8) } else { Err(io::ErrorKind::OutOfMemory.into()) }
    }

    unsafe fn free_memory(&mut self) {}

    fn finalize(&mut self, _: BranchProtection) -> ModuleResult<()> {
        Ok(())
    }
}

/// What Cranelift calls where the processor has no instruction.
extern "C" fn floor(number: f64) -> f64 {
    number.floor()
}

extern "C" fn ceil(number: f64) -> f64 {
    number.ceil()
}

/// The most bytes that it takes once it is linked.
pub fn linked_size(code: &MachineCode) -> usize {
    code.bytes.len() + VENEER_BYTES * code.relocations.len()
}

/// None if there is no room. Under `perf record`, the linker publishes the name.
pub fn install(arena: &Rc<RefCell<Arena>>, code: &MachineCode, name: &str) -> Option<Region> {
    Arena::fill(arena, linked_size(code), |memory| {
        let mut builder = JITBuilder::with_isa(code.target.clone(), default_libcall_names());
        builder.symbols([("floor", floor as *const u8), ("ceil", ceil as *const u8)]);
        builder.memory_provider(Box::new(OneRegion { address: memory.as_mut_ptr() as usize, len: memory.len() }));
        let mut module = JITModule::new(builder);
        let function =
            module.declare_function(name, Linkage::Local, &Signature::new(code.target.default_call_conv())).ok()?;
        module.define_function_bytes(function, ALIGNMENT as u64, &code.bytes, &code.relocations).ok()?;
        module.finalize_definitions().ok()
    })
}

#[cfg(test)]
mod tests {
    use cranelift_codegen::ir::types::F64;
    use cranelift_codegen::ir::{AbiParam, InstBuilder};
    use cranelift_codegen::settings::{self, Flags};
    use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

    use super::*;

    #[test]
    fn rounds_on_a_processor_with_no_optional_instructions() {
        let plain = cranelift_native::builder_with_options(false).unwrap();
        let target = plain.finish(Flags::new(settings::builder())).unwrap();
        let (mut context, mut scratch) = (cranelift_codegen::Context::new(), FunctionBuilderContext::new());
        context.func.signature = Signature::new(target.default_call_conv());
        context.func.signature.params.push(AbiParam::new(F64));
        context.func.signature.returns.push(AbiParam::new(F64));
        let mut out = FunctionBuilder::new(&mut context.func, &mut scratch);
        let entry = out.create_block();
        out.append_block_params_for_function_params(entry);
        out.switch_to_block(entry);
        let number = out.block_params(entry)[0];
        let (below, above) = (out.ins().floor(number), out.ins().ceil(number));
        let product = out.ins().fmul(below, above);
        out.ins().return_(&[product]);
        out.seal_all_blocks();
        out.finalize(target.frontend_config());

        let code = MachineCode::emit(&mut context, &target).unwrap();
        assert_eq!(code.relocations.len(), if cfg!(target_arch = "x86_64") { 2 } else { 0 });
        let region = install(&Arena::new(4096).unwrap(), &code, "product").unwrap();
        // SAFETY: the code has this signature, and the region is alive.
        let function = unsafe { std::mem::transmute::<usize, extern "C" fn(f64) -> f64>(region.address()) };
        assert_eq!(function(6.5), 42.0);
    }
}
