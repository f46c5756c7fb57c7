//! Whatever a script asks for is refused, or stays within the policy. The input is the request's JSON, a line break,
//! and its payload.
#![no_main]

use std::sync::LazyLock;

#[path = "../../sidecar/tests/guarded/mod.rs"]
mod guarded;

static API: LazyLock<codemode_sidecar::Api> = LazyLock::new(guarded::api);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |byte| *byte == b'\n');
    let Some(Ok(json)) = parts.next().map(str::from_utf8) else { return };
    API.destination(json, parts.next().unwrap_or_default()).iter().for_each(guarded::assert_within_policy);
});
