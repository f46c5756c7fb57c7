# GitHub's REST API, with a personal access token.
apiVersion: v1
kind: Secret
metadata: { name: github-token }
stringData: { token: REPLACE_ME }
---
apiVersion: codemode.dev/v1alpha1
kind: CodemodeApi
metadata: { name: github }
spec:
  specUrl: https://raw.githubusercontent.com/github/rest-api-description/main/descriptions/api.github.com/api.github.com.json
  allowedHosts: [api.github.com, uploads.github.com]
  anonymousHosts: ["*.githubusercontent.com"]
  secretRef: { name: github-token }
  policy:
    deny:
      - { operationIds: [repos/delete, orgs/delete] }
