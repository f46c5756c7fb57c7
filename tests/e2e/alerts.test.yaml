rule_files: [../../charts/codemode/files/alerts.yaml]
tests:
  - name: nothing fires while all is well
    interval: 1m
    input_series:
      - { series: 'codemode_ready{api="a",pod="1"}', values: 1x90 }
      - { series: 'codemode_ready{api="a",pod="2"}', values: 0x90 }
      - { series: 'codemode_calls_total{api="a",outcome="ok"}', values: 0+100x90 }
      - { series: 'codemode_calls_total{api="a",outcome="busy"}', values: 0+1x90 }
      - { series: 'codemode_scrubbed_responses_total{api="a"}', values: 3x90 }
      - { series: 'codemode_spec_loads_total{api="a",outcome="failed"}', values: 0 1x89 }
      - { series: codemode_operator_leader, values: 1x90 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 90m, exp_samples: [] }
  - name: each alert fires on its fault
    interval: 1m
    input_series:
      - { series: 'codemode_ready{api="a"}', values: 0x90 }
      - { series: 'codemode_calls_total{api="a",outcome="ok"}', values: 0+100x90 }
      - { series: 'codemode_calls_total{api="a",outcome="busy"}', values: 0+10x90 }
      - { series: 'codemode_scrubbed_responses_total{api="a"}', values: 0+1x90 }
      - { series: 'codemode_spec_loads_total{api="a",outcome="failed"}', values: 0+1x90 }
      - { series: codemode_operator_leader, values: 0x90 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - { labels: '{alertname="CodemodeNotReady"}', value: 1 }
          - { labels: '{alertname="CodemodeCallsTurnedAway"}', value: 1 }
          - { labels: '{alertname="CodemodeSecretEchoed"}', value: 1 }
          - { labels: '{alertname="CodemodeSpecNotRefreshing"}', value: 1 }
          - { labels: '{alertname="CodemodeOperatorHasNoLeader"}', value: 1 }
