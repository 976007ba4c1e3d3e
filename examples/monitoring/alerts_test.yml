# Each alert fires for the instance that is ill, and not for the one that is well.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - { series: 'oncilla_workers{instance="well"}', values: 2x20 }
      - { series: 'oncilla_workers{instance="ill"}', values: 0x20 }
    alert_rule_test:
      - alertname: OncillaDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: ill, severity: critical }
            exp_annotations: { summary: "No worker is serving." }

  - interval: 1m
    input_series:
      - { series: 'oncilla_workers_stuck{instance="well"}', values: 0x20 }
      - { series: 'oncilla_workers_stuck{instance="ill"}', values: 1x20 }
    alert_rule_test:
      - alertname: OncillaStuck
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: ill, severity: critical }
            exp_annotations: { summary: "A worker makes no progress. Its log has the backtraces." }

  - interval: 1m
    input_series:
      - { series: 'oncilla_requests_shed_total{instance="well", reason="queue_timeout"}', values: 0 40x19 }
      - { series: 'oncilla_requests_shed_total{instance="ill", reason="queue_timeout"}', values: 0+30x20 }
    alert_rule_test:
      - alertname: OncillaShedding
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: ill, severity: critical }
            exp_annotations: { summary: "Requests are being turned away with 503." }

  - interval: 1m
    input_series:
      - { series: 'oncilla_requests_total{instance="well", status="2xx"}', values: 0+900x20 }
      - { series: 'oncilla_requests_total{instance="well", status="5xx"}', values: 0+10x20 }
      - { series: 'oncilla_requests_total{instance="ill", status="2xx"}', values: 0+900x20 }
      - { series: 'oncilla_requests_total{instance="ill", status="5xx"}', values: 0+100x20 }
    alert_rule_test:
      - alertname: OncillaErrors
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: ill, severity: critical }
            exp_annotations: { summary: "Over 5% of responses are server errors." }

  - interval: 1m
    input_series:
      - { series: 'oncilla_saturation_ratio{instance="well"}', values: 0.6x20 }
      - { series: 'oncilla_saturation_ratio{instance="ill"}', values: 0.9x20 }
    alert_rule_test:
      - alertname: OncillaSaturated
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: ill, severity: warning }
            exp_annotations: { summary: "There is little room for more requests. Add workers or replicas." }

  - interval: 1m
    input_series:
      - { series: 'oncilla_queue_wait_seconds_bucket{instance="well", le="0.5"}', values: 0+99x20 }
      - { series: 'oncilla_queue_wait_seconds_bucket{instance="well", le="1.0"}', values: 0+100x20 }
      - { series: 'oncilla_queue_wait_seconds_bucket{instance="well", le="+Inf"}', values: 0+100x20 }
      - { series: 'oncilla_queue_wait_seconds_bucket{instance="ill", le="0.5"}', values: 0+80x20 }
      - { series: 'oncilla_queue_wait_seconds_bucket{instance="ill", le="1.0"}', values: 0+100x20 }
      - { series: 'oncilla_queue_wait_seconds_bucket{instance="ill", le="+Inf"}', values: 0+100x20 }
    alert_rule_test:
      - alertname: OncillaQueueing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: ill, severity: warning }
            exp_annotations: { summary: "One request in twenty waits over half a second to start." }

  - interval: 1m
    input_series:
      - { series: 'oncilla_worker_replacements_total{instance="well", cause="memory"}', values: 0 1x19 }
      - { series: 'oncilla_worker_replacements_total{instance="ill", cause="memory"}', values: 0+1x20 }
    alert_rule_test:
      - alertname: OncillaWorkersReplaced
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: ill, severity: warning, cause: memory }
            exp_annotations: { summary: "Workers are being replaced again and again, for: memory." }

  - interval: 1m
    input_series:
      - { series: 'oncilla_last_restart_failed{instance="well"}', values: 1 0x19 }
      - { series: 'oncilla_last_restart_failed{instance="ill"}', values: 0 1x19 }
    alert_rule_test:
      - alertname: OncillaRestartFailed
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: ill, severity: warning }
            exp_annotations: { summary: "The last restart failed, and the old release still serves." }
