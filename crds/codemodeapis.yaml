# Generated from api/src by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: codemodeapis.codemode.dev
spec:
  group: codemode.dev
  names:
    kind: CodemodeApi
    plural: codemodeapis
    shortNames:
    - cmapi
    singular: codemodeapi
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.operations
      name: Operations
      type: integer
    - jsonPath: .status.url
      name: URL
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: An API that agents reach through two MCP tools, `search` and `execute`.
        properties:
          spec:
            description: An API that agents reach through two MCP tools, `search` and `execute`.
            properties:
              allowPlaintextCredential:
                default: false
                description: Lets a credential travel over plain HTTP to more than loopback.
                type: boolean
              allowedHosts:
                description: |-
                  The origins that get the credential. `host` is HTTPS on port 443, `host:8443` pins another port, and plain
                  HTTP must be written `http://host:port`. No wildcards.
                items:
                  type: string
                  maxLength: 300
                  x-kubernetes-validations:
                  - rule: self.matches("^(https?://)?([A-Za-z0-9_]([-A-Za-z0-9_.]*[A-Za-z0-9])?|\\[[0-9A-Fa-f:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?/?$")
                    message: must be host, host:port or http://host:port, with no wildcard or path; a path belongs in baseUrl
                type: array
                x-kubernetes-validations:
                - rule: size(self) > 0
                  message: list at least one host, such as api.example.com
                maxItems: 64
              anonymousHosts:
                description: |-
                  Origins for GET and HEAD without the credential, such as a download CDN. `*.domain` matches subdomains that
                  have public addresses.
                items:
                  type: string
                  maxLength: 300
                  x-kubernetes-validations:
                  - rule: self.matches("^(https?://)?(\\*\\.[-A-Za-z0-9]+\\.)?([A-Za-z0-9_]([-A-Za-z0-9_.]*[A-Za-z0-9])?|\\[[0-9A-Fa-f:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?/?$")
                    message: must be host, *.domain.tld, host:port or http://host:port
                type: array
                maxItems: 64
              baseUrl:
                description: |-
                  The prefix of every `path`. By default the description's first allowed server, else the first allowed host. An
                  operation's own server wins if it is allowed.
                nullable: true
                type: string
                maxLength: 2048
                x-kubernetes-validations:
                - rule: self.matches("^https?://([A-Za-z0-9_]([-A-Za-z0-9_.]*[A-Za-z0-9])?|\\[[0-9A-Fa-f:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?(/[^\\s?#]*)?$")
                  message: must be an http:// or https:// URL with no login or query
              caBundleRef:
                description: PEM certificates (key `ca.crt`) to trust on top of the public roots, for every outgoing connection.
                nullable: true
                properties:
                  key:
                    description: The key. It may be left out if the ConfigMap has only one.
                    nullable: true
                    type: string
                  name:
                    description: A ConfigMap in the same namespace.
                    type: string
                    maxLength: 253
                    x-kubernetes-validations:
                    - rule: self.matches("^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")
                      message: must be the name of an object in the same namespace
                required:
                - name
                type: object
              callers:
                default:
                  type: Token
                description: Who may call the tools.
                properties:
                  allowedOrigins:
                    description: Origins of web pages that may call, such as `https://app.example.com`.
                    items:
                      type: string
                      maxLength: 300
                      x-kubernetes-validations:
                      - rule: self.matches("^https?://([A-Za-z0-9_]([-A-Za-z0-9_.]*[A-Za-z0-9])?|\\[[0-9A-Fa-f:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?$")
                        message: must be an origin such as https://app.example.com
                    type: array
                    maxItems: 64
                  jwt:
                    description: Which tokens to accept, for `Jwt`.
                    nullable: true
                    properties:
                      audience:
                        description: What `aud` must be or include.
                        type: string
                      clusterKeys:
                        default: false
                        description: Takes the keys from this cluster's API server, for service-account tokens. Needs `serviceAccount`.
                        type: boolean
                      issuer:
                        description: What `iss` must be.
                        type: string
                        maxLength: 2048
                      jwksUrl:
                        description: Where the signing keys are. By default the issuer's OpenID configuration says.
                        nullable: true
                        type: string
                        maxLength: 2048
                        x-kubernetes-validations:
                        - rule: self.matches("^https?://([A-Za-z0-9_]([-A-Za-z0-9_.]*[A-Za-z0-9])?|\\[[0-9A-Fa-f:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?([/?][^\\s#]*)?$")
                          message: must be an http:// or https:// URL with no login in it
                      requiredClaims:
                        additionalProperties:
                          type: string
                        description: Claims that must have these values. A list, or `scope`, must include the value. Dots reach into objects.
                        type: object
                    required:
                    - audience
                    - issuer
                    type: object
                    x-kubernetes-validations:
                    - rule: size(self.issuer) > 0 && size(self.audience) > 0
                      message: issuer and audience must not be empty
                    - rule: has(self.jwksUrl) || self.clusterKeys || self.issuer.startsWith('http')
                      message: the issuer is not a URL, so set jwksUrl
                  publicUrl:
                    description: |-
                      The MCP endpoint as callers reach it, such as through an Ingress. It is shown in the status and in OAuth
                      metadata, and with `None` its host is accepted.
                    nullable: true
                    type: string
                    maxLength: 2048
                    x-kubernetes-validations:
                    - rule: self.matches("^https?://([A-Za-z0-9_]([-A-Za-z0-9_.]*[A-Za-z0-9])?|\\[[0-9A-Fa-f:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?([/?][^\\s#]*)?$")
                      message: must be an http:// or https:// URL with no login in it
                  tlsSecretRef:
                    description: Serves the MCP port over TLS (keys `tls.crt` and `tls.key`).
                    nullable: true
                    properties:
                      key:
                        description: The key, where one value is needed. By default `token`.
                        nullable: true
                        type: string
                      name:
                        description: A Secret in the same namespace.
                        type: string
                        maxLength: 253
                        x-kubernetes-validations:
                        - rule: self.matches("^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")
                          message: must be the name of an object in the same namespace
                    required:
                    - name
                    type: object
                  type:
                    default: Token
                    description: '`Token`: the bearer token in the Secret `<name>-mcp-token`. `Jwt`: see `jwt`. `None`: anyone who can connect.'
                    enum:
                    - Token
                    - Jwt
                    - None
                    type: string
                type: object
                x-kubernetes-validations:
                - rule: has(self.jwt) == (self.type == 'Jwt')
                  message: 'type: Jwt and jwt go together'
              catalogGlobalName:
                default: spec
                description: The global under which scripts find the description.
                type: string
                maxLength: 64
                x-kubernetes-validations:
                - rule: self.matches("^[A-Za-z_$][A-Za-z0-9_$]*$")
                  message: must be a JavaScript identifier
                - rule: '!(self in [''api'', ''fetch'', ''describe'', ''searchEndpoints'', ''console'', ''globalThis'', ''undefined''])'
                  message: is the name of another global
              credentials:
                description: Credentials of stated kinds, in place of `secretRef`. All are sent together.
                items:
                  properties:
                    audience:
                      description: The OAuth 2 `audience` to ask for.
                      nullable: true
                      type: string
                    clientAuthentication:
                      description: 'How the client''s id and secret reach the token endpoint: `Basic` (the default) or in the `Body`.'
                      enum:
                      - Basic
                      - Body
                      - null
                      nullable: true
                      type: string
                    name:
                      description: The name of the header, query parameter or cookie.
                      nullable: true
                      type: string
                      maxLength: 128
                      x-kubernetes-validations:
                      - rule: self.matches("^[-A-Za-z0-9_.$~]+$")
                        message: must be a name of letters, digits and - _ . $ ~
                    prefix:
                      description: 'For `Header`: text before the token, such as `"Token "`.'
                      nullable: true
                      type: string
                      maxLength: 128
                      x-kubernetes-validations:
                      - rule: self.matches("^[ -~]*$")
                        message: must be printable ASCII
                    region:
                      description: 'For `AwsSigV4`: the region.'
                      nullable: true
                      type: string
                      maxLength: 64
                      x-kubernetes-validations:
                      - rule: self.matches("^[-a-z0-9]+$")
                        message: must be a region such as eu-west-1
                    roleArn:
                      description: 'For `AwsSigV4`, in place of a Secret: a role to assume with the service account''s token.'
                      nullable: true
                      type: string
                    scopes:
                      description: OAuth 2 scopes to ask for.
                      items:
                        type: string
                      type: array
                    secretRef:
                      description: The Secret that holds it.
                      nullable: true
                      properties:
                        key:
                          description: The key, where one value is needed. By default `token`.
                          nullable: true
                          type: string
                        name:
                          description: A Secret in the same namespace.
                          type: string
                          maxLength: 253
                          x-kubernetes-validations:
                          - rule: self.matches("^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")
                            message: must be the name of an object in the same namespace
                      required:
                      - name
                      type: object
                    service:
                      description: 'For `AwsSigV4`: the service''s signing name, such as `execute-api`.'
                      nullable: true
                      type: string
                    subjectTokenType:
                      description: |-
                        For `TokenExchange`: what the caller's token is to the provider. By default
                        `urn:ietf:params:oauth:token-type:access_token`.
                      nullable: true
                      type: string
                    tokenUrl:
                      description: |-
                        The OAuth 2 token endpoint; it is never taken from the description. With `roleArn`: the STS endpoint, if not the
                        region's.
                      nullable: true
                      type: string
                      maxLength: 2048
                      x-kubernetes-validations:
                      - rule: self.matches("^https?://([A-Za-z0-9_]([-A-Za-z0-9_.]*[A-Za-z0-9])?|\\[[0-9A-Fa-f:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?([/?][^\\s#]*)?$")
                        message: must be an http:// or https:// URL with no login in it
                    type:
                      description: |-
                        The kind, which decides the Secret's keys. `Bearer`, `Header`, `Query`, `Cookie`: `token`. `Basic`: `username`,
                        `password`. `OAuth2ClientCredentials`, `TokenExchange`: `clientId`, `clientSecret`. `OAuth2RefreshToken`: those
                        and `refreshToken`. `AwsSigV4`: `accessKeyId`, `secretAccessKey`, optionally `sessionToken`.
                        `ClientCertificate`: `tls.crt`, `tls.key`. `ServiceAccountToken`: no Secret.
                      enum:
                      - Bearer
                      - Header
                      - Query
                      - Cookie
                      - Basic
                      - OAuth2ClientCredentials
                      - OAuth2RefreshToken
                      - TokenExchange
                      - AwsSigV4
                      - ClientCertificate
                      - ServiceAccountToken
                      type: string
                  required:
                  - type
                  type: object
                  x-kubernetes-validations:
                  - rule: has(self.secretRef) != (self.type == 'ServiceAccountToken' || has(self.roleArn))
                    message: needs secretRef, except with ServiceAccountToken or roleArn, which take none
                  - rule: has(self.name) == (self.type in ['Header', 'Query', 'Cookie'])
                    message: Header, Query and Cookie need a name, and other types take none
                  - rule: '!has(self.prefix) || self.type == ''Header'''
                    message: prefix is for type Header
                  - rule: has(self.roleArn) || has(self.tokenUrl) == (self.type in ['OAuth2ClientCredentials', 'OAuth2RefreshToken', 'TokenExchange'])
                    message: OAuth 2 types and TokenExchange need a tokenUrl, and other types take none
                  - rule: 'self.type == ''AwsSigV4'' ? has(self.region) && has(self.service) : !has(self.roleArn)'
                    message: AwsSigV4 needs region and service, and roleArn is for AwsSigV4
                type: array
                maxItems: 8
                x-kubernetes-validations:
                - rule: size(self.filter(c, !(c.type in ['Header', 'Query', 'Cookie', 'ClientCertificate']) || (c.type == 'Header' && has(c.name) && c.name.matches('(?i)^authorization$')))) <= 1
                  message: only one credential can use the Authorization header
                - rule: self.all(a, !has(a.name) || size(self.filter(b, b.type == a.type && has(b.name) && b.name == a.name)) == 1)
                  message: two credentials have the same type and name
              descriptions:
                default: {}
                description: Text added to the tools' descriptions.
                properties:
                  execute:
                    description: Added to the description of `execute`.
                    nullable: true
                    type: string
                  search:
                    description: Added to the description of `search`.
                    nullable: true
                    type: string
                type: object
              globals:
                description: JSON values that scripts see as global variables.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              limits:
                default:
                  timeoutMs: 30000
                  memoryMb: 128
                  maxRequests: 200
                  maxResponseTokens: 6000
                  maxBodyMb: 32
                  maxConcurrentCalls: 64
                  callsPerSecond: 1000
                  callsPerWorker: 1000
                description: What one call, one caller and one pod may use.
                properties:
                  callsPerSecond:
                    default: 1000
                    description: Calls by one caller to one pod. All who share a token are one caller.
                    format: int32
                    minimum: 1
                    type: integer
                    maximum: 1000000000
                  callsPerWorker:
                    default: 1000
                    description: Calls that a worker process serves before it is replaced. 1 gives each call a process of its own.
                    format: int32
                    minimum: 1
                    type: integer
                    maximum: 1000000000
                  maxBodyMb:
                    default: 32
                    description: One request's or response's body, after decompression.
                    format: int32
                    minimum: 1
                    type: integer
                    maximum: 256
                  maxConcurrentCalls:
                    default: 64
                    description: Calls that run at once in one pod. Twice as many may wait; the rest are told that it is busy.
                    format: int32
                    minimum: 1
                    type: integer
                    maximum: 10000
                  maxRequests:
                    default: 200
                    description: Requests in one call.
                    format: int32
                    minimum: 0
                    type: integer
                    maximum: 1000000
                  maxResponseTokens:
                    default: 6000
                    description: What one call returns to the model, logs included.
                    format: int32
                    minimum: 200
                    type: integer
                    maximum: 10000000
                  memoryMb:
                    default: 128
                    description: The heap of one call. Its binary buffers may take as much again.
                    format: int32
                    minimum: 16
                    type: integer
                    maximum: 4096
                  timeoutMs:
                    default: 30000
                    description: How long one call may run.
                    format: int32
                    minimum: 50
                    type: integer
                    maximum: 3600000
                type: object
              networkPolicy:
                description: |-
                  Creates a NetworkPolicy for traffic into the pods. Policies add up, so in a default-deny namespace this opens
                  what it lists.
                nullable: true
                properties:
                  from:
                    description: Who may reach the MCP port. By default the pods of the same namespace.
                    items:
                      description: NetworkPolicyPeer describes a peer to allow traffic to/from. Only certain combinations of fields are allowed
                      properties:
                        ipBlock:
                          description: ipBlock defines policy on a particular IPBlock. If this field is set then neither of the other fields can be.
                          properties:
                            cidr:
                              description: cidr is a string representing the IPBlock Valid examples are "192.168.1.0/24" or "2001:db8::/64"
                              type: string
                            except:
                              description: except is a slice of CIDRs that should not be included within an IPBlock Valid examples are "192.168.1.0/24" or "2001:db8::/64" Except values will be rejected if they are outside the cidr range
                              items:
                                type: string
                              type: array
                          required:
                          - cidr
                          type: object
                        namespaceSelector:
                          description: |-
                            namespaceSelector selects namespaces using cluster-scoped labels. This field follows standard label selector semantics; if present but empty, it selects all namespaces.

                            If podSelector is also set, then the NetworkPolicyPeer as a whole selects the pods matching podSelector in the namespaces selected by namespaceSelector. Otherwise it selects all pods in the namespaces selected by namespaceSelector.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                              items:
                                description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector applies to.
                                    type: string
                                  operator:
                                    description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                        podSelector:
                          description: |-
                            podSelector is a label selector which selects pods. This field follows standard label selector semantics; if present but empty, it selects all pods.

                            If namespaceSelector is also set, then the NetworkPolicyPeer as a whole selects the pods matching podSelector in the Namespaces selected by NamespaceSelector. Otherwise it selects the pods matching podSelector in the policy's own namespace.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                              items:
                                description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector applies to.
                                    type: string
                                  operator:
                                    description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                      type: object
                    nullable: true
                    type: array
                  metricsFrom:
                    description: Who may reach the port of metrics and status, besides the operator.
                    items:
                      description: NetworkPolicyPeer describes a peer to allow traffic to/from. Only certain combinations of fields are allowed
                      properties:
                        ipBlock:
                          description: ipBlock defines policy on a particular IPBlock. If this field is set then neither of the other fields can be.
                          properties:
                            cidr:
                              description: cidr is a string representing the IPBlock Valid examples are "192.168.1.0/24" or "2001:db8::/64"
                              type: string
                            except:
                              description: except is a slice of CIDRs that should not be included within an IPBlock Valid examples are "192.168.1.0/24" or "2001:db8::/64" Except values will be rejected if they are outside the cidr range
                              items:
                                type: string
                              type: array
                          required:
                          - cidr
                          type: object
                        namespaceSelector:
                          description: |-
                            namespaceSelector selects namespaces using cluster-scoped labels. This field follows standard label selector semantics; if present but empty, it selects all namespaces.

                            If podSelector is also set, then the NetworkPolicyPeer as a whole selects the pods matching podSelector in the namespaces selected by namespaceSelector. Otherwise it selects all pods in the namespaces selected by namespaceSelector.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                              items:
                                description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector applies to.
                                    type: string
                                  operator:
                                    description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                        podSelector:
                          description: |-
                            podSelector is a label selector which selects pods. This field follows standard label selector semantics; if present but empty, it selects all pods.

                            If namespaceSelector is also set, then the NetworkPolicyPeer as a whole selects the pods matching podSelector in the Namespaces selected by NamespaceSelector. Otherwise it selects the pods matching podSelector in the policy's own namespace.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                              items:
                                description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector applies to.
                                    type: string
                                  operator:
                                    description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                      type: object
                    nullable: true
                    type: array
                type: object
              otlpEndpoint:
                description: |-
                  The base URL of an OpenTelemetry collector's OTLP/HTTP receiver, such as `http://collector:4318`. Traces are
                  sent only when it is set.
                nullable: true
                type: string
                maxLength: 2048
                x-kubernetes-validations:
                - rule: self.matches("^https?://([A-Za-z0-9_]([-A-Za-z0-9_.]*[A-Za-z0-9])?|\\[[0-9A-Fa-f:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?([/?][^\\s#]*)?$")
                  message: must be an http:// or https:// URL with no login in it
              pod:
                description: Settings of the pods.
                nullable: true
                properties:
                  affinity:
                    description: As in a Pod.
                    nullable: true
                    properties:
                      nodeAffinity:
                        description: Describes node affinity scheduling rules for the pod.
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: The scheduler will prefer to schedule pods to nodes that satisfy the affinity expressions specified by this field, but it may choose a node that violates one or more of the expressions. The node that is most preferred is the one with the greatest sum of weights, i.e. for each node that meets all of the scheduling requirements (resource request, requiredDuringScheduling affinity expressions, etc.), compute a sum by iterating through the elements of this field and adding "weight" to the sum if the node matches the corresponding matchExpressions; the node(s) with the highest sum are the most preferred.
                            items:
                              description: An empty preferred scheduling term matches all objects with implicit weight 0 (i.e. it's a no-op). A null preferred scheduling term matches no objects (i.e. is also a no-op).
                              properties:
                                preference:
                                  description: A node selector term, associated with the corresponding weight.
                                  properties:
                                    matchExpressions:
                                      description: A list of node selector requirements by node's labels.
                                      items:
                                        description: A node selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector applies to.
                                            type: string
                                          operator:
                                            description: Represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: An array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. If the operator is Gt or Lt, the values array must have a single element, which will be interpreted as an integer. This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      description: A list of node selector requirements by node's fields.
                                      items:
                                        description: A node selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector applies to.
                                            type: string
                                          operator:
                                            description: Represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: An array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. If the operator is Gt or Lt, the values array must have a single element, which will be interpreted as an integer. This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                weight:
                                  description: Weight associated with matching the corresponding nodeSelectorTerm, in the range 1-100.
                                  format: int32
                                  type: integer
                              required:
                              - preference
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: If the affinity requirements specified by this field are not met at scheduling time, the pod will not be scheduled onto the node. If the affinity requirements specified by this field cease to be met at some point during pod execution (e.g. due to an update), the system may or may not try to eventually evict the pod from its node.
                            properties:
                              nodeSelectorTerms:
                                description: Required. A list of node selector terms. The terms are ORed.
                                items:
                                  description: A null or empty node selector term matches no objects. The requirements of them are ANDed. The TopologySelectorTerm type implements a subset of the NodeSelectorTerm.
                                  properties:
                                    matchExpressions:
                                      description: A list of node selector requirements by node's labels.
                                      items:
                                        description: A node selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector applies to.
                                            type: string
                                          operator:
                                            description: Represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: An array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. If the operator is Gt or Lt, the values array must have a single element, which will be interpreted as an integer. This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchFields:
                                      description: A list of node selector requirements by node's fields.
                                      items:
                                        description: A node selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                        properties:
                                          key:
                                            description: The label key that the selector applies to.
                                            type: string
                                          operator:
                                            description: Represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                                            type: string
                                          values:
                                            description: An array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. If the operator is Gt or Lt, the values array must have a single element, which will be interpreted as an integer. This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                  type: object
                                type: array
                            required:
                            - nodeSelectorTerms
                            type: object
                        type: object
                      podAffinity:
                        description: Describes pod affinity scheduling rules (e.g. co-locate this pod in the same node, zone, etc. as some other pod(s)).
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: The scheduler will prefer to schedule pods to nodes that satisfy the affinity expressions specified by this field, but it may choose a node that violates one or more of the expressions. The node that is most preferred is the one with the greatest sum of weights, i.e. for each node that meets all of the scheduling requirements (resource request, requiredDuringScheduling affinity expressions, etc.), compute a sum by iterating through the elements of this field and adding "weight" to the sum if the node has pods which matches the corresponding podAffinityTerm; the node(s) with the highest sum are the most preferred.
                            items:
                              description: The weights of all of the matched WeightedPodAffinityTerm fields are added per-node to find the most preferred node(s)
                              properties:
                                podAffinityTerm:
                                  description: Required. A pod affinity term, associated with the corresponding weight.
                                  properties:
                                    labelSelector:
                                      description: A label query over a set of resources, in this case pods. If it's null, this PodAffinityTerm matches with no Pods.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                                          items:
                                            description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key that the selector applies to.
                                                type: string
                                              operator:
                                                description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      description: MatchLabelKeys is a set of pod label keys to select which pods will be taken into consideration. The keys are used to lookup values from the incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)` to select the group of existing pods which pods will be taken into consideration for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming pod labels will be ignored. The default value is empty. The same key is forbidden to exist in both matchLabelKeys and labelSelector. Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      description: MismatchLabelKeys is a set of pod label keys to select which pods will be taken into consideration. The keys are used to lookup values from the incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)` to select the group of existing pods which pods will be taken into consideration for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming pod labels will be ignored. The default value is empty. The same key is forbidden to exist in both mismatchLabelKeys and labelSelector. Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      description: A label query over the set of namespaces that the term applies to. The term is applied to the union of the namespaces selected by this field and the ones listed in the namespaces field. null selector and null or empty namespaces list means "this pod's namespace". An empty selector ({}) matches all namespaces.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                                          items:
                                            description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key that the selector applies to.
                                                type: string
                                              operator:
                                                description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                    namespaces:
                                      description: namespaces specifies a static list of namespace names that the term applies to. The term is applied to the union of the namespaces listed in this field and the ones selected by namespaceSelector. null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      description: This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching the labelSelector in the specified namespaces, where co-located is defined as running on a node whose value of the label with key topologyKey matches that of any node on which any of the selected pods is running. Empty topologyKey is not allowed.
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  description: weight associated with matching the corresponding podAffinityTerm, in the range 1-100.
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: If the affinity requirements specified by this field are not met at scheduling time, the pod will not be scheduled onto the node. If the affinity requirements specified by this field cease to be met at some point during pod execution (e.g. due to a pod label update), the system may or may not try to eventually evict the pod from its node. When there are multiple elements, the lists of nodes corresponding to each podAffinityTerm are intersected, i.e. all terms must be satisfied.
                            items:
                              description: Defines a set of pods (namely those matching the labelSelector relative to the given namespace(s)) that this pod should be co-located (affinity) or not co-located (anti-affinity) with, where co-located is defined as running on a node whose value of the label with key <topologyKey> matches that of any node on which a pod of the set of pods is running
                              properties:
                                labelSelector:
                                  description: A label query over a set of resources, in this case pods. If it's null, this PodAffinityTerm matches with no Pods.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                                      items:
                                        description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that the selector applies to.
                                            type: string
                                          operator:
                                            description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  description: MatchLabelKeys is a set of pod label keys to select which pods will be taken into consideration. The keys are used to lookup values from the incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)` to select the group of existing pods which pods will be taken into consideration for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming pod labels will be ignored. The default value is empty. The same key is forbidden to exist in both matchLabelKeys and labelSelector. Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  description: MismatchLabelKeys is a set of pod label keys to select which pods will be taken into consideration. The keys are used to lookup values from the incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)` to select the group of existing pods which pods will be taken into consideration for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming pod labels will be ignored. The default value is empty. The same key is forbidden to exist in both mismatchLabelKeys and labelSelector. Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  description: A label query over the set of namespaces that the term applies to. The term is applied to the union of the namespaces selected by this field and the ones listed in the namespaces field. null selector and null or empty namespaces list means "this pod's namespace". An empty selector ({}) matches all namespaces.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                                      items:
                                        description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that the selector applies to.
                                            type: string
                                          operator:
                                            description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      type: object
                                  type: object
                                namespaces:
                                  description: namespaces specifies a static list of namespace names that the term applies to. The term is applied to the union of the namespaces listed in this field and the ones selected by namespaceSelector. null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  description: This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching the labelSelector in the specified namespaces, where co-located is defined as running on a node whose value of the label with key topologyKey matches that of any node on which any of the selected pods is running. Empty topologyKey is not allowed.
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                      podAntiAffinity:
                        description: Describes pod anti-affinity scheduling rules (e.g. avoid putting this pod in the same node, zone, etc. as some other pod(s)).
                        properties:
                          preferredDuringSchedulingIgnoredDuringExecution:
                            description: The scheduler will prefer to schedule pods to nodes that satisfy the anti-affinity expressions specified by this field, but it may choose a node that violates one or more of the expressions. The node that is most preferred is the one with the greatest sum of weights, i.e. for each node that meets all of the scheduling requirements (resource request, requiredDuringScheduling anti-affinity expressions, etc.), compute a sum by iterating through the elements of this field and adding "weight" to the sum if the node has pods which matches the corresponding podAffinityTerm; the node(s) with the highest sum are the most preferred.
                            items:
                              description: The weights of all of the matched WeightedPodAffinityTerm fields are added per-node to find the most preferred node(s)
                              properties:
                                podAffinityTerm:
                                  description: Required. A pod affinity term, associated with the corresponding weight.
                                  properties:
                                    labelSelector:
                                      description: A label query over a set of resources, in this case pods. If it's null, this PodAffinityTerm matches with no Pods.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                                          items:
                                            description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key that the selector applies to.
                                                type: string
                                              operator:
                                                description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                    matchLabelKeys:
                                      description: MatchLabelKeys is a set of pod label keys to select which pods will be taken into consideration. The keys are used to lookup values from the incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)` to select the group of existing pods which pods will be taken into consideration for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming pod labels will be ignored. The default value is empty. The same key is forbidden to exist in both matchLabelKeys and labelSelector. Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                    mismatchLabelKeys:
                                      description: MismatchLabelKeys is a set of pod label keys to select which pods will be taken into consideration. The keys are used to lookup values from the incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)` to select the group of existing pods which pods will be taken into consideration for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming pod labels will be ignored. The default value is empty. The same key is forbidden to exist in both mismatchLabelKeys and labelSelector. Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                      items:
                                        type: string
                                      type: array
                                    namespaceSelector:
                                      description: A label query over the set of namespaces that the term applies to. The term is applied to the union of the namespaces selected by this field and the ones listed in the namespaces field. null selector and null or empty namespaces list means "this pod's namespace". An empty selector ({}) matches all namespaces.
                                      properties:
                                        matchExpressions:
                                          description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                                          items:
                                            description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                            properties:
                                              key:
                                                description: key is the label key that the selector applies to.
                                                type: string
                                              operator:
                                                description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                                                type: string
                                              values:
                                                description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                                                items:
                                                  type: string
                                                type: array
                                            required:
                                            - key
                                            - operator
                                            type: object
                                          type: array
                                        matchLabels:
                                          additionalProperties:
                                            type: string
                                          description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                                          type: object
                                      type: object
                                    namespaces:
                                      description: namespaces specifies a static list of namespace names that the term applies to. The term is applied to the union of the namespaces listed in this field and the ones selected by namespaceSelector. null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                      items:
                                        type: string
                                      type: array
                                    topologyKey:
                                      description: This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching the labelSelector in the specified namespaces, where co-located is defined as running on a node whose value of the label with key topologyKey matches that of any node on which any of the selected pods is running. Empty topologyKey is not allowed.
                                      type: string
                                  required:
                                  - topologyKey
                                  type: object
                                weight:
                                  description: weight associated with matching the corresponding podAffinityTerm, in the range 1-100.
                                  format: int32
                                  type: integer
                              required:
                              - podAffinityTerm
                              - weight
                              type: object
                            type: array
                          requiredDuringSchedulingIgnoredDuringExecution:
                            description: If the anti-affinity requirements specified by this field are not met at scheduling time, the pod will not be scheduled onto the node. If the anti-affinity requirements specified by this field cease to be met at some point during pod execution (e.g. due to a pod label update), the system may or may not try to eventually evict the pod from its node. When there are multiple elements, the lists of nodes corresponding to each podAffinityTerm are intersected, i.e. all terms must be satisfied.
                            items:
                              description: Defines a set of pods (namely those matching the labelSelector relative to the given namespace(s)) that this pod should be co-located (affinity) or not co-located (anti-affinity) with, where co-located is defined as running on a node whose value of the label with key <topologyKey> matches that of any node on which a pod of the set of pods is running
                              properties:
                                labelSelector:
                                  description: A label query over a set of resources, in this case pods. If it's null, this PodAffinityTerm matches with no Pods.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                                      items:
                                        description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that the selector applies to.
                                            type: string
                                          operator:
                                            description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      type: object
                                  type: object
                                matchLabelKeys:
                                  description: MatchLabelKeys is a set of pod label keys to select which pods will be taken into consideration. The keys are used to lookup values from the incoming pod labels, those key-value labels are merged with `labelSelector` as `key in (value)` to select the group of existing pods which pods will be taken into consideration for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming pod labels will be ignored. The default value is empty. The same key is forbidden to exist in both matchLabelKeys and labelSelector. Also, matchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                mismatchLabelKeys:
                                  description: MismatchLabelKeys is a set of pod label keys to select which pods will be taken into consideration. The keys are used to lookup values from the incoming pod labels, those key-value labels are merged with `labelSelector` as `key notin (value)` to select the group of existing pods which pods will be taken into consideration for the incoming pod's pod (anti) affinity. Keys that don't exist in the incoming pod labels will be ignored. The default value is empty. The same key is forbidden to exist in both mismatchLabelKeys and labelSelector. Also, mismatchLabelKeys cannot be set when labelSelector isn't set.
                                  items:
                                    type: string
                                  type: array
                                namespaceSelector:
                                  description: A label query over the set of namespaces that the term applies to. The term is applied to the union of the namespaces selected by this field and the ones listed in the namespaces field. null selector and null or empty namespaces list means "this pod's namespace". An empty selector ({}) matches all namespaces.
                                  properties:
                                    matchExpressions:
                                      description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                                      items:
                                        description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                        properties:
                                          key:
                                            description: key is the label key that the selector applies to.
                                            type: string
                                          operator:
                                            description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                                            type: string
                                          values:
                                            description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                                            items:
                                              type: string
                                            type: array
                                        required:
                                        - key
                                        - operator
                                        type: object
                                      type: array
                                    matchLabels:
                                      additionalProperties:
                                        type: string
                                      description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                                      type: object
                                  type: object
                                namespaces:
                                  description: namespaces specifies a static list of namespace names that the term applies to. The term is applied to the union of the namespaces listed in this field and the ones selected by namespaceSelector. null or empty namespaces list and null namespaceSelector means "this pod's namespace".
                                  items:
                                    type: string
                                  type: array
                                topologyKey:
                                  description: This pod should be co-located (affinity) or not co-located (anti-affinity) with the pods matching the labelSelector in the specified namespaces, where co-located is defined as running on a node whose value of the label with key topologyKey matches that of any node on which any of the selected pods is running. Empty topologyKey is not allowed.
                                  type: string
                              required:
                              - topologyKey
                              type: object
                            type: array
                        type: object
                    type: object
                  annotations:
                    additionalProperties:
                      type: string
                    description: Added to the pods.
                    nullable: true
                    type: object
                    maxProperties: 64
                    x-kubernetes-validations:
                    - rule: self.all(key, !key.contains('security.alpha.kubernetes.io') && !key.contains('security.beta.kubernetes.io'))
                      message: annotations may not change seccomp or AppArmor
                  gateResources:
                    description: For the gate container. By default it requests 50m and 192Mi, with a limit of 768Mi.
                    nullable: true
                    properties:
                      limits:
                        additionalProperties:
                          description: "Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.\n\nThe serialization format is:\n\n``` <quantity>        ::= <signedNumber><suffix>\n\n\t(Note that <suffix> may be empty, from the \"\" case in <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= \"+\" | \"-\" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei\n\n\t(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>       ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)\n\n<decimalExponent> ::= \"e\" <signedNumber> | \"E\" <signedNumber> ```\n\nNo matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.\n\nWhen a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.\n\nBefore serializing, Quantity will be put in \"canonical form\". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:\n\n- No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.\n\nThe sign will be omitted unless the number is negative.\n\nExamples:\n\n- 1.5 will be serialized as \"1500m\" - 1.5Gi will be serialized as \"1536Mi\"\n\nNote that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.\n\nNon-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)\n\nThis format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation."
                          x-kubernetes-int-or-string: true
                        description: Laid over the default limits. The container keeps its own use within the memory limit.
                        nullable: true
                        type: object
                      requests:
                        additionalProperties:
                          description: "Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.\n\nThe serialization format is:\n\n``` <quantity>        ::= <signedNumber><suffix>\n\n\t(Note that <suffix> may be empty, from the \"\" case in <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= \"+\" | \"-\" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei\n\n\t(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>       ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)\n\n<decimalExponent> ::= \"e\" <signedNumber> | \"E\" <signedNumber> ```\n\nNo matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.\n\nWhen a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.\n\nBefore serializing, Quantity will be put in \"canonical form\". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:\n\n- No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.\n\nThe sign will be omitted unless the number is negative.\n\nExamples:\n\n- 1.5 will be serialized as \"1500m\" - 1.5Gi will be serialized as \"1536Mi\"\n\nNote that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.\n\nNon-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)\n\nThis format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation."
                          x-kubernetes-int-or-string: true
                        description: Laid over the default requests.
                        nullable: true
                        type: object
                    type: object
                  imagePullSecrets:
                    description: As in a Pod.
                    items:
                      description: LocalObjectReference contains enough information to let you locate the referenced object inside the same namespace.
                      properties:
                        name:
                          description: 'Name of the referent. This field is effectively required, but due to backwards compatibility is allowed to be empty. Instances of this type with an empty value here are almost certainly wrong. More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names'
                          type: string
                      required:
                      - name
                      type: object
                    nullable: true
                    type: array
                    maxItems: 8
                  labels:
                    additionalProperties:
                      type: string
                    description: Added to the pods.
                    nullable: true
                    type: object
                    maxProperties: 64
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: As in a Pod.
                    nullable: true
                    type: object
                  priorityClassName:
                    description: As in a Pod.
                    nullable: true
                    type: string
                  sandboxResources:
                    description: For the sandbox container. By default it requests 100m and 128Mi, with a limit of 1Gi.
                    nullable: true
                    properties:
                      limits:
                        additionalProperties:
                          description: "Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.\n\nThe serialization format is:\n\n``` <quantity>        ::= <signedNumber><suffix>\n\n\t(Note that <suffix> may be empty, from the \"\" case in <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= \"+\" | \"-\" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei\n\n\t(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>       ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)\n\n<decimalExponent> ::= \"e\" <signedNumber> | \"E\" <signedNumber> ```\n\nNo matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.\n\nWhen a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.\n\nBefore serializing, Quantity will be put in \"canonical form\". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:\n\n- No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.\n\nThe sign will be omitted unless the number is negative.\n\nExamples:\n\n- 1.5 will be serialized as \"1500m\" - 1.5Gi will be serialized as \"1536Mi\"\n\nNote that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.\n\nNon-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)\n\nThis format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation."
                          x-kubernetes-int-or-string: true
                        description: Laid over the default limits. The container keeps its own use within the memory limit.
                        nullable: true
                        type: object
                      requests:
                        additionalProperties:
                          description: "Quantity is a fixed-point representation of a number. It provides convenient marshaling/unmarshaling in JSON and YAML, in addition to String() and AsInt64() accessors.\n\nThe serialization format is:\n\n``` <quantity>        ::= <signedNumber><suffix>\n\n\t(Note that <suffix> may be empty, from the \"\" case in <decimalSI>.)\n\n<digit>           ::= 0 | 1 | ... | 9 <digits>          ::= <digit> | <digit><digits> <number>          ::= <digits> | <digits>.<digits> | <digits>. | .<digits> <sign>            ::= \"+\" | \"-\" <signedNumber>    ::= <number> | <sign><number> <suffix>          ::= <binarySI> | <decimalExponent> | <decimalSI> <binarySI>        ::= Ki | Mi | Gi | Ti | Pi | Ei\n\n\t(International System of units; See: http://physics.nist.gov/cuu/Units/binary.html)\n\n<decimalSI>       ::= m | \"\" | k | M | G | T | P | E\n\n\t(Note that 1024 = 1Ki but 1000 = 1k; I didn't choose the capitalization.)\n\n<decimalExponent> ::= \"e\" <signedNumber> | \"E\" <signedNumber> ```\n\nNo matter which of the three exponent forms is used, no quantity may represent a number greater than 2^63-1 in magnitude, nor may it have more than 3 decimal places. Numbers larger or more precise will be capped or rounded up. (E.g.: 0.1m will rounded up to 1m.) This may be extended in the future if we require larger or smaller quantities.\n\nWhen a Quantity is parsed from a string, it will remember the type of suffix it had, and will use the same type again when it is serialized.\n\nBefore serializing, Quantity will be put in \"canonical form\". This means that Exponent/suffix will be adjusted up or down (with a corresponding increase or decrease in Mantissa) such that:\n\n- No precision is lost - No fractional digits will be emitted - The exponent (or suffix) is as large as possible.\n\nThe sign will be omitted unless the number is negative.\n\nExamples:\n\n- 1.5 will be serialized as \"1500m\" - 1.5Gi will be serialized as \"1536Mi\"\n\nNote that the quantity will NEVER be internally represented by a floating point number. That is the whole point of this exercise.\n\nNon-canonical values will still parse as long as they are well formed, but will be re-emitted in their canonical form. (So always use canonical form, or don't diff.)\n\nThis format is intended to make it difficult to use these numbers without writing some sort of special handling code in the hopes that that will cause implementors to also use a fixed point implementation."
                          x-kubernetes-int-or-string: true
                        description: Laid over the default requests.
                        nullable: true
                        type: object
                    type: object
                  tolerations:
                    description: As in a Pod.
                    items:
                      description: The pod this Toleration is attached to tolerates any taint that matches the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: Effect indicates the taint effect to match. Empty means match all taint effects. When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: Key is the taint key that the toleration applies to. Empty means match all taint keys. If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: Operator represents a key's relationship to the value. Valid operators are Exists and Equal. Defaults to Equal. Exists is equivalent to wildcard for value, so that a pod can tolerate all taints of a particular category.
                          type: string
                        tolerationSeconds:
                          description: TolerationSeconds represents the period of time the toleration (which must be of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default, it is not set, which means tolerate the taint forever (do not evict). Zero and negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: Value is the taint value the toleration matches to. If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    nullable: true
                    type: array
                  topologySpreadConstraints:
                    description: As in a Pod. One without a `labelSelector` selects this resource's pods.
                    items:
                      description: TopologySpreadConstraint specifies how to spread matching pods among the given topology.
                      properties:
                        labelSelector:
                          description: LabelSelector is used to find matching pods. Pods that match this label selector are counted to determine the number of pods in their corresponding topology domain.
                          properties:
                            matchExpressions:
                              description: matchExpressions is a list of label selector requirements. The requirements are ANDed.
                              items:
                                description: A label selector requirement is a selector that contains values, a key, and an operator that relates the key and values.
                                properties:
                                  key:
                                    description: key is the label key that the selector applies to.
                                    type: string
                                  operator:
                                    description: operator represents a key's relationship to a set of values. Valid operators are In, NotIn, Exists and DoesNotExist.
                                    type: string
                                  values:
                                    description: values is an array of string values. If the operator is In or NotIn, the values array must be non-empty. If the operator is Exists or DoesNotExist, the values array must be empty. This array is replaced during a strategic merge patch.
                                    items:
                                      type: string
                                    type: array
                                required:
                                - key
                                - operator
                                type: object
                              type: array
                            matchLabels:
                              additionalProperties:
                                type: string
                              description: matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels map is equivalent to an element of matchExpressions, whose key field is "key", the operator is "In", and the values array contains only "value". The requirements are ANDed.
                              type: object
                          type: object
                        matchLabelKeys:
                          description: |-
                            MatchLabelKeys is a set of pod label keys to select the pods over which spreading will be calculated. The keys are used to lookup values from the incoming pod labels, those key-value labels are ANDed with labelSelector to select the group of existing pods over which spreading will be calculated for the incoming pod. The same key is forbidden to exist in both MatchLabelKeys and LabelSelector. MatchLabelKeys cannot be set when LabelSelector isn't set. Keys that don't exist in the incoming pod labels will be ignored. A null or empty list means only match against labelSelector.

                            This is a beta field and requires the MatchLabelKeysInPodTopologySpread feature gate to be enabled (enabled by default).
                          items:
                            type: string
                          type: array
                        maxSkew:
                          description: 'MaxSkew describes the degree to which pods may be unevenly distributed. When `whenUnsatisfiable=DoNotSchedule`, it is the maximum permitted difference between the number of matching pods in the target topology and the global minimum. The global minimum is the minimum number of matching pods in an eligible domain or zero if the number of eligible domains is less than MinDomains. For example, in a 3-zone cluster, MaxSkew is set to 1, and pods with the same labelSelector spread as 2/2/1: In this case, the global minimum is 1. | zone1 | zone2 | zone3 | |  P P  |  P P  |   P   | - if MaxSkew is 1, incoming pod can only be scheduled to zone3 to become 2/2/2; scheduling it onto zone1(zone2) would make the ActualSkew(3-1) on zone1(zone2) violate MaxSkew(1). - if MaxSkew is 2, incoming pod can be scheduled onto any zone. When `whenUnsatisfiable=ScheduleAnyway`, it is used to give higher precedence to topologies that satisfy it. It''s a required field. Default value is 1 and 0 is not allowed.'
                          format: int32
                          type: integer
                        minDomains:
                          description: |-
                            MinDomains indicates a minimum number of eligible domains. When the number of eligible domains with matching topology keys is less than minDomains, Pod Topology Spread treats "global minimum" as 0, and then the calculation of Skew is performed. And when the number of eligible domains with matching topology keys equals or greater than minDomains, this value has no effect on scheduling. As a result, when the number of eligible domains is less than minDomains, scheduler won't schedule more than maxSkew Pods to those domains. If value is nil, the constraint behaves as if MinDomains is equal to 1. Valid values are integers greater than 0. When value is not nil, WhenUnsatisfiable must be DoNotSchedule.

                            For example, in a 3-zone cluster, MaxSkew is set to 2, MinDomains is set to 5 and pods with the same labelSelector spread as 2/2/2: | zone1 | zone2 | zone3 | |  P P  |  P P  |  P P  | The number of domains is less than 5(MinDomains), so "global minimum" is treated as 0. In this situation, new pod with the same labelSelector cannot be scheduled, because computed skew will be 3(3 - 0) if new Pod is scheduled to any of the three zones, it will violate MaxSkew.
                          format: int32
                          type: integer
                        nodeAffinityPolicy:
                          description: |-
                            NodeAffinityPolicy indicates how we will treat Pod's nodeAffinity/nodeSelector when calculating pod topology spread skew. Options are: - Honor: only nodes matching nodeAffinity/nodeSelector are included in the calculations. - Ignore: nodeAffinity/nodeSelector are ignored. All nodes are included in the calculations.

                            If this value is nil, the behavior is equivalent to the Honor policy.
                          type: string
                        nodeTaintsPolicy:
                          description: |-
                            NodeTaintsPolicy indicates how we will treat node taints when calculating pod topology spread skew. Options are: - Honor: nodes without taints, along with tainted nodes for which the incoming pod has a toleration, are included. - Ignore: node taints are ignored. All nodes are included.

                            If this value is nil, the behavior is equivalent to the Ignore policy.
                          type: string
                        topologyKey:
                          description: TopologyKey is the key of node labels. Nodes that have a label with this key and identical values are considered to be in the same topology. We consider each <key, value> as a "bucket", and try to put balanced number of pods into each bucket. We define a domain as a particular instance of a topology. Also, we define an eligible domain as a domain whose nodes meet the requirements of nodeAffinityPolicy and nodeTaintsPolicy. e.g. If TopologyKey is "kubernetes.io/hostname", each Node is a domain of that topology. And, if TopologyKey is "topology.kubernetes.io/zone", each zone is a domain of that topology. It's a required field.
                          type: string
                        whenUnsatisfiable:
                          description: |-
                            WhenUnsatisfiable indicates how to deal with a pod if it doesn't satisfy the spread constraint. - DoNotSchedule (default) tells the scheduler not to schedule it. - ScheduleAnyway tells the scheduler to schedule the pod in any location,
                              but giving higher precedence to topologies that would help reduce the
                              skew.
                            A constraint is considered "Unsatisfiable" for an incoming pod if and only if every possible node assignment for that pod would violate "MaxSkew" on some topology. For example, in a 3-zone cluster, MaxSkew is set to 1, and pods with the same labelSelector spread as 3/1/1: | zone1 | zone2 | zone3 | | P P P |   P   |   P   | If WhenUnsatisfiable is set to DoNotSchedule, incoming pod can only be scheduled to zone2(zone3) to become 3/2/1(3/1/2) as ActualSkew(2-1) on zone2(zone3) satisfies MaxSkew(1). In other words, the cluster can still be imbalanced, but scheduler won't make it *more* imbalanced. It's a required field.
                          type: string
                      required:
                      - maxSkew
                      - topologyKey
                      - whenUnsatisfiable
                      type: object
                    nullable: true
                    type: array
                type: object
              policy:
                default:
                  readOnly: false
                  unlistedPaths: Deny
                description: What scripts may ask of the API.
                properties:
                  allow:
                    description: If there are any, a request must match one.
                    items:
                      description: Matches when each of its lists has a match.
                      properties:
                        methods:
                          description: HTTP methods. `GET` includes `HEAD`.
                          items:
                            type: string
                            pattern: (?i)^(GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE|QUERY|TRACE|COPY|MOVE|LINK|UNLINK|PURGE|LOCK|UNLOCK|MKCOL|PROPFIND|PROPPATCH|REPORT|SEARCH|MERGE)$
                          type: array
                        operationIds:
                          description: Ids of operations.
                          items:
                            type: string
                          type: array
                        paths:
                          description: |-
                            Globs over the path below `baseUrl`, or below the operation's own server. `*` and `{name}` match within a
                            segment, and the segment `**` any number of segments.
                          items:
                            type: string
                            pattern: ^(/|\*\*)[^?#]*$
                          type: array
                        tags:
                          description: Tags of operations.
                          items:
                            type: string
                          type: array
                      type: object
                      x-kubernetes-validations:
                      - rule: (has(self.methods) && size(self.methods) > 0) || (has(self.paths) && size(self.paths) > 0) || (has(self.tags) && size(self.tags) > 0) || (has(self.operationIds) && size(self.operationIds) > 0)
                        message: a rule needs methods, paths, tags or operationIds
                    type: array
                    maxItems: 2000
                  deny:
                    description: A request that matches one is refused, whatever `allow` says.
                    items:
                      description: Matches when each of its lists has a match.
                      properties:
                        methods:
                          description: HTTP methods. `GET` includes `HEAD`.
                          items:
                            type: string
                            pattern: (?i)^(GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE|QUERY|TRACE|COPY|MOVE|LINK|UNLINK|PURGE|LOCK|UNLOCK|MKCOL|PROPFIND|PROPPATCH|REPORT|SEARCH|MERGE)$
                          type: array
                        operationIds:
                          description: Ids of operations.
                          items:
                            type: string
                          type: array
                        paths:
                          description: |-
                            Globs over the path below `baseUrl`, or below the operation's own server. `*` and `{name}` match within a
                            segment, and the segment `**` any number of segments.
                          items:
                            type: string
                            pattern: ^(/|\*\*)[^?#]*$
                          type: array
                        tags:
                          description: Tags of operations.
                          items:
                            type: string
                          type: array
                      type: object
                      x-kubernetes-validations:
                      - rule: (has(self.methods) && size(self.methods) > 0) || (has(self.paths) && size(self.paths) > 0) || (has(self.tags) && size(self.tags) > 0) || (has(self.operationIds) && size(self.operationIds) > 0)
                        message: a rule needs methods, paths, tags or operationIds
                    type: array
                    maxItems: 2000
                  readOnly:
                    default: false
                    description: Only GET, HEAD and OPTIONS.
                    type: boolean
                  unlistedPaths:
                    default: Deny
                    description: |-
                      `Allow` or `Deny` requests that match no operation. A next-page URL from a response counts as that response's
                      operation.
                    enum:
                    - Allow
                    - Deny
                    type: string
                type: object
              prelude:
                description: JavaScript that runs before each script, such as helper functions.
                nullable: true
                type: string
                maxLength: 262144
              proxy:
                description: An HTTP proxy for every outgoing connection.
                nullable: true
                properties:
                  noProxy:
                    description: Domains (with their subdomains), addresses and CIDR ranges to reach directly, on any port.
                    items:
                      type: string
                      maxLength: 300
                      x-kubernetes-validations:
                      - rule: self.matches("^(\\*|\\.?[A-Za-z0-9_][-A-Za-z0-9_.]*|[0-9.]+/[0-9]+|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*(/[0-9]+)?)$")
                        message: must be one domain (which covers its subdomains), address or CIDR range, with no scheme, port or wildcard
                    type: array
                    maxItems: 256
                  secretRef:
                    description: The proxy's login (keys `username` and `password`).
                    nullable: true
                    properties:
                      key:
                        description: The key, where one value is needed. By default `token`.
                        nullable: true
                        type: string
                      name:
                        description: A Secret in the same namespace.
                        type: string
                        maxLength: 253
                        x-kubernetes-validations:
                        - rule: self.matches("^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")
                          message: must be the name of an object in the same namespace
                    required:
                    - name
                    type: object
                  url:
                    description: Such as `http://proxy.example.com:3128`.
                    type: string
                    maxLength: 2048
                    x-kubernetes-validations:
                    - rule: self.matches("^https?://([A-Za-z0-9_]([-A-Za-z0-9_.]*[A-Za-z0-9])?|\\[[0-9A-Fa-f:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?([/?][^\\s#]*)?$")
                      message: must be an http:// or https:// URL with no login in it
                required:
                - url
                type: object
              replicas:
                description: |-
                  How many pods. Set it to scale this resource, by hand or with an autoscaler. Left out, the Deployment starts
                  with one pod and its count is left to others.
                format: int32
                nullable: true
                type: integer
                minimum: 0
                maximum: 10000
              search:
                default:
                  provider: Local
                description: How `search` ranks operations for a query.
                properties:
                  batchSize:
                    description: Texts in one request to the provider. By default 16.
                    format: int32
                    minimum: 1
                    nullable: true
                    type: integer
                    maximum: 100
                  dimensions:
                    description: The length of vectors to ask the provider for.
                    format: int32
                    minimum: 1
                    nullable: true
                    type: integer
                    maximum: 8192
                  model:
                    description: The provider's model. By default `text-embedding-3-small` or `gemini-embedding-001`.
                    nullable: true
                    type: string
                  provider:
                    default: Local
                    description: |-
                      `Local` blends keywords with the bundled embedding model, and `Keywords` does without it. `OpenAi` (any
                      compatible endpoint) and `Gemini` embed the operations and the tool's queries remotely.
                    enum:
                    - Local
                    - Keywords
                    - OpenAi
                    - Gemini
                    type: string
                  secretRef:
                    description: The provider's API key (key `token`).
                    nullable: true
                    properties:
                      key:
                        description: The key, where one value is needed. By default `token`.
                        nullable: true
                        type: string
                      name:
                        description: A Secret in the same namespace.
                        type: string
                        maxLength: 253
                        x-kubernetes-validations:
                        - rule: self.matches("^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")
                          message: must be the name of an object in the same namespace
                    required:
                    - name
                    type: object
                  url:
                    description: The provider's base URL, if not its public one.
                    nullable: true
                    type: string
                    maxLength: 2048
                    x-kubernetes-validations:
                    - rule: self.matches("^https?://([A-Za-z0-9_]([-A-Za-z0-9_.]*[A-Za-z0-9])?|\\[[0-9A-Fa-f:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?([/?][^\\s#]*)?$")
                      message: must be an http:// or https:// URL with no login in it
                type: object
                x-kubernetes-validations:
                - rule: self.provider in ['OpenAi', 'Gemini'] || !(has(self.url) || has(self.model) || has(self.secretRef))
                  message: url, model and secretRef are for the providers OpenAi and Gemini
              secretRef:
                description: |-
                  The API's token (key `token`). It is sent as the description's security scheme says, if there is just one simple
                  one, else as a bearer token. Leave it out for a public API.
                nullable: true
                properties:
                  key:
                    description: The key, where one value is needed. By default `token`.
                    nullable: true
                    type: string
                  name:
                    description: A Secret in the same namespace.
                    type: string
                    maxLength: 253
                    x-kubernetes-validations:
                    - rule: self.matches("^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")
                      message: must be the name of an object in the same namespace
                required:
                - name
                type: object
              service:
                description: Settings of the Service.
                nullable: true
                properties:
                  annotations:
                    additionalProperties:
                      type: string
                    description: Added to the Service.
                    nullable: true
                    type: object
                  type:
                    default: ClusterIP
                    description: '`ClusterIP`, `NodePort` or `LoadBalancer`.'
                    enum:
                    - ClusterIP
                    - NodePort
                    - LoadBalancer
                    type: string
                type: object
              serviceAccount:
                description: A service account for the pods. Its token is given to the gate alone.
                nullable: true
                properties:
                  audience:
                    description: The token's audience, such as `sts.amazonaws.com`. By default the API server.
                    nullable: true
                    type: string
                  name:
                    description: A service account in the same namespace.
                    type: string
                    maxLength: 253
                    x-kubernetes-validations:
                    - rule: self.matches("^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")
                      message: must be the name of an object in the same namespace
                required:
                - name
                type: object
              specConfigMapRef:
                description: A ConfigMap that holds the description, in place of `specUrl`.
                nullable: true
                properties:
                  key:
                    description: The key. It may be left out if the ConfigMap has only one.
                    nullable: true
                    type: string
                  name:
                    description: A ConfigMap in the same namespace.
                    type: string
                    maxLength: 253
                    x-kubernetes-validations:
                    - rule: self.matches("^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")
                      message: must be the name of an object in the same namespace
                required:
                - name
                type: object
              specCredential:
                description: |-
                  A credential for `specUrl` alone: `Bearer`, `Header`, `Query`, `Cookie`, `Basic` or `ServiceAccountToken`. It
                  is not sent after a redirect.
                nullable: true
                properties:
                  audience:
                    description: The OAuth 2 `audience` to ask for.
                    nullable: true
                    type: string
                  clientAuthentication:
                    description: 'How the client''s id and secret reach the token endpoint: `Basic` (the default) or in the `Body`.'
                    enum:
                    - Basic
                    - Body
                    - null
                    nullable: true
                    type: string
                  name:
                    description: The name of the header, query parameter or cookie.
                    nullable: true
                    type: string
                    maxLength: 128
                    x-kubernetes-validations:
                    - rule: self.matches("^[-A-Za-z0-9_.$~]+$")
                      message: must be a name of letters, digits and - _ . $ ~
                  prefix:
                    description: 'For `Header`: text before the token, such as `"Token "`.'
                    nullable: true
                    type: string
                    maxLength: 128
                    x-kubernetes-validations:
                    - rule: self.matches("^[ -~]*$")
                      message: must be printable ASCII
                  region:
                    description: 'For `AwsSigV4`: the region.'
                    nullable: true
                    type: string
                    maxLength: 64
                    x-kubernetes-validations:
                    - rule: self.matches("^[-a-z0-9]+$")
                      message: must be a region such as eu-west-1
                  roleArn:
                    description: 'For `AwsSigV4`, in place of a Secret: a role to assume with the service account''s token.'
                    nullable: true
                    type: string
                  scopes:
                    description: OAuth 2 scopes to ask for.
                    items:
                      type: string
                    type: array
                  secretRef:
                    description: The Secret that holds it.
                    nullable: true
                    properties:
                      key:
                        description: The key, where one value is needed. By default `token`.
                        nullable: true
                        type: string
                      name:
                        description: A Secret in the same namespace.
                        type: string
                        maxLength: 253
                        x-kubernetes-validations:
                        - rule: self.matches("^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$")
                          message: must be the name of an object in the same namespace
                    required:
                    - name
                    type: object
                  service:
                    description: 'For `AwsSigV4`: the service''s signing name, such as `execute-api`.'
                    nullable: true
                    type: string
                  subjectTokenType:
                    description: |-
                      For `TokenExchange`: what the caller's token is to the provider. By default
                      `urn:ietf:params:oauth:token-type:access_token`.
                    nullable: true
                    type: string
                  tokenUrl:
                    description: |-
                      The OAuth 2 token endpoint; it is never taken from the description. With `roleArn`: the STS endpoint, if not the
                      region's.
                    nullable: true
                    type: string
                    maxLength: 2048
                    x-kubernetes-validations:
                    - rule: self.matches("^https?://([A-Za-z0-9_]([-A-Za-z0-9_.]*[A-Za-z0-9])?|\\[[0-9A-Fa-f:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?([/?][^\\s#]*)?$")
                      message: must be an http:// or https:// URL with no login in it
                  type:
                    description: |-
                      The kind, which decides the Secret's keys. `Bearer`, `Header`, `Query`, `Cookie`: `token`. `Basic`: `username`,
                      `password`. `OAuth2ClientCredentials`, `TokenExchange`: `clientId`, `clientSecret`. `OAuth2RefreshToken`: those
                      and `refreshToken`. `AwsSigV4`: `accessKeyId`, `secretAccessKey`, optionally `sessionToken`.
                      `ClientCertificate`: `tls.crt`, `tls.key`. `ServiceAccountToken`: no Secret.
                    enum:
                    - Bearer
                    - Header
                    - Query
                    - Cookie
                    - Basic
                    - OAuth2ClientCredentials
                    - OAuth2RefreshToken
                    - TokenExchange
                    - AwsSigV4
                    - ClientCertificate
                    - ServiceAccountToken
                    type: string
                required:
                - type
                type: object
                x-kubernetes-validations:
                - rule: self.type in ['Bearer', 'Header', 'Query', 'Cookie', 'Basic', 'ServiceAccountToken']
                  message: must be of type Bearer, Header, Query, Cookie, Basic or ServiceAccountToken
                - rule: has(self.secretRef) != (self.type == 'ServiceAccountToken' || has(self.roleArn))
                  message: needs secretRef, except with ServiceAccountToken or roleArn, which take none
                - rule: has(self.name) == (self.type in ['Header', 'Query', 'Cookie'])
                  message: Header, Query and Cookie need a name, and other types take none
                - rule: '!has(self.prefix) || self.type == ''Header'''
                  message: prefix is for type Header
                - rule: has(self.roleArn) || has(self.tokenUrl) == (self.type in ['OAuth2ClientCredentials', 'OAuth2RefreshToken', 'TokenExchange'])
                  message: OAuth 2 types and TokenExchange need a tokenUrl, and other types take none
                - rule: 'self.type == ''AwsSigV4'' ? has(self.region) && has(self.service) : !has(self.roleArn)'
                  message: AwsSigV4 needs region and service, and roleArn is for AwsSigV4
              specDigest:
                description: '`sha256:…`, as `status.specDigest` shows it. A description with another digest is not loaded.'
                nullable: true
                type: string
                maxLength: 128
                x-kubernetes-validations:
                - rule: self.matches("^sha256:[0-9a-f]{64}$")
                  message: 'must be sha256: and 64 lower-case hexadecimal digits'
              specFormat:
                default: OpenApi
                description: |-
                  `OpenApi`, or `Json` to give scripts any document as it is. `Json` has no operations, so it needs
                  `policy.unlistedPaths: Allow`.
                enum:
                - OpenApi
                - Json
                type: string
              specRefreshSeconds:
                default: 600
                description: How often to look for a new description; 0 for never. If that fails, the last good one keeps serving.
                format: int32
                minimum: 0
                type: integer
                maximum: 31536000
              specUrl:
                description: |-
                  Where the API's description is: Swagger 2.0 or OpenAPI 3, JSON or YAML, gzipped or not. `codemode serve` also
                  takes a `file:` URL.
                nullable: true
                type: string
                maxLength: 2048
                x-kubernetes-validations:
                - rule: self.matches("^(file:.+|https?://([A-Za-z0-9_]([-A-Za-z0-9_.]*[A-Za-z0-9])?|\\[[0-9A-Fa-f:.]+\\])(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?([/?][^\\s#]*)?)$")
                  message: must be an http:// or https:// URL with no login in it; for a login use specCredential
                - rule: '!self.startsWith(''file:'')'
                  message: 'a file: URL works only with `codemode serve`; in a cluster use https:// or specConfigMapRef'
            required:
            - allowedHosts
            type: object
            x-kubernetes-validations:
            - rule: has(self.specUrl) != has(self.specConfigMapRef)
              message: set one of specUrl and specConfigMapRef
            - rule: 'self.allowPlaintextCredential || !(((has(self.secretRef) || (has(self.credentials) && self.credentials.exists(c, true))) && self.allowedHosts.exists(h, (h.startsWith(''http://'') && !h.matches("^http://(localhost|127\\.[0-9.]+|\\[::1\\])([:/]|$)")))) || (has(self.credentials) && self.credentials.exists(c, has(c.tokenUrl) && (c.tokenUrl.startsWith(''http://'') && !c.tokenUrl.matches("^http://(localhost|127\\.[0-9.]+|\\[::1\\])([:/]|$)")))) || (has(self.callers.jwt) && (has(self.callers.jwt.jwksUrl) ? (self.callers.jwt.jwksUrl.startsWith(''http://'') && !self.callers.jwt.jwksUrl.matches("^http://(localhost|127\\.[0-9.]+|\\[::1\\])([:/]|$)")) : (self.callers.jwt.issuer.startsWith(''http://'') && !self.callers.jwt.issuer.matches("^http://(localhost|127\\.[0-9.]+|\\[::1\\])([:/]|$)")))) || (has(self.specCredential) && has(self.specUrl) && (self.specUrl.startsWith(''http://'') && !self.specUrl.matches("^http://(localhost|127\\.[0-9.]+|\\[::1\\])([:/]|$)"))) || (has(self.search.secretRef) && has(self.search.url) && (self.search.url.startsWith(''http://'') && !self.search.url.matches("^http://(localhost|127\\.[0-9.]+|\\[::1\\])([:/]|$)"))))'
              message: 'a credential or the callers'' keys would travel over plain HTTP; use HTTPS, or set allowPlaintextCredential: true'
            - rule: '!(has(self.secretRef) && (has(self.credentials) && self.credentials.exists(c, true)))'
              message: set secretRef or credentials, not both
            - rule: self.callers.type == 'Jwt' || !(has(self.credentials) && self.credentials.exists(c, c.type == 'TokenExchange'))
              message: 'TokenExchange trades the caller''s own token, so it needs callers.type: Jwt'
            - rule: has(self.serviceAccount) || !((has(self.credentials) && self.credentials.exists(c, c.type == 'ServiceAccountToken' || has(c.roleArn))) || (has(self.specCredential) && self.specCredential.type == 'ServiceAccountToken') || (has(self.callers.jwt) && self.callers.jwt.clusterKeys))
              message: ServiceAccountToken, roleArn and clusterKeys need serviceAccount
            - rule: self.specFormat != 'Json' || self.policy.unlistedPaths == 'Allow'
              message: 'specFormat: Json has no operations, so it needs policy.unlistedPaths: Allow'
          status:
            description: What the operator last saw.
            nullable: true
            properties:
              conditions:
                default: []
                description: '`Ready`, and `Degraded` while it serves despite a problem.'
                items:
                  description: Condition contains details for one aspect of the current state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: lastTransitionTime is the last time the condition transitioned from one status to another. This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: message is a human readable message indicating details about the transition. This may be an empty string.
                      type: string
                    observedGeneration:
                      description: observedGeneration represents the .metadata.generation that the condition was set based upon. For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date with respect to the current state of the instance.
                      format: int64
                      type: integer
                    reason:
                      description: reason contains a programmatic identifier indicating the reason for the condition's last transition. Producers of specific condition types may define expected values and meanings for this field, and whether the values are considered a guaranteed API. The value should be a CamelCase string. This field may not be empty.
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              observedGeneration:
                description: The generation that this status describes.
                format: int64
                nullable: true
                type: integer
              operations:
                description: How many operations agents can use.
                format: uint32
                minimum: 0.0
                nullable: true
                type: integer
              replicas:
                default: 0
                description: How many pods there are.
                format: int32
                type: integer
              selector:
                description: The label selector of the pods, for autoscalers.
                nullable: true
                type: string
              specDigest:
                description: The digest of the description that is served.
                nullable: true
                type: string
              url:
                description: The MCP endpoint.
                nullable: true
                type: string
            type: object
          metadata:
            type: object
            properties:
              name:
                type: string
        required:
        - spec
        title: CodemodeApi
        type: object
        x-kubernetes-validations:
        - rule: self.metadata.name.matches("^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$")
          message: the name becomes a Service's, so it takes at most 63 lower-case letters, digits and dashes, and starts with a letter
    served: true
    storage: true
    subresources:
      scale:
        labelSelectorPath: .status.selector
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.replicas
      status: {}
