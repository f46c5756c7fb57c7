//! A file as `kubectl apply` takes it: a CodemodeApi with its Secrets and ConfigMaps.

use base64::{Engine, prelude::BASE64_STANDARD};
use codemode_catalog::{LoadError, parse_manifests};
use serde_json::Value;

use crate::{
    CodemodeApi,
    mounts::{Contents, Object},
    validate::default_and_validate,
};

const API_VERSION: &str = "codemode.dev/v1alpha1";

#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error("it is empty, or not YAML; it should hold a CodemodeApi, which `codemode init SPEC` writes")]
    NotYaml,
    #[error("it {0}")]
    Unreadable(LoadError),
    #[error(
        "no document in it has `kind: CodemodeApi`, spelled just so; `codemode init SPEC` writes one, and `--spec` serves an OpenAPI document directly"
    )]
    NoResource,
    #[error("CodemodeApi {name} is invalid:\n  {}", mistakes.join("\n  "))]
    Invalid { name: String, mistakes: Vec<String> },
    #[error("{field}.{key} of {name} must be {wanted}")]
    BadValue { name: String, field: &'static str, key: String, wanted: &'static str },
}

pub struct Manifest {
    /// At least one.
    pub resources: Vec<CodemodeApi>,
    pub contents: Contents,
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self, ManifestError> {
        Self::from_documents(documents(bytes)?)
    }

    pub fn from_documents(documents: Vec<Value>) -> Result<Self, ManifestError> {
        let contents = contents(&documents)?;
        let resources = documents.into_iter().filter(|document| document["kind"] == "CodemodeApi").map(resource);
        let resources: Vec<_> = resources.collect::<Result<_, _>>()?;
        if resources.is_empty() { Err(ManifestError::NoResource) } else { Ok(Self { resources, contents }) }
    }

    /// The Secrets and ConfigMaps alone.
    pub fn contents(bytes: &[u8]) -> Result<Contents, ManifestError> {
        contents(&documents(bytes)?)
    }
}

fn documents(bytes: &[u8]) -> Result<Vec<Value>, ManifestError> {
    let documents = parse_manifests(bytes).map_err(|error| match error {
        LoadError::Empty | LoadError::Html => ManifestError::NotYaml,
        other => ManifestError::Unreadable(other),
    })?;
    let unlisted = |mut document: Value| match document.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => items,
        _ => vec![document],
    };
    Ok(documents.into_iter().flat_map(unlisted).collect())
}

fn name(document: &Value) -> String {
    document["metadata"]["name"].as_str().unwrap_or_default().to_owned()
}

fn contents(documents: &[Value]) -> Result<Contents, ManifestError> {
    let mut contents = Contents::default();
    for document in documents {
        let (object, [encoded, plain]) = match document["kind"].as_str() {
            Some("Secret") => (Object::Secret(name(document)), ["data", "stringData"]),
            Some("ConfigMap") => (Object::ConfigMap(name(document)), ["binaryData", "data"]),
            _ => continue,
        };
        let values = contents.0.entry(object).or_default();
        for field in [encoded, plain] {
            for (key, value) in document[field].as_object().into_iter().flatten() {
                let bad = |wanted| ManifestError::BadValue { name: name(document), field, key: key.clone(), wanted };
                let text = value.as_str().ok_or_else(|| bad("text; put it in quotes"))?;
                let bytes = if field == plain {
                    Ok(text.into())
                } else {
                    BASE64_STANDARD.decode(text.replace(['\r', '\n'], ""))
                };
                values.insert(key.clone(), bytes.map_err(|_| bad("base64; plain text goes in a Secret's stringData"))?);
            }
        }
    }
    Ok(contents)
}

fn resource(mut document: Value) -> Result<CodemodeApi, ManifestError> {
    document["status"] = Value::Null;
    let (name, mut mistakes) = (name(&document), Vec::new());
    if document["apiVersion"] != API_VERSION {
        mistakes.push(format!("apiVersion: must be {API_VERSION}"));
    }
    match name.is_empty() {
        true => mistakes.push("metadata.name: is required".to_owned()),
        false => mistakes.extend(default_and_validate(&mut document)),
    }
    if mistakes.is_empty() {
        match serde_path_to_error::deserialize(document) {
            Ok(resource) => return Ok(resource),
            Err(error) => mistakes.push(error.to_string()),
        }
    }
    Err(ManifestError::Invalid { name, mistakes })
}
