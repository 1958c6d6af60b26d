//! Binds the module's `sbpq_*` calls to its own copy of the library. On ELF they would otherwise go
//! to a `libsbpq.so` that the program has loaded, whose queues the inlined calls cannot read.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_apple = env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple");
    if env::var_os("CARGO_CFG_UNIX").is_some() && !is_apple {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    }
}
