//! AWS Signature Version 4, with keys from a Secret or from a role assumed by web identity.

use std::time::{Duration, Instant, SystemTime};

use aws_credential_types::Credentials as Identity;
use aws_sigv4::{
    http_request::{
        PayloadChecksumKind, PercentEncodingMode, SignableBody, SignableRequest, SigningSettings,
        UriPathNormalizationMode,
    },
    sign::v4::SigningParams,
};
use codemode_api::{Credential, Problem, Reason};
use percent_encoding::{percent_decode_str, percent_encode};
use secrecy::ExposeSecret;

use super::{Context, secret_name, set_header};
use crate::{request::ALL_BUT_UNRESERVED, store::Store};

/// What STS gives by default.
const LIFETIME: Duration = Duration::from_secs(60 * 60);
const RENEW_AFTER: Duration = Duration::from_secs(45 * 60);

fn from_secret(credential: &Credential, store: &Store) -> Result<Identity, Problem> {
    let read = |key| store.secret(secret_name(credential), key).map(|value| value.expose_secret().to_owned());
    let session = store.optional_secret(secret_name(credential), "sessionToken")?;
    let session = session.map(|token| token.expose_secret().to_owned());
    Ok(Identity::new(read("accessKeyId")?, read("secretAccessKey")?, session, None, "secret"))
}

pub fn check(credential: &Credential, store: &Store) -> Result<(), Problem> {
    match credential.role_arn {
        Some(_) => store.service_account("token").map(drop),
        None => from_secret(credential, store).map(drop),
    }
}

#[derive(Default)]
pub struct Roles(tokio::sync::Mutex<Option<(Instant, Identity)>>);

impl Roles {
    pub async fn identity(&self, credential: &Credential, context: Context<'_>) -> Result<Identity, Problem> {
        let Some(role) = &credential.role_arn else { return from_secret(credential, context.store) };
        let mut cached = self.0.lock().await;
        match &*cached {
            Some((since, identity)) if since.elapsed() < RENEW_AFTER => Ok(identity.clone()),
            _ => match assume(role, credential, context).await {
                Ok(identity) => Ok(cached.insert((Instant::now(), identity)).1.clone()),
                Err(problem) => cached
                    .clone()
                    .filter(|(since, _)| since.elapsed() < LIFETIME)
                    .map(|(_, identity)| identity)
                    .ok_or(problem),
            },
        }
    }
}

async fn assume(role: &str, credential: &Credential, context: Context<'_>) -> Result<Identity, Problem> {
    let failed =
        |why: String| Reason::SecretInvalid.because(format!("The gate could not assume the role {role}: {why}"));
    let regional = format!("https://sts.{}.amazonaws.com/", credential.region.as_deref().unwrap_or_default());
    let form = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs([
            ("Action", "AssumeRoleWithWebIdentity"),
            ("Version", "2011-06-15"),
            ("RoleSessionName", "codemode"),
        ])
        .extend_pairs([("RoleArn", role), ("WebIdentityToken", context.store.service_account("token")?.trim())])
        .finish();
    let request = context.clients.named.post(credential.token_url.as_ref().unwrap_or(&regional));
    let (head, body) = context
        .clients
        .fetch(request.header("content-type", "application/x-www-form-urlencoded").body(form))
        .await
        .map_err(failed)?;
    // The values are base64 and identifiers, which XML leaves as they are.
    let xml = String::from_utf8_lossy(&body);
    let element = |name: &str| Some(xml.split_once(&format!("<{name}>"))?.1.split_once('<')?.0.trim().to_owned());
    match (element("AccessKeyId"), element("SecretAccessKey")) {
        (Some(id), Some(key)) => Ok(Identity::new(id, key, element("SessionToken"), None, "web identity")),
        _ => Err(failed(format!("STS answered {} {}", head.status(), element("Code").unwrap_or_default()))),
    }
}

/// Returns the signature, with which the request could be replayed.
pub fn sign(credential: &Credential, identity: Identity, request: &mut reqwest::Request) -> Result<String, Problem> {
    let failed =
        |error: &dyn std::fmt::Display| Reason::SecretInvalid.because(format!("The request cannot be signed: {error}"));
    let [region, service] = [&credential.region, &credential.service].map(|name| name.as_deref().unwrap_or_default());
    let mut settings = SigningSettings::default();
    let is_s3 = service == "s3" || service.starts_with("s3-");
    if is_s3 || service == "aoss" || service == "glacier" {
        settings.payload_checksum_kind = PayloadChecksumKind::XAmzSha256;
    }
    // S3 checks the signature against the key, encoded once in its own way, so the path is sent in that way.
    if is_s3 {
        let encode =
            |segment| percent_encode(&Vec::from_iter(percent_decode_str(segment)), ALL_BUT_UNRESERVED).to_string();
        let path = request.url().path().split('/').map(encode).collect::<Vec<_>>().join("/");
        request.url_mut().set_path(&path);
        settings.percent_encoding_mode = PercentEncodingMode::Single;
        settings.uri_path_normalization_mode = UriPathNormalizationMode::Disabled;
    }
    let identity = identity.into();
    let parameters = SigningParams::builder()
        .identity(&identity)
        .region(region)
        .name(service)
        .time(SystemTime::now())
        .settings(settings);
    let parameters = parameters.build().map_err(|error| failed(&error))?.into();
    let headers = request
        .headers()
        .iter()
        .filter_map(|(name, value)| Some((name.as_str(), str::from_utf8(value.as_bytes()).ok()?)));
    let body = SignableBody::Bytes(request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default());
    let signable = SignableRequest::new(request.method().as_str(), request.url().as_str(), headers, body)
        .map_err(|error| failed(&error))?;
    let (instructions, signature) =
        aws_sigv4::http_request::sign(signable, &parameters).map_err(|error| failed(&error))?.into_parts();
    instructions.headers().try_for_each(|(name, value)| set_header(request, name, value))?;
    Ok(signature)
}
