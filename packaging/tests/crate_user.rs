//! A program that depends on the crate.

fn main() {
    let mut queue = sbpq::Queue::new(1);
    assert!(queue.push(2, "evicted").is_ok() && queue.push(1, "kept").is_ok());
    assert_eq!(queue.pop().map(|entry| entry.value), Some("kept"));
}
