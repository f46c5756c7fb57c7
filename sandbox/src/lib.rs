//! Runs scripts that nobody trusts.
//!
//! The [`supervisor`] confines itself, makes a V8 snapshot and forks a `worker` for each order from the gate. A worker
//! confines itself further and runs one call at a time, each in a fresh `isolate`. The JavaScript that scripts see is
//! in `js/`, and reaches Rust only through `ops`.
#![allow(unsafe_code, reason = "V8 callbacks, fork and raw system calls")]

mod call;
mod confine;
mod connection;
mod fatal;
mod isolate;
mod memory;
mod ops;
mod script;
pub mod self_test;
mod snapshot;
pub mod supervisor;
mod web_ops;
mod worker;
