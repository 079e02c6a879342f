groups:
  - name: waitcond-server
    rules:
      - alert: WaitcondDown
        expr: up{job="waitcond"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped. Deadlines run on while it is down."

      - alert: WaitcondDatabaseDown
        expr: waitcond_database_up == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot read its database. /readyz says why."

      - alert: WaitcondSignalsNotStored
        expr: sum by (instance) (increase(waitcond_refusals_total{code=~"unavailable|internal_error"}[5m])) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} could not store signals. Check its disk, its database and its log."

      - alert: WaitcondSlowCommits
        expr: histogram_quantile(0.9, sum by (instance, le) (rate(waitcond_commit_seconds_bucket[5m]))) > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "One commit in ten on {{ $labels.instance }} takes over a second."

      - alert: WaitcondWaitersNearLimit
        expr: waitcond_waiters / waitcond_max_waiters > 0.8
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is near WAITCOND_MAX_WAITERS."

      - alert: WaitcondFlood
        expr: sum by (instance) (rate(waitcond_refusals_total{code="rate_limited"}[5m])) > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is turning away a flood without good tokens. Its log has the addresses."

  - name: waitcond-projects
    rules:
      - alert: WaitcondSignalsRefused
        # With no project, a refusal is about no handle.
        expr: sum by (project, code) (increase(waitcond_refusals_total{project!=""}[10m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "Signals in {{ $labels.project }} were refused with {{ $labels.code }}. Run waitcond rejections."

      - alert: WaitcondHandlesTimedOut
        expr: sum by (project) (increase(waitcond_time_to_settle_seconds_count{state="timed_out"}[15m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "A handle in {{ $labels.project }} timed out. Run waitcond list --state timed_out."

      - alert: WaitcondWebhooksBehind
        # Every node reports the same backlog.
        expr: max by (project) (waitcond_webhook_backlog) > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "Webhooks of {{ $labels.project }} are not getting through. Run waitcond webhook deliveries."
