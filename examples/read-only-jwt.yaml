# Reads only, for callers whom your identity provider puts in the group "support".
apiVersion: v1
kind: Secret
metadata: { name: tickets-token }
stringData: { token: REPLACE_ME }
---
apiVersion: codemode.dev/v1alpha1
kind: CodemodeApi
metadata: { name: tickets }
spec:
  specUrl: https://tickets.example.com/openapi.json
  allowedHosts: [tickets.example.com]
  secretRef: { name: tickets-token }
  policy: { readOnly: true }
  limits: { callsPerSecond: 5 }
  callers:
    type: Jwt
    jwt:
      issuer: https://login.example.com
      audience: tickets-mcp
      requiredClaims: { groups: support }
