/// Why the gate will not send a request. The text is for the model.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("{origin} is not an allowed host. Allowed: {allowed}")]
    Host { origin: String, allowed: String },
    #[error("the URL is outside {0}")]
    OutsideBase(String),
    #[error("this host takes only GET and HEAD, with no body")]
    AnonymousWrite,
    #[error("{0} is never allowed")]
    Method(String),
    #[error("this API is read-only here (policy.readOnly), so {0} is not allowed")]
    ReadOnly(String),
    #[error(
        "a `_method` parameter, or a compressed form that could hide one, would get round the policy; use the real method"
    )]
    MethodOverride,
    #[error("the request matches policy.deny[{0}]. Only an administrator can change that")]
    Denied(usize),
    #[error("the request matches no rule of policy.allow. Only an administrator can change that")]
    NotAllowed,
    #[error("{method} {path} matches no operation of the spec (policy.unlistedPaths). Nearest: {nearest}")]
    Unlisted { method: String, path: String, nearest: String },
    #[error("the path has {0}. Put values in `params`, which escapes them")]
    Path(&'static str),
    #[error(
        "the path has a `.` or `..` segment, which a server may resolve even when it is escaped. Give the path that it stands for"
    )]
    DotSegment,
    #[error("a script may not set the header {0}")]
    Header(String),
    #[error("a script may not ask for a range of bytes, since a response is checked as a whole; request all of it")]
    Range,
    #[error("{0}")]
    Address(String),
}

impl Refusal {
    /// For metrics and the audit log.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Host { .. } => "host",
            Self::OutsideBase(_) => "base_url",
            Self::AnonymousWrite => "anonymous_write",
            Self::Method(_) => "method",
            Self::ReadOnly(_) => "read_only",
            Self::MethodOverride => "method_override",
            Self::Denied(_) => "deny_rule",
            Self::NotAllowed => "no_allow_rule",
            Self::Unlisted { .. } => "unlisted_path",
            Self::Path(_) | Self::DotSegment => "path",
            Self::Header(_) | Self::Range => "header",
            Self::Address(_) => "address",
        }
    }
}
