//! Model checks of the locking and waiting code.
