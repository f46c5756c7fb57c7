groups:
  - name: codemode
    rules:
      - alert: CodemodeNotReady
        expr: max by (namespace, api) (codemode_ready) == 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: No pod of this API can serve calls. Its CodemodeApi's status says why. }
      - alert: CodemodeCallsTurnedAway
        expr: >-
          sum by (namespace, api) (rate(codemode_calls_total{outcome=~"busy|crashed"}[5m]))
          / sum by (namespace, api) (rate(codemode_calls_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations: { summary: Over 5% of calls find the pods busy or lose their worker. Add replicas or memory. }
      - alert: CodemodeSecretEchoed
        expr: sum by (namespace, api) (increase(codemode_scrubbed_responses_total[15m])) > 0
        labels: { severity: warning }
        annotations: { summary: The API echoed its credential. The gate removed it; consider denying that operation. }
      - alert: CodemodeSpecNotRefreshing
        expr: sum by (namespace, api) (increase(codemode_spec_loads_total{outcome="failed"}[10m])) > 0
        for: 1h
        labels: { severity: warning }
        annotations: { summary: The spec has failed to load for an hour. Its CodemodeApi's status says why. }
      - alert: CodemodeOperatorHasNoLeader
        expr: absent(codemode_operator_leader == 1)
        for: 5m
        labels: { severity: warning }
        annotations: { summary: No operator replica is reconciling. Running APIs keep serving. }
