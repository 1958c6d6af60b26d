//! Tests of what no caller can see for itself.
