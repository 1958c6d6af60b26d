//! Generates the C header into OUT_DIR. `tests/header.rs` compares it with the committed one.

#[cfg(not(feature = "capi"))]
fn main() {
    println!("cargo::rerun-if-changed=build.rs");
}

#[cfg(feature = "capi")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use std::{env, fs, path::Path};

    for input in [
        "cbindgen.toml",
        "src/ffi",
        "src/types.rs",
        "src/handle/mod.rs",
    ] {
        println!("cargo::rerun-if-changed={input}");
    }
    let header = cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file("cbindgen.toml")?)
        .with_header(fs::read_to_string("src/ffi/overview.txt")?.trim_end())
        .with_src("src/types.rs")
        .with_src("src/ffi/mod.rs")
        .with_src("src/handle/mod.rs")
        .generate()?;
    header.write_to_file(Path::new(&env::var("OUT_DIR")?).join("sbpq.h"));
    Ok(())
}
