//! Black-box tests of the real binary. One program, so that it links once.

mod callers;
mod code;
mod commands;
mod containment;
mod credentials;
mod encoding;
mod finding;
mod loading;
mod paging;
mod policy;
mod responses;
mod scrubbing;
mod spec_data;
