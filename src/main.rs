fn main() -> std::process::ExitCode {
    rushes::run_command_line()
}
