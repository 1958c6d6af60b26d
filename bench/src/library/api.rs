//! The C interface, looked up in a shared object at run time, so that any build can be timed.

use std::ffi::{CStr, c_char, c_void};
use std::path::Path;

use crate::jobs::bulk::Entry;

pub type Handle = *mut c_void;
pub type Status = i32;
type Predicate = extern "C" fn(*mut c_void, &Entry) -> i32;

pub const OK: Status = 0;
pub const THREAD_SAFE: u32 = 1;
pub const QUOTA_EVICTS: u32 = 2;
pub const FOREVER: u64 = u64::MAX;

#[repr(C)]
#[derive(Default)]
pub struct Options {
    pub struct_size: u32,
    pub flags: u32,
    pub callbacks_and_hooks: [usize; 7],
}

#[repr(C)]
#[derive(Default)]
pub struct PushOptions {
    pub struct_size: u32,
    pub flags: u32,
    pub tenant: u64,
    pub weight: u64,
    pub sequence: u64,
}

macro_rules! api {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Api {
            /// The library stays loaded until the process ends.
            pub fn load(path: &Path) -> Result<&'static Self, libloading::Error> {
                // SAFETY: the user named an sbpq library, whose functions have these signatures.
                unsafe {
                    let library = Box::leak(Box::new(libloading::Library::new(path)?));
                    Ok(Box::leak(Box::new(Self {
                        $($name: *library.get(concat!("sbpq_", stringify!($name)))?,)*
                    })))
                }
            }
        }
    };
}

api! {
    new(usize, *const c_void) -> Handle;
    new_with(usize, &Options, &mut Handle) -> Status;
    free(Handle);
    clear(Handle) -> Status;
    close(Handle) -> Status;
    push(Handle, u64, u64) -> Status;
    push_with(Handle, u64, u64, Option<&PushOptions>, *mut u64) -> Status;
    push_many(Handle, *const u64, *const u64, usize, *mut u8) -> Status;
    push_wait(Handle, u64, u64, Option<&PushOptions>, *mut u64, u64) -> Status;
    pop(Handle, *mut Entry) -> Status;
    pop_many(Handle, *mut Entry, usize, &mut usize) -> Status;
    pop_wait(Handle, *mut Entry, u64) -> Status;
    list(Handle, Option<&Entry>, *mut Entry, usize, &mut usize) -> Status;
    cancel(Handle, u64, *mut Entry) -> Status;
    reprioritize(Handle, u64, u64) -> Status;
    remove_if(Handle, Predicate, *mut c_void, *mut usize) -> Status;
    set_capacity(Handle, usize) -> Status;
    set_max_weight(Handle, u64) -> Status;
    set_default_quota(Handle, usize) -> Status;
    simd() -> *const c_char;
}

impl Api {
    pub fn vector_level(&self) -> &'static str {
        // SAFETY: `sbpq_simd` gives a static string.
        unsafe { CStr::from_ptr((self.simd)()) }
            .to_str()
            .expect("an ASCII name")
    }
}
