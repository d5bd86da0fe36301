fn main() {
    println!("cargo:rerun-if-env-changed=KENAZ_BUILD");
    futhark_bindgen::build(futhark_bindgen::Backend::Multicore, "../points.fut", "points.rs")
}
