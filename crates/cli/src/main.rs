/// A compiler makes and drops small objects all the time, which this does faster than the system.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    kenaz_cli::main(std::env::args_os())
}
