//! A stable bounded priority queue with a C ABI.
