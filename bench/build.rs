//! Compiles the C++ rivals for the same CPU as the Rust ones.

fn main() {
    let flags = std::env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let cpu = flags
        .split('\x1f')
        .rev()
        .find_map(|flag| Some(flag.split_once("target-cpu=")?.1))
        .expect("run cargo inside bench/, or put -Ctarget-cpu=native in RUSTFLAGS");
    cc::Build::new()
        .cpp(true)
        .std("gnu++17")
        .define("NDEBUG", None)
        .flag(format!("-march={cpu}"))
        .warnings_into_errors(true)
        .flag("-Wno-array-bounds") // GCC 12 misjudges the size of Abseil nodes
        .files([
            "cpp/plain.cpp",
            "cpp/features.cpp",
            "cpp/bulk.cpp",
            "cpp/map.cpp",
            "cpp/tbb.cpp",
            "cpp/top_k.cpp",
        ])
        .compile("rivals");
    println!("cargo::rustc-link-lib=tbb");
    println!("cargo::rustc-env=RIVALS_CPU={cpu}");
    println!("cargo::rerun-if-changed=cpp");
}
