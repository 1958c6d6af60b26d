//! Runs each program of `c_tests/` against the shared library, on every vector level.
//!
//! Those that the header of 0.1 can express are also compiled against it, which tests the promise
//! that a program built for 0.1 runs unchanged on today's library.
#![cfg(unix)]

mod c_support;

use std::time::Duration;

use c_support::{Program, assert_c_files, project_path};

/// Compiles a program against the `sbpq.h` in `headers`, if it is one for this system.
fn program(name: &str, headers: &str) -> Option<Program> {
    let source = project_path(format!("c_tests/{name}.c"));
    (cfg!(target_os = "linux") || !name.starts_with("linux_"))
        .then(|| Program::compile_against(&source, &project_path(headers)))
}

macro_rules! programs {
    (any_header: $($old:ident)*; todays_header: $($new:ident)*;) => {
        programs!(@today $($old)* $($new)*);

        mod built_for_0_1 {$(
            /// The layouts and the calls are the same on every level, so the best will do.
            #[test]
            fn $old() {
                if let Some(program) = super::program(stringify!($old), "tests/abi/0.1") {
                    assert_ne!(program.run("best", &[], b"").expect_success(), "", "it ran no case");
                }
            }
        )*}
    };
    (@today $($name:ident)*) => {
        $(#[test]
        fn $name() {
            if let Some(program) = program(stringify!($name), "include") {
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
    any_header:
        admission batches callbacks closing conversions errors idle_tenants ids memory million
        ordering tenants traces
        threads_line threads_sharing threads_waiting
        linux_address_limit linux_dlclose linux_only_hooks linux_page_boundary linux_resident_memory
        linux_misuse linux_system_calls linux_waiting_costs linux_wall_clock;
    todays_header:
        fairness replacing struct_sizes threads_time time typed_batches weight_quotas
        linux_monotonic_clock;
}

#[test]
fn the_old_header_is_the_one_compiled() {
    let source = project_path("tests/c_support/header_version.c");
    let program = Program::compile_against(&source, &project_path("tests/abi/0.1"));
    assert_eq!(program.output(&[], b""), "0.1");
}

#[test]
#[should_panic(expected = "hung")]
fn a_hang_fails() {
    let mut program = Program::from_text("hang.c", "int main(void) { for (;;) {} }\n");
    program.deadline = Duration::from_millis(100);
    program.output(&[], b"");
}
