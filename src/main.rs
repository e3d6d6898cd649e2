//! The `wuscan` command.

mod cli;
mod out_of_memory;

fn main() {
    // NVIDIA's driver sets up eight hardware queues by default, which takes a tenth of a second.
    const QUEUES: &str = "CUDA_DEVICE_MAX_CONNECTIONS";
    if std::env::var_os(QUEUES).is_none() {
        // SAFETY: there is no other thread yet.
        unsafe { std::env::set_var(QUEUES, "1") };
    }
    out_of_memory::install_handler();
    let status = cli::main();
    // The exit handlers are skipped: a driver's would spend time freeing what the system frees anyway,
    // and can crash or hang if a device that `auto` no longer needs is still being opened.
    // SAFETY: all output has been flushed, and nothing else depends on them.
    unsafe { libc::_exit(status) }
}
