fn main() -> kenaz::Result<()> {
    kenaz::build::Futhark::new("src/twins.fut").compile()
}
