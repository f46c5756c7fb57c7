use crate::document::MAX_DEPTH;

/// Why a description cannot be used. Each message completes "The spec …".
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("is empty; check that the location names the OpenAPI document itself")]
    Empty,
    #[error(
        "is an HTML page, such as a login or documentation page; use the address of the raw JSON or YAML, with `specCredential` if it needs a login"
    )]
    Html,
    #[error("is not valid {format}: {detail}")]
    Syntax { format: &'static str, detail: String },
    #[error("is not UTF-8 text; save it as UTF-8")]
    NotText,
    #[error(
        "is not an OpenAPI document: it has no `openapi` or `swagger` field at its top. To serve it as plain data, set `specFormat: Json`"
    )]
    NotOpenApi,
    #[error("has version {0}; Swagger 2.0 and OpenAPI 3.x are supported")]
    Version(String),
    #[error("is larger than the limit of 256 MB; remove what agents do not need")]
    TooLarge,
    #[error("nests deeper than the limit of {MAX_DEPTH} levels; move nested schemas behind `$ref`s")]
    TooDeep,
    #[error("has YAML aliases that expand beyond the limit of 256 MB; use `$ref` in their place")]
    AliasBomb,
    #[error("refers to more than {0} files; bundle it into one")]
    TooManyFiles(usize),
    #[error("refers to {file}, which {reason}")]
    File { file: String, reason: String },
}
