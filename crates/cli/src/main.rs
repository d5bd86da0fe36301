fn main() -> std::process::ExitCode {
    kenaz_cli::main(std::env::args_os())
}
