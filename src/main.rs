/// Rays make and drop large buffers all the time. This allocator keeps their pages, and asks for large ones.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    rushes::run_command_line()
}
