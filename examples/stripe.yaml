# Stripe: read anything, and write only customers.
apiVersion: v1
kind: Secret
metadata: { name: stripe-key }
stringData: { token: REPLACE_ME }
---
apiVersion: codemode.dev/v1alpha1
kind: CodemodeApi
metadata: { name: stripe }
spec:
  specUrl: https://raw.githubusercontent.com/stripe/openapi/master/openapi/spec3.json
  allowedHosts: [api.stripe.com, files.stripe.com]
  secretRef: { name: stripe-key }
  policy:
    allow:
      - { methods: [GET] }
      - { methods: [POST], paths: [/v1/customers, /v1/customers/*] }
