//! From an API's description to everything that is asked of it. No network and no V8.
//!
//! [`load`] parses files into one [`Document`] and links their references. [`Catalog`] puts that in OpenAPI 3 form and
//! lists its operations. From there: [`Router`] matches paths, [`render_image`] writes what workers map, [`describe`]
//! writes signatures, and [`search`] ranks operations.
#![forbid(unsafe_code)]

mod describe;
mod document;
mod error;
mod example;
mod image;
mod load;
mod openapi;
mod operation;
mod references;
mod router;
pub mod search;
mod suggest;

pub use describe::describe;
pub use document::{Document, Value, parse_manifests};
pub use error::LoadError;
pub use example::example_response;
pub use image::render_image;
pub use load::{Fetched, Loaded, MAX_BYTES, load};
pub use openapi::Catalog;
pub use operation::{Operation, is_json, is_multi_segment};
pub use router::{Router, Segment, Strictness, placeholders, template_segments};
pub use suggest::nearest;
