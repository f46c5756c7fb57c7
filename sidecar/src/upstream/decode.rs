//! Content codings.

use std::io::{self, Read};

pub const ACCEPTED: &str = "gzip, deflate, br, zstd";
const MAX_CODINGS: usize = 3;
/// RFC 9659 holds HTTP to windows of 8 MB.
const ZSTD_WINDOW_LOG: u32 = 23;

/// Undoes `codings`, listed as in `Content-Encoding`. `None` means that the result is larger than `limit`.
pub fn decode(body: &[u8], codings: &[String], limit: usize) -> io::Result<Option<Vec<u8>>> {
    if codings.len() > MAX_CODINGS {
        return Err(io::Error::other("it has too many layers of compression"));
    }
    let mut reader: Box<dyn io::BufRead> = Box::new(body);
    for coding in codings.iter().rev() {
        let decoder: Box<dyn Read> = match coding.as_str() {
            "gzip" | "x-gzip" => Box::new(flate2::bufread::MultiGzDecoder::new(reader)),
            "deflate" if has_zlib_header(reader.fill_buf()?) => Box::new(flate2::bufread::ZlibDecoder::new(reader)),
            // RFC 9110 notes that some servers leave the zlib wrapper out.
            "deflate" => Box::new(flate2::bufread::DeflateDecoder::new(reader)),
            "br" => Box::new(brotli_decompressor::Decompressor::new(reader, 8192)),
            "zstd" => {
                let mut decoder = zstd::Decoder::with_buffer(reader)?;
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                Box::new(decoder)
            }
            _ => return Err(io::Error::other(format!("the gate cannot check the content coding {coding}"))),
        };
        // Each layer is bounded, or an inner one could expand without end and yield nothing.
        reader = Box::new(io::BufReader::new(decoder.take(limit as u64 + 1)));
    }
    let mut plain = Vec::new();
    reader.read_to_end(&mut plain)?;
    Ok((plain.len() <= limit).then_some(plain))
}

fn has_zlib_header(bytes: &[u8]) -> bool {
    matches!(bytes, [first, second, ..] if first & 0x0f == 8 && u16::from_be_bytes([*first, *second]).is_multiple_of(31))
}
