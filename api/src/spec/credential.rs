use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SecretRef;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Credential {
    /// The kind, which decides the Secret's keys. `Bearer`, `Header`, `Query`, `Cookie`: `token`. `Basic`: `username`,
    /// `password`. `OAuth2ClientCredentials`, `TokenExchange`: `clientId`, `clientSecret`. `OAuth2RefreshToken`: those
    /// and `refreshToken`. `AwsSigV4`: `accessKeyId`, `secretAccessKey`, optionally `sessionToken`.
    /// `ClientCertificate`: `tls.crt`, `tls.key`. `ServiceAccountToken`: no Secret.
    #[serde(rename = "type")]
    pub kind: CredentialKind,
    /// The Secret that holds it.
    pub secret_ref: Option<SecretRef>,
    /// The name of the header, query parameter or cookie.
    pub name: Option<String>,
    /// For `Header`: text before the token, such as `"Token "`.
    pub prefix: Option<String>,
    /// The OAuth 2 token endpoint; it is never taken from the description. With `roleArn`: the STS endpoint, if not the
    /// region's.
    pub token_url: Option<String>,
    /// OAuth 2 scopes to ask for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
    /// The OAuth 2 `audience` to ask for.
    pub audience: Option<String>,
    /// For `TokenExchange`: what the caller's token is to the provider. By default
    /// `urn:ietf:params:oauth:token-type:access_token`.
    pub subject_token_type: Option<String>,
    /// How the client's id and secret reach the token endpoint: `Basic` (the default) or in the `Body`.
    pub client_authentication: Option<ClientAuthentication>,
    /// For `AwsSigV4`: the region.
    pub region: Option<String>,
    /// For `AwsSigV4`: the service's signing name, such as `execute-api`.
    pub service: Option<String>,
    /// For `AwsSigV4`, in place of a Secret: a role to assume with the service account's token.
    pub role_arn: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum CredentialKind {
    #[default]
    Bearer,
    Header,
    Query,
    Cookie,
    Basic,
    OAuth2ClientCredentials,
    OAuth2RefreshToken,
    TokenExchange,
    AwsSigV4,
    ClientCertificate,
    ServiceAccountToken,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum ClientAuthentication {
    Basic,
    Body,
}
