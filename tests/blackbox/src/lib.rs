//! What the black-box tests stand on: the real `codemode` binary, and real HTTP and TLS servers on loopback.

mod mock;
mod server;
mod tls;

use std::{
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
    time::{Duration, Instant},
};

pub use mock::{Mock, Reply, Seen};
use serde_json::{Value, json};
pub use server::{Outcome, Server, Setup};
pub use tls::Authority;

/// The API's credential.
pub const TOKEN: &str = "sk/live+9fQ2x\"Lm4Zr&8Tb";
pub const CALLER_TOKEN: &str = "caller-token-of-the-tests";

pub fn binary() -> Command {
    let path = std::env::current_exe().unwrap().parent().unwrap().with_file_name("codemode");
    assert!(path.exists(), "{} is missing; run the tests with `make test`", path.display());
    let mut command = Command::new(path);
    // With no model to be had, nothing is downloaded and search ranks by keywords.
    command.env("CODEMODE_MODEL_DIR", "/nonexistent").env("CODEMODE_MCP_TOKEN", CALLER_TOKEN);
    command
}

/// Polls until `check` gives a value.
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(40);
    loop {
        if let Some(value) = check() {
            return value;
        }
        assert!(Instant::now() < deadline, "timed out waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in: {}", &text[..text.floor_char_boundary(1500)]);
}

pub fn openapi(paths: Value) -> Value {
    json!({ "openapi": "3.1.0", "info": { "title": "Test", "version": "1" }, "paths": paths })
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

/// A temporary folder.
pub struct Folder(PathBuf);

impl Default for Folder {
    fn default() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let path =
            std::env::temp_dir().join(format!("codemode-test-{}-{}", std::process::id(), COUNT.fetch_add(1, Relaxed)));
        std::fs::create_dir_all(&path).unwrap();
        Self(path)
    }
}

impl Folder {
    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let (path, partial) = (self.0.join(name), self.0.join("partial"));
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&partial, content).unwrap();
        std::fs::rename(partial, &path).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.join(name)).unwrap()
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}
