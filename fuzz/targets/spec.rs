//! Any document is refused, or becomes a catalog whose every chunk is ASCII JSON.
#![no_main]

use codemode_catalog::{Catalog, Router, Strictness, describe, example_response, load, render_image, search::Keywords};
use codemode_protocol::image::Image;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let location = url::Url::parse("https://specs.invalid/a").unwrap();
    let Ok(catalog) = load(bytes, &location, |urls| vec![Ok(None); urls.len()]).and_then(Catalog::openapi) else {
        return;
    };
    let (operations, router): (Vec<_>, _) = (catalog.operations().collect(), Router::new(&catalog, Strictness::Loose));
    for &operation in &operations {
        let _ = (
            describe(operation),
            example_response(operation),
            router.matches(&operation.path.split('/').collect::<Vec<_>>()),
        );
    }
    Keywords::new(&operations);
    let bytes = render_image(&catalog, |_| true);
    let image = Image::new(&bytes);
    for text in (0..image.chunk_count()).map(|chunk| image.text(chunk)) {
        assert!(text.is_ascii() && serde_json::from_slice::<&serde_json::value::RawValue>(text).is_ok());
    }
    assert!(operations.iter().all(|operation| image.path_item(operation.path).is_some()));
});
