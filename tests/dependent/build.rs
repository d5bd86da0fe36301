use kenaz::Backend;

fn main() -> kenaz::Result<()> {
    let backends = [Backend::Multicore, Backend::OpenCl];
    kenaz::build::Futhark::new("src/shapes.fut").backends(backends).compile()
}
