//! The URL of a request, and the operation that it is for.

use codemode_catalog::{Operation, is_multi_segment, placeholders};
use url::Url;

use super::{Asked, BuildError, data::Data, invalid, style};
use crate::{
    policy::{Refusal, spelling},
    spec::Api,
};

const MAX_URL_BYTES: usize = 65_000;
const TOO_LONG: &str = "The URL is longer than 64 KB; send large data as the body";

pub fn resolve<'a>(api: &'a Api, method: &str, asked: &Asked) -> Result<(Url, Option<Operation<'a>>), BuildError> {
    let named = api.operation_named(method, &asked.path);
    let text = match asked.path.split_once('#') {
        Some((before, _)) if named.is_some() || asked.fetch => before,
        Some(_) => return Err(Refusal::Path("a #fragment").into()),
        None => &asked.path,
    };
    let (template, written_query) = text.split_once('?').unwrap_or((text, ""));
    let named = named.or_else(|| api.operation_named(method, template));
    let params = object("params", asked.params.as_ref())?;
    let path = if asked.fetch { template.to_owned() } else { fill(template, params, named)? };
    spelling::check(&path)?;
    if written_query.contains(char::is_control) {
        return Err(Refusal::Path("a control character").into());
    }
    let (mut url, operation) = locate(api, method, &path, written_query, named)?;
    // A path may come with its values filled in already.
    let is_used = |name: &str, value: &Data| {
        let names =
            |template: &str| placeholders(template).any(|(_, used)| used.is_some_and(|used| bare(used) == name));
        let is_filled = || [value.to_text(), style::escape(&value.to_text())].iter().any(|text| path.contains(text));
        names(text)
            || matches!(value, Data::Null)
            || operation.is_some_and(|operation| names(operation.path) && is_filled())
    };
    if let Some((name, _)) = params.iter().find(|(name, value)| !is_used(name, value)) {
        return invalid(format!("params.{name} fills no {{{name}}} in the path; query parameters go in `query`"));
    }
    if asked.query.as_ref().is_some_and(|query| query.spread_size(0) > MAX_URL_BYTES) {
        return invalid(TOO_LONG);
    }
    let query = query(written_query, asked, operation, &constants(operation, &asked.path, "query"))?;
    url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    if url.as_str().len() > MAX_URL_BYTES {
        return invalid(TOO_LONG);
    }
    Ok((url, operation))
}

pub fn object<'d>(option: &str, value: Option<&'d Data>) -> Result<&'d [(String, Data)], BuildError> {
    match value {
        None => Ok(&[]),
        Some(Data::Map(members)) => Ok(members),
        Some(_) => invalid(format!("{option} must be an object")),
    }
}

/// A placeholder's name without the marks of `{+name}`, `{name+}` and `{name*}`.
fn bare(placeholder: &str) -> &str {
    placeholder.trim_matches(['+', '*'])
}

fn fill(template: &str, params: &[(String, Data)], operation: Option<Operation>) -> Result<String, BuildError> {
    let mut path = String::new();
    for (literal, placeholder) in placeholders(template) {
        path += literal;
        let Some(placeholder) = placeholder else { continue };
        let name = bare(placeholder);
        let value = params.iter().find(|(key, _)| key == name).map_or(&Data::Null, |(_, value)| value);
        let declaration = operation.and_then(|operation| operation.parameter("path", name));
        let spans = name != placeholder || operation.is_some_and(|operation| is_multi_segment(operation, placeholder));
        if matches!(value, Data::Map(_))
            && declaration.is_none_or(|declared| !matches!(declared.get("schema").get("type").text(), "" | "object"))
        {
            return invalid(format!("params.{name} is an object, but the path wants one value"));
        }
        if path.len() + value.spread_size(name.len()) > MAX_URL_BYTES {
            return invalid(TOO_LONG);
        }
        let text = style::path_value(name, value, declaration, spans);
        // An empty value would turn `/items/{id}` into the whole collection.
        if matches!(value, Data::Null) || text.is_empty() && !spans {
            return invalid(format!("The path's {{{placeholder}}} has no value; give it as params.{name}"));
        }
        path += if spans && path.ends_with('/') { text.trim_start_matches('/') } else { &text };
    }
    Ok(path)
}

fn locate<'a>(
    api: &'a Api,
    method: &str,
    path: &str,
    query: &str,
    named: Option<Operation<'a>>,
) -> Result<(Url, Option<Operation<'a>>), BuildError> {
    let parse = |text: &str| Url::parse(text).or_else(|error| invalid(format!("{path} is not a valid URL: {error}")));
    let find = |path: &str| api.policy.find(&api.catalog, method, path, query);
    if path.starts_with("//") {
        return Err(Refusal::Path("two slashes at its start").into());
    }
    if path.split_once("://").is_some_and(|(scheme, _)| !scheme.contains('/')) {
        let url = parse(path)?;
        if url.authority().contains('@') {
            return Err(Refusal::Path("a login before its host").into());
        }
        let operation = api.policy.servers.containing(&url).find_map(|(_, rest)| find(rest));
        return Ok((url, operation));
    }
    let operation = named.or_else(|| find(path));
    let base = api.policy.servers.base(operation.map(|operation| operation.index));
    Ok((parse(&format!("{base}{}{path}", if path.starts_with('/') || path.is_empty() { "" } else { "/" }))?, operation))
}

/// The pairs written in `path`, as they are, then those of `query`. A name in both takes its value from `query`.
fn query(
    written: &str,
    asked: &Asked,
    operation: Option<Operation>,
    constants: &[(String, Data)],
) -> Result<String, BuildError> {
    let mut given = Vec::new();
    match &asked.query {
        Some(Data::Text(text)) => given.extend(text.split('&').map(str::to_owned)),
        query => {
            let members = object("query", query.as_ref())?;
            let unset = constants.iter().filter(|(name, _)| {
                !members.iter().any(|(key, _)| key == name)
                    && !super::parameter_names(written.as_bytes()).any(|key| key == *name)
            });
            for (name, value) in unset.chain(members).filter(|(_, value)| !matches!(value, Data::Null)) {
                style::pairs(
                    name,
                    value,
                    operation.and_then(|operation| operation.parameter("query", name)),
                    &mut given,
                );
            }
        }
    }
    let name = |pair: &str| super::parameter_names(pair.as_bytes()).next();
    let overridden: std::collections::HashSet<_> = given.iter().map(|pair| name(pair)).collect();
    let mut kept: Vec<String> = Vec::new();
    let mut length = 0;
    for pair in written.split('&').filter(|pair| !overridden.contains(&name(pair))) {
        let is_placeholder = pair.split_once("={").and_then(|(_, rest)| rest.strip_suffix('}')).is_some_and(|name| {
            !asked.fetch && !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
        });
        kept.push(if is_placeholder {
            fill(pair, object("params", asked.params.as_ref())?, None)?
        } else {
            pair.to_owned()
        });
        length += kept.last().map_or(0, String::len);
        if length > MAX_URL_BYTES {
            return invalid(TOO_LONG);
        }
    }
    Ok(kept.into_iter().chain(given).filter(|pair| !pair.is_empty()).collect::<Vec<_>>().join("&"))
}

/// What tells the operation from others with its template: the query in its key, and, if the script named it by its
/// `#label`, the required parameters that have one possible value.
pub fn constants(operation: Option<Operation>, asked_path: &str, place: &str) -> Vec<(String, Data)> {
    let constant = |name: &str, value: &str| (name.to_owned(), Data::Text(value.to_owned()));
    match operation {
        Some(operation) if operation.path.contains('#') && operation.path == asked_path => {
            let required = operation.parameters(place).filter(|parameter| parameter.get("required").is_true());
            let only_value = |parameter: codemode_catalog::Value| {
                let [only] = parameter.get("schema").get("enum").items().take(2).collect::<Vec<_>>()[..] else {
                    return None;
                };
                Some(constant(parameter.get("name").text(), only.text()))
            };
            required.filter_map(only_value).collect()
        }
        Some(operation) if !operation.path.contains('#') && place == "query" => {
            operation.marks().filter_map(|(name, value)| Some(constant(name, value?))).collect()
        }
        _ => Vec::new(),
    }
}
