//! Fetches the embedding model from Hugging Face, once.

use std::{
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use codemode_catalog::search::{MODEL_FILE, TOKENIZER_FILE};
use indicatif::{ProgressBar, ProgressStyle};

use crate::{sha256_hex, upstream::client};

const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
/// Each file's folder in the repository, name, size and SHA-256.
const FILES: [(&str, &str, u64, &str); 2] = [
    ("", TOKENIZER_FILE, 711_661, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
    ("onnx/", MODEL_FILE, 22_972_370, "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"),
];

/// Makes sure that the model is in `folder`, by default in the user's cache, and returns the folder.
pub async fn fetch_model(folder: Option<PathBuf>) -> Result<PathBuf> {
    let cache =
        || std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let folder = folder
        .or_else(|| Some(cache()?.join("codemode/all-MiniLM-L6-v2")))
        .context("there is no home folder; give --model-dir")?;
    for (remote_folder, name, size, digest) in FILES {
        if !folder.join(name).exists() {
            let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned());
            let url = format!("{}/{REPOSITORY}/resolve/main/{remote_folder}{name}", hub.trim_end_matches('/'));
            let result = download(&url, &folder.join(name), size, digest).await;
            result.with_context(|| format!("cannot download {url}; put it in a folder and give --model-dir"))?;
        }
    }
    Ok(folder)
}

async fn download(url: &str, path: &Path, size: u64, digest: &str) -> Result<()> {
    let client = client::builder().read_timeout(Duration::from_secs(60)).build()?;
    let mut response = client.get(url).send().await?.error_for_status()?;
    let progress =
        ProgressBar::new(size).with_style(ProgressStyle::with_template("search model {bar:30} {bytes}/{total_bytes}")?);
    let mut bytes = Vec::with_capacity(size as usize);
    while let Some(chunk) = response.chunk().await?.filter(|_| bytes.len() as u64 <= size) {
        progress.inc(chunk.len() as u64);
        bytes.extend_from_slice(&chunk);
    }
    progress.finish_and_clear();
    ensure!(sha256_hex(&bytes) == digest, "its digest is not the pinned one");
    // Renamed into place, so that a file which exists is whole.
    let partial = path.with_extension(std::process::id().to_string());
    fs::create_dir_all(path.with_file_name(""))?;
    fs::write(&partial, bytes)?;
    Ok(fs::rename(partial, path)?)
}
