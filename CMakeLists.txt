# For FetchContent and add_subdirectory: builds with cargo, and defines the same targets as
# find_package(sbpq). To install the library, use `make install`.
cmake_minimum_required(VERSION 3.16)

file(STRINGS Cargo.toml version_lines REGEX "^version = ")
string(REGEX MATCH "([0-9]+)\\.[0-9]+\\.[0-9]+" SBPQ_VERSION "${version_lines}")
set(SBPQ_MAJOR ${CMAKE_MATCH_1})
project(sbpq VERSION ${SBPQ_VERSION} LANGUAGES C)

set(SBPQ_RUST_TARGET "" CACHE STRING "Rust target that matches the C compiler, where it cannot be worked out")
find_program(SBPQ_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin")
find_program(SBPQ_RUSTC rustc HINTS "$ENV{HOME}/.cargo/bin")
if(NOT SBPQ_CARGO OR NOT SBPQ_RUSTC)
  message(FATAL_ERROR "Building sbpq needs cargo and rustc. Install Rust, or use a package with find_package.")
endif()
execute_process(COMMAND "${SBPQ_RUSTC}" --print host-tuple OUTPUT_VARIABLE rust_host OUTPUT_STRIP_TRAILING_WHITESPACE)
include(packaging/rust-target.cmake)
sbpq_rust_target("${rust_host}" rust_target msvc_abi)

set(target_flags "")
set(link_flags "")
if(rust_target)
  set(target_flags --target ${rust_target})
endif()
if(NOT msvc_abi)
  # rustc takes one word as its linker, while the C compiler may come with arguments.
  set(cc "\"${CMAKE_C_COMPILER}\" ${CMAKE_C_COMPILER_ARG1}")
  if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILER_ID MATCHES Clang)
    string(APPEND cc " --target=${CMAKE_C_COMPILER_TARGET}")
  endif()
  if(CMAKE_SYSROOT)
    string(APPEND cc " \"--sysroot=${CMAKE_SYSROOT}\"")
  endif()
  if(APPLE AND CMAKE_OSX_ARCHITECTURES)
    string(APPEND cc " -arch ${CMAKE_OSX_ARCHITECTURES}")
  endif()
  string(REGEX MATCH "(^| )-m(32|64)( |$)" word_size "${CMAKE_C_FLAGS}")
  file(WRITE "${PROJECT_BINARY_DIR}/script/cc" "#!/bin/sh\nexec ${cc} ${word_size} \"$@\"\n")
  file(COPY "${PROJECT_BINARY_DIR}/script/cc" DESTINATION "${PROJECT_BINARY_DIR}"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  if(CMAKE_HOST_WIN32)
    set(link_flags "-Clinker=${CMAKE_C_COMPILER}")
  elseif(rust_target)
    set(link_flags "-Clinker=${PROJECT_BINARY_DIR}/cc")
  endif()
endif()

# The static library needs the system libraries that any Rust library does, which an empty one tells.
file(WRITE "${PROJECT_BINARY_DIR}/empty.rs" "")
execute_process(
  COMMAND "${SBPQ_RUSTC}" empty.rs --crate-type staticlib -Cpanic=abort ${target_flags}
          --print native-static-libs=system-libs.txt
  WORKING_DIRECTORY "${PROJECT_BINARY_DIR}" RESULT_VARIABLE failed ERROR_VARIABLE rustc_output)
if(failed)
  message(FATAL_ERROR "rustc cannot build for this target:\n${rustc_output}")
endif()
file(READ "${PROJECT_BINARY_DIR}/system-libs.txt" SBPQ_SYSTEM_LIBS)
# The C compiler adds these by itself, and -lgcc_s would break -static.
string(REGEX REPLACE " (-lgcc_s|-lc|/defaultlib:[a-z]+) " " " SBPQ_SYSTEM_LIBS " ${SBPQ_SYSTEM_LIBS} ")

set(SBPQ_INCLUDEDIR "${PROJECT_SOURCE_DIR}/include")
set(SBPQ_STATIC libsbpq.a)
if(msvc_abi)
  set(SBPQ_STATIC sbpq.lib)
  set(built sbpq.dll)
  set(SBPQ_SHARED sbpq.dll)
  set(SBPQ_LINK_NAME sbpq.dll.lib)
elseif(WIN32)
  set(built sbpq.dll)
  set(SBPQ_SHARED sbpq.dll)
  set(SBPQ_LINK_NAME libsbpq.dll.a)
elseif(APPLE)
  set(built libsbpq.dylib)
  set(SBPQ_SHARED libsbpq.${SBPQ_MAJOR}.dylib)
  set(SBPQ_SONAME @rpath/${SBPQ_SHARED})
  list(APPEND link_flags -Clink-arg=-Wl,-install_name,${SBPQ_SONAME})
else()
  set(built libsbpq.so)
  set(SBPQ_SHARED libsbpq.so.${SBPQ_MAJOR})
  set(SBPQ_SONAME ${SBPQ_SHARED})
  list(APPEND link_flags -Clink-arg=-Wl,-soname,${SBPQ_SONAME})
endif()

set(cargo_out "cargo/${rust_target}/release")
set(outputs ${SBPQ_SHARED} ${SBPQ_STATIC})
set(copy_implib "")
if(WIN32)
  list(APPEND outputs ${SBPQ_LINK_NAME})
  set(copy_implib COMMAND "${CMAKE_COMMAND}" -E copy ${cargo_out}/${SBPQ_LINK_NAME} .)
endif()
if(msvc_abi)
  set(copy_archive "${CMAKE_COMMAND}" -E copy)
else()
  find_program(SBPQ_SH sh NO_CMAKE_FIND_ROOT_PATH)
  if(NOT SBPQ_SH)
    message(FATAL_ERROR "Building sbpq with this compiler needs sh, such as that of MSYS2 or Git.")
  endif()
  set(copy_archive "${CMAKE_COMMAND}" -E env CC=./cc "${SBPQ_SH}" "${PROJECT_SOURCE_DIR}/packaging/seal-archive.sh")
endif()
list(TRANSFORM outputs PREPEND "${PROJECT_BINARY_DIR}/")
file(GLOB_RECURSE sources src/*.rs)
add_custom_command(
  OUTPUT ${outputs}
  COMMAND "${SBPQ_CARGO}" rustc --release --lib --crate-type cdylib,staticlib ${target_flags}
          --manifest-path "${PROJECT_SOURCE_DIR}/Cargo.toml" --target-dir cargo -- ${link_flags}
  COMMAND "${CMAKE_COMMAND}" -E copy ${cargo_out}/${built} ${SBPQ_SHARED}
  COMMAND ${copy_archive} ${cargo_out}/${SBPQ_STATIC} ${SBPQ_STATIC}
  ${copy_implib}
  DEPENDS ${sources} Cargo.toml Cargo.lock packaging/seal-archive.sh
  COMMENT "Building sbpq with cargo"
  VERBATIM USES_TERMINAL)
add_custom_target(sbpq_build DEPENDS ${outputs})

configure_file(packaging/sbpq-config.cmake.in cmake/sbpq/sbpq-config.cmake @ONLY)
include("${PROJECT_BINARY_DIR}/cmake/sbpq/sbpq-config.cmake")
add_dependencies(sbpq::sbpq sbpq_build)
add_dependencies(sbpq::static sbpq_build)
