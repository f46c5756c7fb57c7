//! The current values of the Secrets and ConfigMaps that the resource names.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    sync::Arc,
};

use codemode_api::{
    ConfigMapRef, Problem, Reason,
    mounts::{Contents, Object},
};
use secrecy::SecretString;

/// One reading of them all. A new one is made whenever a value changes.
#[derive(Clone, Default, PartialEq)]
pub struct Store(Arc<Contents>);

/// Reads what the kubelet has mounted. A missing object is an empty folder.
pub fn read_mounted(objects: &BTreeSet<Object>) -> Contents {
    let read = |object: &Object| {
        // `..data` is swapped in one step, so a pair of keys never comes from two versions.
        let files = fs::read_dir(fs::canonicalize(format!("{}/..data", object.folder())).ok()?).ok()?.flatten();
        let values = files.map(|file| Some((file.file_name().into_string().ok()?, fs::read(file.path()).ok()?)));
        Some((object.clone(), values.collect::<Option<_>>()?))
    };
    // Reading fails if the version is replaced meanwhile; the second try finds the new one.
    Contents(objects.iter().filter_map(|object| read(object).or_else(|| read(object))).collect())
}

fn list(values: &BTreeMap<String, Vec<u8>>) -> String {
    values.keys().map(String::as_str).collect::<Vec<_>>().join(", ")
}

impl Store {
    pub fn new(contents: Contents) -> Self {
        Self(Arc::new(contents))
    }

    fn values(&self, object: Object) -> Option<&BTreeMap<String, Vec<u8>>> {
        self.0.0.get(&object).filter(|values| !values.is_empty())
    }

    pub(crate) fn secret_bytes(&self, name: &str, key: &str) -> Result<&[u8], Problem> {
        let missing = || {
            format!("Secret {name} does not exist or is empty. Create it beside the CodemodeApi, with the key {key}.")
        };
        let values =
            self.values(Object::Secret(name.to_owned())).ok_or_else(|| Reason::SecretMissing.because(missing()))?;
        let no_key = || {
            let other = if key == "token" { ", or name another with `key`" } else { "" };
            format!("Secret {name} has no key {key}; its keys are: {}. Add it{other}.", list(values))
        };
        values.get(key).map(Vec::as_slice).ok_or_else(|| Reason::SecretKeyMissing.because(no_key()))
    }

    pub(crate) fn has(&self, name: &str, key: &str) -> bool {
        self.secret_bytes(name, key).is_ok()
    }

    /// One line of text, without the byte-order mark and the `padding` that editors and shells leave around it.
    fn line(&self, name: &str, key: &str, padding: fn(char) -> bool) -> Result<&str, Problem> {
        let text = str::from_utf8(self.secret_bytes(name, key)?).ok();
        let text = text.map(|text| text.trim_start_matches('\u{feff}').trim_matches(padding));
        let invalid = || format!("Key {key} of Secret {name} must be one line of text. Store only the value itself.");
        text.filter(|text| !text.contains(char::is_control)).ok_or_else(|| Reason::SecretInvalid.because(invalid()))
    }

    pub(crate) fn secret(&self, name: &str, key: &str) -> Result<SecretString, Problem> {
        match self.line(name, key, char::is_whitespace)? {
            "" => Err(Reason::SecretInvalid.because(format!("Key {key} of Secret {name} is empty. Give it a value."))),
            value => Ok(value.into()),
        }
    }

    /// `None` if the key is absent or empty.
    pub(crate) fn optional_secret(&self, name: &str, key: &str) -> Result<Option<SecretString>, Problem> {
        let value = self.has(name, key).then(|| self.line(name, key, char::is_whitespace)).transpose()?;
        Ok(value.filter(|value| !value.is_empty()).map(SecretString::from))
    }

    /// `username:password`. Either may be empty, and a password may begin or end with a space.
    pub(crate) fn login(&self, name: &str) -> Result<SecretString, Problem> {
        let user = self.line(name, "username", char::is_whitespace)?;
        Ok(format!("{user}:{}", self.line(name, "password", |c| c == '\r' || c == '\n')?).into())
    }

    pub(crate) fn config_map(&self, reference: &ConfigMapRef, usual_key: &str) -> Result<&[u8], Problem> {
        let (name, missing) = (&reference.name, Reason::ConfigMapMissing);
        let absent = || {
            missing.because(format!("ConfigMap {name} does not exist or is empty. Create it beside the CodemodeApi."))
        };
        let values = self.values(Object::ConfigMap(name.clone())).ok_or_else(absent)?;
        let value = match &reference.key {
            None if values.len() == 1 => values.values().next(),
            key => values.get(key.as_deref().unwrap_or(usual_key)),
        };
        let no_key = || missing.because(format!("Set `key` to one of the keys of ConfigMap {name}: {}.", list(values)));
        value.map(Vec::as_slice).ok_or_else(no_key)
    }

    /// `token` or `ca.crt`.
    pub(crate) fn service_account(&self, key: &str) -> Result<&str, Problem> {
        let value = self.values(Object::ServiceAccount).and_then(|values| str::from_utf8(values.get(key)?).ok());
        value.ok_or_else(|| {
            Reason::SecretMissing.because("There is no service-account token here. Outside a cluster, use a Secret.")
        })
    }
}
