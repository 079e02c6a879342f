# For `promtool test rules`. Every alert fires for the node or project "bad", and none for "good".
rule_files:
  - ../../integrations/prometheus/alerts.yml

tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="waitcond",instance="bad"}', values: 0x40 }
      - { series: 'up{job="waitcond",instance="good"}', values: 1x38 0 0 }
      - { series: 'waitcond_database_up{instance="bad"}', values: 0x40 }
      - { series: 'waitcond_database_up{instance="good"}', values: 1x40 }
      - { series: 'waitcond_refusals_total{instance="bad",project="",code="unavailable"}', values: 0x38 1 1 }
      - { series: 'waitcond_refusals_total{instance="good",project="",code="unavailable"}', values: 7x40 }
      - { series: 'waitcond_commit_seconds_bucket{instance="bad",le="1"}', values: 0+5x40 }
      - { series: 'waitcond_commit_seconds_bucket{instance="bad",le="2.5"}', values: 0+10x40 }
      - { series: 'waitcond_commit_seconds_bucket{instance="bad",le="+Inf"}', values: 0+10x40 }
      - { series: 'waitcond_commit_seconds_bucket{instance="good",le="1"}', values: 0+99x40 }
      - { series: 'waitcond_commit_seconds_bucket{instance="good",le="2.5"}', values: 0+100x40 }
      - { series: 'waitcond_commit_seconds_bucket{instance="good",le="+Inf"}', values: 0+100x40 }
      - { series: 'waitcond_waiters{instance="bad"}', values: 90x40 }
      - { series: 'waitcond_waiters{instance="good"}', values: 70x40 }
      - { series: 'waitcond_max_waiters{instance="bad"}', values: 100x40 }
      - { series: 'waitcond_max_waiters{instance="good"}', values: 100x40 }
      - { series: 'waitcond_refusals_total{instance="bad",project="",code="rate_limited"}', values: 0+600x40 }
      - { series: 'waitcond_refusals_total{instance="good",project="",code="rate_limited"}', values: 0+1x40 }
      - { series: 'waitcond_refusals_total{project="bad",code="invalid_json"}', values: 0x38 1 1 }
      - { series: 'waitcond_refusals_total{project="good",code="invalid_json"}', values: 0 3x39 }
      - { series: 'waitcond_time_to_settle_seconds_count{project="bad",state="timed_out"}', values: 0x38 1 1 }
      - { series: 'waitcond_time_to_settle_seconds_count{project="good",state="succeeded"}', values: 0+1x40 }
      - { series: 'waitcond_webhook_backlog{project="bad",instance="a"}', values: 2x40 }
      - { series: 'waitcond_webhook_backlog{project="bad",instance="b"}', values: 2x40 }
      - { series: 'waitcond_webhook_backlog{project="good",instance="a"}', values: 2x20 0 2x18 }
    promql_expr_test:
      - expr: count by (alertname, instance, project) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="WaitcondDown",instance="bad"}', value: 1 }
          - { labels: '{alertname="WaitcondDatabaseDown",instance="bad"}', value: 1 }
          - { labels: '{alertname="WaitcondSignalsNotStored",instance="bad"}', value: 1 }
          - { labels: '{alertname="WaitcondSlowCommits",instance="bad"}', value: 1 }
          - { labels: '{alertname="WaitcondWaitersNearLimit",instance="bad"}', value: 1 }
          - { labels: '{alertname="WaitcondFlood",instance="bad"}', value: 1 }
          - { labels: '{alertname="WaitcondSignalsRefused",project="bad"}', value: 1 }
          - { labels: '{alertname="WaitcondHandlesTimedOut",project="bad"}', value: 1 }
          - { labels: '{alertname="WaitcondWebhooksBehind",project="bad"}', value: 1 }
