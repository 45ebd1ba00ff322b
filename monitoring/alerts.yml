# Prometheus alert rules, for a scrape job named trailkeep. A writer and its standby report as one group.
groups:
  - name: trailkeep
    rules:
      - alert: TrailkeepDown
        expr: up{job="trailkeep"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer; `trailkeep info all` gives the reason"

      - alert: TrailkeepHasNoWriter
        expr: max by (group) (trailkeep_state{state="running"}) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.group }} is waiting for its database or collector"

      - alert: TrailkeepStalled
        expr: time() - trailkeep_progress_timestamp_seconds > 900
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }} has not moved for 15 minutes; is a statement blocked?"

      - alert: TrailkeepLagging
        expr: min by (group) (trailkeep_lag_seconds) > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }} is {{ $value | humanizeDuration }} behind"

      - alert: TrailkeepBacklog
        expr: min by (group) (trailkeep_backlog_bytes) > 2e9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }} has {{ $value | humanize1024 }}B of trail to apply"

      - alert: TrailkeepTrailSilent
        expr: time() - max by (group) (trailkeep_trail_growth_timestamp_seconds) > 3600
        labels: {severity: warning}
        annotations:
          summary: "The trail of {{ $labels.group }} has not grown for an hour; is its Extract running?"

      # Set this well below the time for which GoldenGate's Manager keeps files.
      - alert: TrailkeepNeedsAnOldFile
        expr: time() - max by (group) (trailkeep_oldest_needed_file_timestamp_seconds) > 86400
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.group }} still needs a trail file that may soon be purged"

      - alert: TrailkeepRetainsWal
        expr: max by (group) (trailkeep_retained_wal_bytes) > 10e9
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The source keeps {{ $value | humanize1024 }}B of its log for {{ $labels.group }}"

      - alert: TrailkeepLeavesTablesOut
        expr: max by (group) (trailkeep_uncaptured_tables) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.group }} cannot capture some tables; `trailkeep info` names them"

      # These counts are kept in the checkpoint and never fall, so they compare across restarts and hosts.
      - alert: TrailkeepLeftChangesOut
        expr: |
          max by (group, outcome) (trailkeep_outcomes_total{outcome=~"discarded|errors_ignored|sent_to_exception_map"})
            > max by (group, outcome) (max_over_time(trailkeep_outcomes_total[1d] offset 30m))
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }} has new changes under {{ $labels.outcome }}"

      - alert: TrailkeepSkippedChanges
        expr: |
          max by (group, reason) (trailkeep_passed_over_total{reason="skipped"})
            > max by (group, reason) (max_over_time(trailkeep_passed_over_total[1d] offset 30m))
        labels: {severity: warning}
        annotations:
          summary: "Someone made {{ $labels.group }} skip changes; see its audit table"

      - alert: TrailkeepAlteredValues
        expr: |
          max by (group, kind) (trailkeep_adjustments_total)
            > max by (group, kind) (max_over_time(trailkeep_adjustments_total[1d] offset 30m))
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }} has new {{ $labels.kind }}"
