# Each alert has a runbook in docs/monitoring.md. A job is one set of replicas that serve the same policy root.
groups:
  # Only enforced decisions are recorded. evaluate_only is filtered here, and a shadow policy has metrics of its own.
  - name: acsd-rates
    rules:
      - record: checkpoint:acsd_enforced:rate5m
        expr: sum by (job, manifest, checkpoint) (rate(acsd_decisions_total{mode="enforce"}[5m]))
      - record: checkpoint:acsd_fail_closed:rate5m
        expr: sum by (job, manifest, checkpoint) (rate(acsd_fail_closed_total{mode="enforce"}[5m]))
      # Both counters start at zero, so the first deny shows. A series by reason starts only with its first sample.
      - record: checkpoint:acsd_policy_denies:rate5m
        expr: |
          clamp_min(
            sum by (job, manifest, checkpoint) (rate(acsd_decisions_total{mode="enforce", decision="deny"}[5m]))
            - checkpoint:acsd_fail_closed:rate5m,
          0)
      - record: checkpoint:acsd_policy_denies:ratio_rate5m
        expr: checkpoint:acsd_policy_denies:rate5m / (checkpoint:acsd_enforced:rate5m > 0)
      # The offset keeps a spike out of its own baseline. With no history, one in ten is taken as usual.
      - record: checkpoint:acsd_policy_denies:usual_ratio
        expr: |
          sum_over_time(checkpoint:acsd_policy_denies:rate5m[6h] offset 30m)
            / (sum_over_time(checkpoint:acsd_enforced:rate5m[6h] offset 30m) > 0)
          or checkpoint:acsd_enforced:rate5m * 0 + 0.1
      - record: reason:acsd_fail_closed:rate5m
        expr: sum by (job, manifest, reason) (rate(acsd_decision_reasons_total{mode="enforce", reason=~"runtime_error:.*"}[5m]))
      - record: reason:acsd_caller_errors:rate5m
        expr: reason:acsd_fail_closed:rate5m{reason=~"runtime_error:(request_invalid|intervention_point_unknown|path_.*|tool_unknown|approval_action_mismatch)"}
      - record: manifest:acsd_enforced:rate5m
        expr: sum by (job, manifest) (checkpoint:acsd_enforced:rate5m)

  - name: acsd-decisions
    rules:
      - alert: AcsdDenySpike
        expr: |
          checkpoint:acsd_policy_denies:ratio_rate5m > 3 * checkpoint:acsd_policy_denies:usual_ratio
          and checkpoint:acsd_policy_denies:ratio_rate5m > 0.05
          and checkpoint:acsd_policy_denies:rate5m * 300 > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.manifest }} denies {{ $value | humanizePercentage }} at {{ $labels.checkpoint }}."
      - alert: AcsdFailingClosed
        expr: |
          (reason:acsd_fail_closed:rate5m * 300 > 5 unless reason:acsd_caller_errors:rate5m) / 300
            / on (job, manifest) group_left manifest:acsd_enforced:rate5m > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests for {{ $labels.manifest }} fail with {{ $labels.reason }}."
      - alert: AcsdInvalidRequests
        expr: |
          (reason:acsd_caller_errors:rate5m * 300 > 10) / 300
            / on (job) group_left sum by (job) (manifest:acsd_enforced:rate5m) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail with {{ $labels.reason }}."
      # A request that is turned away reaches no manifest. Strangers knocking at an unused server are no outage.
      - alert: AcsdCallersLockedOut
        expr: |
          sum by (job) (reason:acsd_caller_errors:rate5m{manifest="unknown"}) / sum by (job) (manifest:acsd_enforced:rate5m) > 0.9
          and on (job) reason:acsd_caller_errors:rate5m{manifest="unknown"} * 300 > 10
          and on (job) max_over_time(manifest:acsd_enforced:rate5m{manifest!="unknown"}[1d]) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Nearly every request is turned away before it reaches a policy.
      - alert: AcsdNoTraffic
        expr: |
          manifest:acsd_enforced:rate5m{manifest!~"unknown|inline"} == 0
          and max_over_time(manifest:acsd_enforced:rate5m[1d]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.manifest }} has stopped being asked for enforced decisions."

  - name: acsd-policy
    rules:
      - alert: AcsdPolicyBroken
        expr: sum by (job, manifest) (acsd_policy_status{status="broken"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.manifest }} does not load, and denies everything."
      - alert: AcsdPolicyStale
        expr: sum by (job, manifest) (acsd_policy_status{status="stale"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.manifest }} does not load, and serves its last good revision."
      - alert: AcsdPolicySourceUnreachable
        expr: max by (job) (acsd_policy_source_age_seconds) > 900
        labels: {severity: warning}
        annotations:
          summary: "The policy root's URL last gave a good answer {{ $value | humanizeDuration }} ago."
      - alert: AcsdRevisionsDiffer
        expr: count by (job, manifest) (count by (job, manifest, revision) (acsd_policy_info)) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Replicas serve {{ $value }} revisions of {{ $labels.manifest }}."

  - name: acsd-server
    rules:
      - alert: AcsdDown
        expr: max by (job) (up{job=~"acsd.*"}) == 0 or absent(up{job=~"acsd.*"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica can be scraped.
      - alert: AcsdShedding
        expr: sum by (job, cause) (rate(acsd_shed_total{cause!="audit"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Requests are denied for lack of room for {{ $labels.cause }}."
      # The counter catches a stall that comes and goes between scrapes.
      - alert: AcsdAuditFailing
        expr: max by (job, instance) (acsd_audit_failing == 1 or rate(acsd_shed_total{cause="audit"}[2m]) > 0)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot write its audit log, and so denies."
      - alert: AcsdAuditLinesLost
        expr: increase(acsd_audit_dropped_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has dropped audit lines."
      - alert: AcsdSlow
        expr: histogram_quantile(0.99, sum by (job, manifest, le) (rate(acsd_decision_duration_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One in a hundred decisions for {{ $labels.manifest }} takes over {{ $value | humanizeDuration }}."
