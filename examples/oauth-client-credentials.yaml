# The gate gets access tokens itself, and renews them.
apiVersion: v1
kind: Secret
metadata: { name: billing-client }
stringData: { clientId: REPLACE_ME, clientSecret: REPLACE_ME }
---
apiVersion: codemode.dev/v1alpha1
kind: CodemodeApi
metadata: { name: billing }
spec:
  specUrl: https://billing.example.com/openapi.yaml
  allowedHosts: [billing.example.com]
  credentials:
    - type: OAuth2ClientCredentials
      tokenUrl: https://login.example.com/oauth/token
      scopes: [invoices.read, invoices.write]
      secretRef: { name: billing-client }
