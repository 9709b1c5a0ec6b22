//! The meter, and the test syscalls of isa/bpf/sbpf_keys.h.

use solana_sbpf::declare_builtin_function;
use solana_sbpf::memory_region::{AccessType, MemoryMapping};
use solana_sbpf::program::{BuiltinFunctionDefinition, BuiltinProgram};
use solana_sbpf::vm::{Config, ContextObject};
use std::error::Error;
use std::ptr::NonNull;

pub struct Context {
    pub units_left: u64,
    pub mapping: MemoryMapping,
}

impl ContextObject for Context {
    fn consume(&mut self, amount: u64) {
        self.units_left = self.units_left.saturating_sub(amount);
    }

    fn get_remaining(&self) -> u64 {
        self.units_left
    }

    fn active_mapping_ptr(&mut self) -> NonNull<MemoryMapping> {
        NonNull::from(&mut self.mapping)
    }
}

type Answer = Result<u64, Box<dyn Error>>;

fn gather_bytes(_: &mut Context, arguments: [u64; 5]) -> Answer {
    let append = |bytes, argument| (bytes << 8) | (argument & 0xff);
    Ok(arguments.into_iter().fold(0, append))
}

fn memfrob(context: &mut Context, [address, size, ..]: [u64; 5]) -> Answer {
    if size > 0 {
        let bytes = Result::from(context.mapping.map(AccessType::Store, address, size))?;
        // The mapping has checked the bounds, and nothing else refers to the bytes during a syscall.
        for byte in unsafe { &mut *bytes.ptr_mut() } {
            *byte ^= 42;
        }
    }
    Ok(0)
}

fn consume(context: &mut Context, [units, ..]: [u64; 5]) -> Answer {
    let rest = context.units_left.checked_sub(units);
    context.consume(units);
    Ok(rest.ok_or("too few compute units")?)
}

fn abort(_: &mut Context, _: [u64; 5]) -> Answer {
    Err("aborted".into())
}

macro_rules! register {
    ($loader:ident, $($name:ident),*) => {$({
        declare_builtin_function!(
            /// Adapts the function to the VM.
            Syscall,
            fn rust(
                context: &mut Context, r1: u64, r2: u64, r3: u64, r4: u64, r5: u64,
            ) -> Result<u64, Box<dyn Error>> {
                $name(context, [r1, r2, r3, r4, r5])
            }
        );
        Syscall::register(&mut $loader, stringify!($name)).expect("the names' hashes differ");
    })*};
}

pub fn loader_with_syscalls(config: Config) -> BuiltinProgram<Context> {
    let mut loader = BuiltinProgram::new_loader(config);
    register!(loader, gather_bytes, memfrob, consume, abort);
    loader
}

declare_builtin_function!(
    /// Stands in for any of Solana's syscalls.
    Stub,
    fn rust(
        _context: &mut Context,
        _r1: u64,
        _r2: u64,
        _r3: u64,
        _r4: u64,
        _r5: u64,
    ) -> Result<u64, Box<dyn Error>> {
        Ok(0)
    }
);

pub fn loader_with_stubs(config: Config, names: &str) -> BuiltinProgram<Context> {
    let mut loader = BuiltinProgram::new_loader(config);
    for name in names.split(' ') {
        Stub::register(&mut loader, name).expect("the names' hashes differ");
    }
    loader
}
