//! Runs each program of `c_tests/` against the shared library, on every vector level.
#![cfg(unix)]

mod c_support;

use std::time::Duration;

use c_support::{Program, assert_c_files, project_path};

macro_rules! programs {
    ($($name:ident)*) => {
        $(#[test]
        fn $name() {
            let name = stringify!($name);
            if cfg!(target_os = "linux") || !name.starts_with("linux_") {
                let program = Program::compile(&project_path(format!("c_tests/{name}.c")));
                assert_ne!(program.output(&[], b""), "", "it ran no case");
            }
        })*

        #[test]
        fn every_program_is_listed() {
            assert_c_files("c_tests", &[$(stringify!($name)),*]);
        }
    };
}

programs! {
    admission batches callbacks closing conversions errors ids memory million ordering tenants traces
    threads_sharing threads_waiting
    linux_address_limit linux_dlclose linux_only_hooks linux_page_boundary linux_system_calls
    linux_wall_clock
}

#[test]
#[should_panic(expected = "hung")]
fn a_hang_fails() {
    let mut program = Program::from_text("hang.c", "int main(void) { for (;;) {} }\n");
    program.deadline = Duration::from_millis(100);
    program.output(&[], b"");
}
