rule_files: [../../monitoring/alerts.yml]
tests:
  - name: a standby that takes over raises nothing, and a new discard does
    interval: 1m
    input_series:
      - {series: 'trailkeep_outcomes_total{group="g",instance="a",outcome="discarded"}', values: 5x60}
      - {series: 'trailkeep_outcomes_total{group="g",instance="b",outcome="discarded"}', values: 0x60 5x60 6x60}
      - {series: 'trailkeep_state{group="g",instance="a",state="running"}', values: 1x60}
      - {series: 'trailkeep_state{group="g",instance="b",state="running"}', values: 0x60 1x60 0x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 30m, exp_samples: []}
      - {expr: ALERTS, eval_time: 70m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 135m
        exp_samples:
          - {labels: '{alertname="TrailkeepLeftChangesOut"}', value: 1}
          - {labels: '{alertname="TrailkeepHasNoWriter"}', value: 1}
  - name: an extract's faults are raised, and the NaN of other groups is not
    interval: 1m
    input_series:
      - {series: 'trailkeep_retained_wal_bytes{group="e"}', values: 2e10x20}
      - {series: 'trailkeep_retained_wal_bytes{group="g"}', values: NaN NaN NaN}
      - {series: 'trailkeep_uncaptured_tables{group="e"}', values: 1x20}
    promql_expr_test:
      - expr: count by (alertname, group) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="TrailkeepRetainsWal",group="e"}', value: 1}
          - {labels: '{alertname="TrailkeepLeavesTablesOut",group="e"}', value: 1}
