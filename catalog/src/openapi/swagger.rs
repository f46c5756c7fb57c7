//! Swagger 2.0 to OpenAPI 3. Schemas are the same in both, so they are shared as they are.

use super::Entry;
use crate::{
    Document, Value,
    document::{Draft, Node, NodeId},
};

const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";
const MOVED: [&str; 12] = [
    "swagger",
    "host",
    "basePath",
    "schemes",
    "consumes",
    "produces",
    "definitions",
    "parameters",
    "responses",
    "securityDefinitions",
    "paths",
    "x-ms-paths",
];

/// Converts the operations in place, and returns the top level without `paths`.
pub(super) fn convert(document: &mut Document, root: NodeId, entries: &mut [Entry]) -> Draft {
    let mut converter = Converter { document, root };
    converter.rename_definitions();
    for entry in entries {
        entry.node = converter.operation(entry.node);
    }
    converter.top_level()
}

struct Converter<'d> {
    document: &'d mut Document,
    root: NodeId,
}

impl Converter<'_> {
    fn get(&self, id: NodeId, key: &str) -> Value<'_> {
        self.document.at(id).get(key)
    }

    fn rename_definitions(&mut self) {
        for id in self.document.node_ids() {
            if let Some(schema) = self.document.at(id).reference().and_then(|name| name.strip_prefix("#/definitions/"))
            {
                let (name, target) = (format!("#/components/schemas/{schema}"), self.document.at(id).target());
                let name = self.document.key(&name);
                self.document.replace(id, Node::Ref { target, name });
            }
        }
    }

    /// An object with the same keys as `source`, and converted values.
    fn map(&mut self, source: NodeId, convert: impl Fn(&mut Self, NodeId) -> NodeId) -> NodeId {
        let members = self.document.at(source).object_members().to_vec();
        let converted: Vec<_> = members.into_iter().map(|(key, value)| (key, convert(self, value))).collect();
        if source == NodeId::ABSENT { source } else { self.document.object(converted) }
    }

    fn top_level(&mut self) -> Draft {
        let root = self.root;
        let mut top = Draft::default();
        top.set_text(self.document, "openapi", "3.0.3");
        top.extend(Draft::without(self.document, root, &MOVED));
        let servers = self.servers();
        top.set(self.document, "servers", servers);
        let produces = self.media_types(root, "produces");
        let parts = [
            ("schemas", self.get(root, "definitions").id),
            ("parameters", self.map(self.get(root, "parameters").id, Self::parameter)),
            ("responses", self.map(self.get(root, "responses").id, |this, id| this.response(id, &produces))),
            ("securitySchemes", self.map(self.get(root, "securityDefinitions").id, Self::security_scheme)),
        ];
        let mut components = Draft::default();
        for (key, part) in parts {
            components.set(self.document, key, part);
        }
        top.set_draft(self.document, "components", components);
        top
    }

    fn servers(&mut self) -> NodeId {
        let base_path = format!("/{}", self.get(self.root, "basePath").text().trim_start_matches('/'));
        let mut schemes: Vec<_> = self.get(self.root, "schemes").items().map(Value::text).collect();
        schemes.sort_by_key(|scheme| *scheme != "https");
        let urls = match self.get(self.root, "host").as_str() {
            None => vec![base_path],
            Some(host) if schemes.is_empty() => vec![format!("//{host}{base_path}")],
            Some(host) => schemes.iter().map(|scheme| format!("{scheme}://{host}{base_path}")).collect(),
        };
        let servers = urls.iter().map(|url| {
            let mut server = Draft::default();
            server.set_text(self.document, "url", url);
            server.finish(self.document)
        });
        let servers: Vec<_> = servers.collect();
        self.document.array(servers)
    }

    fn security_scheme(&mut self, id: NodeId) -> NodeId {
        let flow_keys = ["authorizationUrl", "tokenUrl", "scopes"];
        let mut scheme = Draft::select(self.document, id, |key| key != "flow" && !flow_keys.contains(&key));
        if self.get(id, "type").text() == "basic" {
            scheme.set_text(self.document, "type", "http");
            scheme.set_text(self.document, "scheme", "basic");
        }
        let flow_name = match self.get(id, "flow").text() {
            "application" => "clientCredentials",
            "accessCode" => "authorizationCode",
            "password" => "password",
            _ => "implicit",
        };
        let (mut flows, flow) = (Draft::default(), Draft::select(self.document, id, |key| flow_keys.contains(&key)));
        flows.set_draft(self.document, flow_name, flow);
        scheme.set_draft(self.document, "flows", flows);
        scheme.finish(self.document)
    }

    fn media_types(&self, owner: NodeId, key: &str) -> Vec<String> {
        let declared = self.get(owner, key).or(self.get(self.root, key));
        let types: Vec<_> = declared.items().map(|item| item.text().to_owned()).collect();
        if types.is_empty() { vec!["application/json".into()] } else { types }
    }

    fn operation(&mut self, id: NodeId) -> NodeId {
        let mut operation = Draft::without(self.document, id, &["consumes", "produces", "schemes", "parameters"]);
        let (mut plain, mut fields, mut body) = (Vec::new(), Vec::new(), None);
        for parameter in self.get(id, "parameters").items() {
            match parameter.get("in").text() {
                "body" => body = Some(parameter.id),
                "formData" => fields.push(parameter.id),
                _ => plain.push(parameter.id),
            }
        }
        if !plain.is_empty() {
            let converted: Vec<_> = plain.into_iter().map(|parameter| self.parameter(parameter)).collect();
            let parameters = self.document.array(converted);
            operation.set(self.document, "parameters", parameters);
        }
        let consumes = self.media_types(id, "consumes");
        let request_body = match body {
            Some(body) => self.body(body, &consumes),
            None if fields.is_empty() => Draft::default(),
            None => self.form(&fields, consumes),
        };
        operation.set_draft(self.document, "requestBody", request_body);
        let produces = self.media_types(id, "produces");
        let responses = self.map(self.get(id, "responses").id, |this, response| this.response(response, &produces));
        operation.set(self.document, "responses", responses);
        operation.finish(self.document)
    }

    fn parameter(&mut self, id: NodeId) -> NodeId {
        if !self.get(id, "type").exists() {
            return id;
        }
        let is_own = |key: &str| {
            ["name", "in", "description", "required", "allowEmptyValue"].contains(&key) || key.starts_with("x-")
        };
        let mut parameter = Draft::select(self.document, id, is_own);
        parameter.extend(self.style(id));
        let schema = Draft::select(self.document, id, |key| !is_own(key) && key != "collectionFormat");
        parameter.set_draft(self.document, "schema", schema);
        parameter.finish(self.document)
    }

    /// `style` and `explode` for an array's `collectionFormat`, whose default is `csv`.
    fn style(&mut self, id: NodeId) -> Draft {
        let mut style = Draft::default();
        if self.get(id, "type").text() != "array" {
            return style;
        }
        let format = self.get(id, "collectionFormat").text();
        let explode = format == "multi";
        let name = match format {
            "ssv" => "spaceDelimited",
            "pipes" => "pipeDelimited",
            "tsv" => "tabDelimited",
            _ if matches!(self.get(id, "in").text(), "query" | "formData") => "form",
            _ => "simple",
        };
        style.set_text(self.document, "style", name);
        let explode = self.document.push(Node::Bool(explode));
        style.set(self.document, "explode", explode);
        style
    }

    fn body(&mut self, id: NodeId, consumes: &[String]) -> Draft {
        let mut body = Draft::without(self.document, id, &["name", "in", "schema"]);
        let media = Draft::select(self.document, id, |key| key == "schema").finish(self.document);
        self.set_content(&mut body, consumes, media);
        body
    }

    fn set_content(&mut self, owner: &mut Draft, media_types: &[String], media: NodeId) {
        let mut content = Draft::default();
        for media_type in media_types {
            content.set(self.document, media_type, media);
        }
        owner.set_draft(self.document, "content", content);
    }

    fn form(&mut self, fields: &[NodeId], mut consumes: Vec<String>) -> Draft {
        let (mut properties, mut encoding, mut required, mut has_file) =
            (Draft::default(), Draft::default(), vec![], false);
        for &field in fields {
            let name = self.get(field, "name").text().to_owned();
            let mut property = Draft::without(self.document, field, &["name", "in", "required", "collectionFormat"]);
            if self.get(field, "type").text() == "file" {
                has_file = true;
                property.set_text(self.document, "type", "string");
                property.set_text(self.document, "format", "binary");
            }
            properties.set_draft(self.document, &name, property);
            let style = self.style(field);
            encoding.set_draft(self.document, &name, style);
            if self.get(field, "required").is_true() {
                required.push(self.get(field, "name").id);
            }
        }
        let (mut schema, mut media, mut body) = (Draft::default(), Draft::default(), Draft::default());
        schema.set_text(self.document, "type", "object");
        schema.set_draft(self.document, "properties", properties);
        if !required.is_empty() {
            let (required, yes) = (self.document.array(required), self.document.push(Node::Bool(true)));
            schema.set(self.document, "required", required);
            body.set(self.document, "required", yes);
        }
        media.set_draft(self.document, "schema", schema);
        media.set_draft(self.document, "encoding", encoding);
        consumes.retain(|media_type| media_type.starts_with(MULTIPART) || !has_file && media_type.starts_with(FORM));
        if consumes.is_empty() {
            consumes.push(if has_file { MULTIPART } else { FORM }.into());
        }
        let media = media.finish(self.document);
        self.set_content(&mut body, &consumes, media);
        body
    }

    fn response(&mut self, id: NodeId, produces: &[String]) -> NodeId {
        if !self.document.at(id).is_object() {
            return id;
        }
        let mut response = Draft::without(self.document, id, &["schema", "examples"]);
        let headers = self.map(self.get(id, "headers").id, Self::parameter);
        response.set(self.document, "headers", headers);
        let mut content = Draft::default();
        let exemplified = self.get(id, "examples").entries().map(|(media_type, _)| media_type.to_owned());
        for media_type in produces.iter().cloned().chain(exemplified).collect::<Vec<_>>() {
            let mut media = Draft::select(self.document, id, |key| key == "schema");
            let example = self.get(id, "examples").get(&media_type).id;
            media.set(self.document, "example", example);
            content.set_draft(self.document, &media_type, media);
        }
        response.set_draft(self.document, "content", content);
        response.finish(self.document)
    }
}
