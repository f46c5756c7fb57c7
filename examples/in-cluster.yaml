# A service of your own, over plain HTTP inside the cluster, with its key in a header.
apiVersion: v1
kind: Secret
metadata: { name: orders-key }
stringData: { token: REPLACE_ME }
---
apiVersion: codemode.dev/v1alpha1
kind: CodemodeApi
metadata: { name: orders-mcp }
spec:
  specUrl: http://orders.shop.svc:8000/openapi.json
  allowedHosts: ["http://orders.shop.svc:8000"]
  allowPlaintextCredential: true
  credentials:
    - { type: Header, name: X-Api-Key, secretRef: { name: orders-key } }
  networkPolicy:
    from:
      - podSelector: { matchLabels: { app: agent } }
