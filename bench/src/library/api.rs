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
pub const FAIR_POPS: u32 = 4;
pub const FAIR_EVICTS: u32 = 8;
pub const MANUAL_CLOCK: u32 = 16;
pub const KEYED: u32 = 1 << 17;
pub const IF_BETTER: u32 = 1 << 19;
pub const DUE: u32 = 1 << 24;
pub const HIGHEST_FIRST: u32 = 1 << 28;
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
    pub expires: u64,
    pub key: u64,
    pub replaces: u64,
}

#[repr(C)]
pub struct PopOptions {
    pub struct_size: u32,
    pub flags: u32,
    pub max_weight: u64,
    pub timeout_ns: u64,
}

#[repr(C)]
pub struct Batch {
    pub struct_size: u32,
    pub flags: u32,
    pub number_type: u64,
    pub length: usize,
    pub numbers: *const c_void,
    pub payloads: *const u64,
    pub first_payload: usize,
    pub admitted: *mut u8,
}

/// A type that `sbpq_push_batch` takes.
pub trait Number: Copy {
    const TYPE: u64;
}

macro_rules! numbers {
    ($($number:ty = $code:literal),*) => {$(
        impl Number for $number {
            const TYPE: u64 = $code;
        }
    )*};
}

numbers!(u64 = 0, i64 = 1, f64 = 2, u32 = 3, i32 = 4, f32 = 5);

/// The functions after `since_0_2` are `None` in version 0.1.
macro_rules! api {
    (
        $($name:ident($($argument:ty),*) $(-> $result:ty)?;)*
        @since_0_2 $($new_name:ident($($new_argument:ty),*);)*
    ) => {
        pub struct Api {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            $(pub $new_name: Option<unsafe extern "C" fn($($new_argument),*) -> Status>,)*
        }

        impl Api {
            /// The library stays loaded until the process ends.
            pub fn load(path: &Path) -> Result<&'static Self, libloading::Error> {
                // SAFETY: the user named an sbpq library, whose functions have these signatures.
                unsafe {
                    let library = Box::leak(Box::new(libloading::Library::new(path)?));
                    Ok(Box::leak(Box::new(Self {
                        $($name: *library.get(concat!("sbpq_", stringify!($name)))?,)*
                        $($new_name: library
                            .get(concat!("sbpq_", stringify!($new_name)))
                            .ok()
                            .map(|symbol| *symbol),)*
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
    set_quota(Handle, u64, usize) -> Status;
    simd() -> *const c_char;
    @since_0_2
    set_time(Handle, u64);
    pop_with(Handle, &PopOptions, *mut Entry, usize, &mut usize);
    push_batch(Handle, &Batch);
}

impl Api {
    pub fn is_0_1(&self) -> bool {
        self.push_batch.is_none()
    }

    /// Options of the size that a program compiled against this version would pass.
    pub fn push_options(&self) -> PushOptions {
        let struct_size = match self.is_0_1() {
            true => std::mem::offset_of!(PushOptions, expires),
            false => size_of::<PushOptions>(),
        } as u32;
        PushOptions {
            struct_size,
            ..PushOptions::default()
        }
    }

    pub fn vector_level(&self) -> &'static str {
        // SAFETY: `sbpq_simd` gives a static string.
        unsafe { CStr::from_ptr((self.simd)()) }
            .to_str()
            .expect("an ASCII name")
    }
}
