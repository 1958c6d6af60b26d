//! The committed header is the one that the source generates.

const GENERATED: &str = include_str!(concat!(env!("OUT_DIR"), "/sbpq.h"));
const COMMITTED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/include/sbpq.h");

#[test]
fn header_is_current() {
    if std::env::var_os("SBPQ_UPDATE_HEADER").is_some() {
        std::fs::write(COMMITTED, GENERATED).unwrap();
    }
    let committed = std::fs::read_to_string(COMMITTED).unwrap();
    assert!(
        committed.lines().eq(GENERATED.lines()),
        "include/sbpq.h is stale: run `make header`"
    );
}

#[test]
fn header_has_the_crates_version() {
    use sbpq::capi::{SBPQ_VERSION_MAJOR, SBPQ_VERSION_MINOR, SBPQ_VERSION_PATCH};
    let version = format!("{SBPQ_VERSION_MAJOR}.{SBPQ_VERSION_MINOR}.{SBPQ_VERSION_PATCH}");
    assert_eq!(version, env!("CARGO_PKG_VERSION"));
}
