//! Stubs that act as a device, whose contents `runtime/device_memory.c` keeps.

/// The switch for devices, and the macro with which a test fills one.
pub const DEVICE_MACROS: &str = include_str!("../../../support/devices.h");
/// The variable that a test sets to have devices keep what is written to them.
pub const REMEMBER: &str = "devices_stub.remember";

/// What a stub does to a device. Each number is the index of a parameter.
#[derive(Debug, Clone)]
pub struct DeviceAccess {
    /// The device's name, which is that of the stub that reads it.
    pub device: String,
    /// The number of a block. A register file has none.
    pub block: Option<usize>,
    /// The address of a register, or the offset within the block.
    pub offset: Option<usize>,
    pub transfer: Transfer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Read { buffer: usize, length: usize },
    Write { buffer: usize, length: usize },
    Erase,
}

impl DeviceAccess {
    /// The statements of a stub with these parameters. A read gives way to a script in the stub's `state`.
    pub(super) fn statements(&self, state: &str, parameters: &[String]) -> Vec<String> {
        let device = &self.device;
        let block = self.block.map_or("STUB_ANY_BLOCK", |index| &parameters[index]);
        let offset = self.offset.map_or("0", |index| &parameters[index]);
        let (condition, call) = match self.transfer {
            Transfer::Erase => (String::new(), format!("erase(\"{device}\", {block})")),
            Transfer::Read { buffer, length } => {
                let [buffer, length] = [&parameters[buffer], &parameters[length]];
                (
                    format!(" && {buffer} && !{state}.sets_{buffer}.count"),
                    format!("read(\"{device}\", {block}, {offset}, {buffer}, {length})"),
                )
            }
            Transfer::Write { buffer, length } => {
                let [buffer, length] = [&parameters[buffer], &parameters[length]];
                (
                    format!(" && {buffer}"),
                    format!("write(\"{device}\", {block}, {offset}, {buffer}, {length})"),
                )
            }
        };
        vec![format!("if ({REMEMBER}{condition})"), format!("    stub_memory_{call};")]
    }
}

/// The statement by which a worker does what `PRELOAD` does in a test. All but `device` are C expressions.
pub fn preloading(device: &str, offset: &str, bytes: &str, count: &str) -> String {
    format!("stub_memory_write(\"{device}\", STUB_ANY_BLOCK, {offset}, {bytes}, {count}); {REMEMBER} = 1;\n")
}
