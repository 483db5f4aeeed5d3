//! The container, through its public interface.

mod container;
mod frozen;
