# Alerts to start from. Fit the thresholds to your app, and check them with `promtool test rules alerts_test.yml`.
groups:
  - name: oncilla
    rules:
      - alert: OncillaDown
        expr: up{job="oncilla"} == 0 or oncilla_workers == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No worker is serving.

      - alert: OncillaStuck
        expr: oncilla_workers_stuck > 0
        labels: { severity: critical }
        annotations:
          summary: A worker makes no progress. Its log has the backtraces.

      - alert: OncillaShedding
        expr: sum without (reason) (rate(oncilla_requests_shed_total[5m])) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Requests are being turned away with 503.

      - alert: OncillaErrors
        expr: >
          sum without (status) (rate(oncilla_requests_total{status="5xx"}[5m]))
          / sum without (status) (rate(oncilla_requests_total[5m])) > 0.05
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Over 5% of responses are server errors.

      - alert: OncillaSaturated
        expr: avg_over_time(oncilla_saturation_ratio[5m]) > 0.8
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: There is little room for more requests. Add workers or replicas.

      - alert: OncillaQueueing
        expr: histogram_quantile(0.95, rate(oncilla_queue_wait_seconds_bucket[5m])) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: One request in twenty waits over half a second to start.

      - alert: OncillaWorkersReplaced
        expr: increase(oncilla_worker_replacements_total[30m]) > 3
        labels: { severity: warning }
        annotations:
          summary: "Workers are being replaced again and again, for: {{ $labels.cause }}."

      - alert: OncillaRestartFailed
        expr: oncilla_last_restart_failed == 1
        labels: { severity: warning }
        annotations:
          summary: The last restart failed, and the old release still serves.
