//! Which vector instructions are used, and how generic code is compiled for them.

use std::ffi::CStr;
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug)]
pub enum Level {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
    Portable(fearless_simd::Fallback),
}

impl Level {
    /// The highest level that the CPU has, or a lower one that `SBPQ_SIMD` names.
    pub fn chosen() -> Self {
        static CHOSEN: LazyLock<Level> = LazyLock::new(|| {
            // SAFETY: getenv gives NULL or a C string, which is used at once. Unlike std::env, it
            // allocates nothing behind the hooks' back.
            let wanted = unsafe {
                let value = libc::getenv(c"SBPQ_SIMD".as_ptr());
                (!value.is_null()).then(|| CStr::from_ptr(value))
            };
            let named = Level::available().find(|level| Some(level.name()) == wanted);
            let level = named.or_else(|| Level::available().next());
            level.expect("the portable level is always there")
        });
        *CHOSEN
    }

    /// Highest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let _cpu = fearless_simd::Level::new();
        let levels = [
            #[cfg(target_arch = "x86_64")]
            _cpu.as_avx512().map(Self::Avx512),
            #[cfg(target_arch = "x86_64")]
            _cpu.as_avx2().map(Self::Avx2),
            #[cfg(target_arch = "aarch64")]
            _cpu.as_neon().map(Self::Neon),
            Some(Self::Portable(fearless_simd::Fallback::new())),
        ];
        levels.into_iter().flatten()
    }

    /// Known at compile time, so a call on it is a direct one.
    #[inline(always)]
    pub fn of<S: fearless_simd::Simd>(simd: S) -> Self {
        match simd.level() {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx512(token) => Self::Avx512(token),
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx2(token) => Self::Avx2(token),
            #[cfg(target_arch = "aarch64")]
            fearless_simd::Level::Neon(token) => Self::Neon(token),
            _ => Self::Portable(fearless_simd::Fallback::new()),
        }
    }

    pub fn name(self) -> &'static CStr {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => c"avx512",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => c"avx2",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => c"neon",
            Self::Portable(_) => c"portable",
        }
    }
}

/// Runs `body` with `simd` bound to the level's token and the level's instructions enabled.
macro_rules! dispatch {
    ($level:expr, $simd:ident => $body:expr) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::Level::Avx512($simd) => $crate::kernels::dispatch!(@on $simd, $body),
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::Level::Avx2($simd) => $crate::kernels::dispatch!(@on $simd, $body),
            #[cfg(target_arch = "aarch64")]
            $crate::kernels::Level::Neon($simd) => $crate::kernels::dispatch!(@on $simd, $body),
            // Out of line, like the others, so that the caller stays small.
            $crate::kernels::Level::Portable($simd) => std::convert::identity(#[inline(never)] || $body)(),
        }
    };
    (@on $simd:ident, $body:expr) => {
        $crate::kernels::Simd::vectorize($simd, #[inline(always)] || $body)
    };
}
pub(crate) use dispatch;

/// Gives a pointer to the function, compiled for the level, or calls it. Unlike `dispatch`, it
/// passes arguments in registers, which counts where a whole call takes a few nanoseconds.
///
/// The feature lists are those that `fearless_simd` checked before it gave out the level's token.
macro_rules! compile_for_level {
    ($level:expr, |$simd:ident| fn $parameters:tt -> $output:ty $body:block $($arguments:tt)?) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::Level::Avx512(_) => {
                #[target_feature(
                    enable = "adx,aes,avx512bitalg,avx512bw,avx512cd,avx512dq,avx512f,avx512ifma,\
                    avx512vbmi,avx512vbmi2,avx512vl,avx512vnni,avx512vpopcntdq,bmi1,bmi2,\
                    cmpxchg16b,fma,fxsr,gfni,lzcnt,movbe,pclmulqdq,popcnt,rdrand,rdseed,sha,vaes,\
                    vpclmulqdq,xsave,xsavec,xsaveopt,xsaves"
                )]
                unsafe fn avx512 $parameters -> $output {
                    let $simd = fearless_simd::Avx512::assume_supported();
                    $body
                }
                avx512 $($arguments)?
            }
            #[cfg(target_arch = "x86_64")]
            $crate::kernels::Level::Avx2(_) => {
                #[target_feature(
                    enable = "avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,fxsr,lzcnt,movbe,popcnt,xsave"
                )]
                unsafe fn avx2 $parameters -> $output {
                    let $simd = fearless_simd::Avx2::assume_supported();
                    $body
                }
                avx2 $($arguments)?
            }
            #[cfg(target_arch = "aarch64")]
            $crate::kernels::Level::Neon(_) => {
                #[target_feature(enable = "neon")]
                unsafe fn neon $parameters -> $output {
                    let $simd = fearless_simd::Neon::assume_supported();
                    $body
                }
                neon $($arguments)?
            }
            $crate::kernels::Level::Portable(_) => {
                #[inline(never)]
                unsafe fn portable $parameters -> $output {
                    let $simd = fearless_simd::Fallback::new();
                    $body
                }
                portable $($arguments)?
            }
        }
    };
}
pub(crate) use compile_for_level;

/// Calls a body through `compile_for_level`. The arguments are the variables that it uses.
macro_rules! call_on_level {
    ($level:expr, |$simd:ident, $($name:ident: $type:ty),*| -> $output:ty $body:block) => {{
        let level = $level;
        // SAFETY: a level holds the proof that the CPU has its instructions.
        unsafe {
            $crate::kernels::compile_for_level!(level, |$simd| fn($($name: $type),*) -> $output $body ($($name),*))
        }
    }};
}
pub(crate) use call_on_level;
