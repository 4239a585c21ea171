# promtool test rules deploy/prometheus/rules_test.yaml
# Samples are a minute apart. In each test, any series that is not expected to fire must stay quiet.
rule_files: [rules.yaml]
evaluation_interval: 1m
tests:
  - name: a spike in policy denies
    interval: 1m
    input_series:
      # From 2% to 50%.
      - {series: 'acsd_decisions_total{job="acsd", manifest="shop", checkpoint="input", mode="enforce", decision="allow"}', values: 0+98x60 5930+50x30}
      - {series: 'acsd_decisions_total{job="acsd", manifest="shop", checkpoint="input", mode="enforce", decision="deny"}', values: 0+2x60 170+50x30}
      - {series: 'acsd_fail_closed_total{job="acsd", manifest="shop", checkpoint="input", mode="enforce"}', values: 0x91}
      # Always 50%.
      - {series: 'acsd_decisions_total{job="acsd", manifest="strict", checkpoint="input", mode="enforce", decision="allow"}', values: 0+50x91}
      - {series: 'acsd_decisions_total{job="acsd", manifest="strict", checkpoint="input", mode="enforce", decision="deny"}', values: 0+50x91}
      - {series: 'acsd_fail_closed_total{job="acsd", manifest="strict", checkpoint="input", mode="enforce"}', values: 0x91}
      # From none to 2%.
      - {series: 'acsd_decisions_total{job="acsd", manifest="slight", checkpoint="input", mode="enforce", decision="allow"}', values: 0+980x91}
      - {series: 'acsd_decisions_total{job="acsd", manifest="slight", checkpoint="input", mode="enforce", decision="deny"}', values: 0x60 20+20x30}
      - {series: 'acsd_fail_closed_total{job="acsd", manifest="slight", checkpoint="input", mode="enforce"}', values: 0x91}
      # From none to all, of very few.
      - {series: 'acsd_decisions_total{job="acsd", manifest="rare", checkpoint="input", mode="enforce", decision="allow"}', values: 0+1x60 60x30}
      - {series: 'acsd_decisions_total{job="acsd", manifest="rare", checkpoint="input", mode="enforce", decision="deny"}', values: 0x60 1+1x30}
      - {series: 'acsd_fail_closed_total{job="acsd", manifest="rare", checkpoint="input", mode="enforce"}', values: 0x91}
      # An outage.
      - {series: 'acsd_decisions_total{job="acsd", manifest="outage", checkpoint="input", mode="enforce", decision="allow"}', values: 0+50x91}
      - {series: 'acsd_decisions_total{job="acsd", manifest="outage", checkpoint="input", mode="enforce", decision="deny"}', values: 0x60 50+50x30}
      - {series: 'acsd_fail_closed_total{job="acsd", manifest="outage", checkpoint="input", mode="enforce"}', values: 0x60 50+50x30}
      # Denies that nothing enforces.
      - {series: 'acsd_decisions_total{job="acsd", manifest="trial", checkpoint="input", mode="enforce", decision="allow"}', values: 0+50x91}
      - {series: 'acsd_decisions_total{job="acsd", manifest="trial", checkpoint="input", mode="enforce", decision="deny"}', values: 0x91}
      - {series: 'acsd_fail_closed_total{job="acsd", manifest="trial", checkpoint="input", mode="enforce"}', values: 0x91}
      - {series: 'acsd_decisions_total{job="acsd", manifest="trial", checkpoint="input", mode="evaluate_only", decision="deny"}', values: 0x60 50+50x30}
      - {series: 'acsd_shadow_decisions_total{job="acsd", manifest="trial", checkpoint="input", live="allow", shadow="deny", differs="true"}', values: 0x60 50+50x30}
    alert_rule_test:
      - {alertname: AcsdDenySpike, eval_time: 59m}
      - {alertname: AcsdDenySpike, eval_time: 63m}
      - alertname: AcsdDenySpike
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: warning, job: acsd, manifest: shop, checkpoint: input}
            exp_annotations: {summary: "shop denies 50% at input."}

  - name: a new manifest has no baseline
    interval: 1m
    input_series:
      - {series: 'acsd_decisions_total{job="acsd", manifest="harsh", checkpoint="input", mode="enforce", decision="allow"}', values: 0+50x15}
      - {series: 'acsd_decisions_total{job="acsd", manifest="harsh", checkpoint="input", mode="enforce", decision="deny"}', values: 0+50x15}
      - {series: 'acsd_fail_closed_total{job="acsd", manifest="harsh", checkpoint="input", mode="enforce"}', values: 0x15}
      - {series: 'acsd_decisions_total{job="acsd", manifest="mild", checkpoint="input", mode="enforce", decision="allow"}', values: 0+80x15}
      - {series: 'acsd_decisions_total{job="acsd", manifest="mild", checkpoint="input", mode="enforce", decision="deny"}', values: 0+20x15}
      - {series: 'acsd_fail_closed_total{job="acsd", manifest="mild", checkpoint="input", mode="enforce"}', values: 0x15}
    alert_rule_test:
      - alertname: AcsdDenySpike
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: acsd, manifest: harsh, checkpoint: input}
            exp_annotations: {summary: "harsh denies 50% at input."}

  - name: the server's errors are told from the callers'
    interval: 1m
    input_series:
      - {series: 'acsd_decisions_total{job="acsd", manifest="shop", checkpoint="input", mode="enforce", decision="deny"}', values: 0+100x20}
      - {series: 'acsd_decision_reasons_total{job="acsd", manifest="shop", mode="enforce", reason="runtime_error:annotation_timeout"}', values: 0+10x20}
      - {series: 'acsd_decision_reasons_total{job="acsd", manifest="shop", mode="enforce", reason="runtime_error:tool_unknown"}', values: 0+50x20}
      # Too small a share, too few, and not enforced.
      - {series: 'acsd_decisions_total{job="acsd", manifest="busy", checkpoint="input", mode="enforce", decision="deny"}', values: 0+899x20}
      - {series: 'acsd_decision_reasons_total{job="acsd", manifest="busy", mode="enforce", reason="runtime_error:policy_invocation_failed"}', values: 0+5x20}
      - {series: 'acsd_decision_reasons_total{job="acsd", manifest="busy", mode="enforce", reason="runtime_error:path_missing"}', values: 0+20x20}
      - {series: 'acsd_decisions_total{job="acsd", manifest="rare", checkpoint="input", mode="enforce", decision="deny"}', values: 0+1x20}
      - {series: 'acsd_decision_reasons_total{job="acsd", manifest="rare", mode="enforce", reason="runtime_error:policy_invocation_failed"}', values: 0 0 1 1 2 2 3 3 4 4 5 5 6 6 7 7 8 8 9 9 10}
      - {series: 'acsd_decision_reasons_total{job="acsd", manifest="shop", mode="evaluate_only", reason="runtime_error:policy_invocation_failed"}', values: 0+100x20}
    alert_rule_test:
      - {alertname: AcsdFailingClosed, eval_time: 4m}
      - alertname: AcsdFailingClosed
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: acsd, manifest: shop, reason: "runtime_error:annotation_timeout"}
            exp_annotations: {summary: "10% of requests for shop fail with runtime_error:annotation_timeout."}

  - name: invalid requests
    interval: 1m
    input_series:
      - {series: 'acsd_decisions_total{job="acsd", manifest="shop", checkpoint="input", mode="enforce", decision="deny"}', values: 0+100x20}
      - {series: 'acsd_decision_reasons_total{job="acsd", manifest="shop", mode="enforce", reason="runtime_error:tool_unknown"}', values: 0+50x20}
      - {series: 'acsd_decision_reasons_total{job="acsd", manifest="shop", mode="enforce", reason="runtime_error:path_missing"}', values: 0+4x20}
      - {series: 'acsd_decision_reasons_total{job="acsd", manifest="shop", mode="enforce", reason="runtime_error:annotation_failed"}', values: 0+40x20}
    alert_rule_test:
      - {alertname: AcsdInvalidRequests, eval_time: 9m}
      - alertname: AcsdInvalidRequests
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: acsd, manifest: shop, reason: "runtime_error:tool_unknown"}
            exp_annotations: {summary: "50% of requests fail with runtime_error:tool_unknown."}

  - name: every caller is turned away
    interval: 1m
    input_series:
      - {series: 'acsd_decisions_total{job="acsd", manifest="shop", checkpoint="input", mode="enforce", decision="allow"}', values: 0+100x10 1000x20}
      - {series: 'acsd_decisions_total{job="acsd", manifest="unknown", checkpoint="input", mode="enforce", decision="deny"}', values: 0+10x10 200+100x20}
      - {series: 'acsd_decision_reasons_total{job="acsd", manifest="unknown", mode="enforce", reason="runtime_error:request_invalid"}', values: 0+10x10 200+100x20}
      # A server that only strangers have called.
      - {series: 'acsd_decisions_total{job="acsd/unused", manifest="unknown", checkpoint="input", mode="enforce", decision="deny"}', values: 0+100x31}
      - {series: 'acsd_decision_reasons_total{job="acsd/unused", manifest="unknown", mode="enforce", reason="runtime_error:request_invalid"}', values: 0+100x31}
    alert_rule_test:
      - {alertname: AcsdCallersLockedOut, eval_time: 10m}
      - alertname: AcsdCallersLockedOut
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: acsd}
            exp_annotations: {summary: "Nearly every request is turned away before it reaches a policy."}

  - name: enforcement stops
    interval: 1m
    input_series:
      - {series: 'acsd_decisions_total{job="acsd", manifest="shop", checkpoint="input", mode="enforce", decision="allow"}', values: 0+10x10 100x50}
      - {series: 'acsd_decisions_total{job="acsd", manifest="shop", checkpoint="input", mode="evaluate_only", decision="allow"}', values: 0+10x61}
      - {series: 'acsd_decisions_total{job="acsd", manifest="busy", checkpoint="input", mode="enforce", decision="allow"}', values: 0+10x61}
      - {series: 'acsd_decisions_total{job="acsd", manifest="unused", checkpoint="input", mode="enforce", decision="allow"}', values: 0x61}
      - {series: 'acsd_decisions_total{job="acsd", manifest="unknown", checkpoint="input", mode="enforce", decision="deny"}', values: 0+1x10 10x50}
    alert_rule_test:
      - {alertname: AcsdNoTraffic, eval_time: 30m}
      - alertname: AcsdNoTraffic
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, job: acsd, manifest: shop}
            exp_annotations: {summary: "shop has stopped being asked for enforced decisions."}

  - name: a policy stops loading
    interval: 1m
    input_series:
      - {series: 'acsd_policy_status{job="acsd", manifest="shop", status="broken"}', values: 0x4 1x15}
      - {series: 'acsd_policy_status{job="acsd", manifest="desk", status="stale"}', values: 0x4 1x15}
      - {series: 'acsd_policy_status{job="acsd", manifest="mended", status="stale"}', values: 0x4 1 1 0x13}
      - {series: 'acsd_policy_status{job="acsd", manifest="sound", status="ok"}', values: 1x20}
      - {series: 'acsd_policy_source_age_seconds{job="acsd"}', values: 0+60x20}
    alert_rule_test:
      - {alertname: AcsdPolicyBroken, eval_time: 4m}
      - alertname: AcsdPolicyBroken
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical, job: acsd, manifest: shop}
            exp_annotations: {summary: "shop does not load, and denies everything."}
      - {alertname: AcsdPolicyStale, eval_time: 6m}
      - alertname: AcsdPolicyStale
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, job: acsd, manifest: desk}
            exp_annotations: {summary: "desk does not load, and serves its last good revision."}
      - {alertname: AcsdPolicySourceUnreachable, eval_time: 10m}
      - alertname: AcsdPolicySourceUnreachable
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: acsd}
            exp_annotations: {summary: "The policy root's URL last gave a good answer 20m 0s ago."}

  - name: a rollout sticks
    interval: 1m
    input_series:
      - {series: 'acsd_policy_info{job="acsd", instance="a", manifest="shop", revision="new"}', values: 1x20}
      - {series: 'acsd_policy_info{job="acsd", instance="b", manifest="shop", revision="old"}', values: 1x20}
      # One that ends, and a job with a policy of its own.
      - {series: 'acsd_policy_info{job="acsd", instance="a", manifest="desk", revision="new"}', values: 1x20}
      - {series: 'acsd_policy_info{job="acsd", instance="b", manifest="desk", revision="old"}', values: 1x5 stale}
      - {series: 'acsd_policy_info{job="acsd", instance="b", manifest="desk", revision="new"}', values: _x6 1x14}
      - {series: 'acsd_policy_info{job="acsd/other", instance="c", manifest="desk", revision="other"}', values: 1x20}
    alert_rule_test:
      - {alertname: AcsdRevisionsDiffer, eval_time: 5m}
      - alertname: AcsdRevisionsDiffer
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, job: acsd, manifest: shop}
            exp_annotations: {summary: "Replicas serve 2 revisions of shop."}

  - name: replicas go down, and then away
    interval: 1m
    input_series:
      - {series: 'up{job="acsd", instance="a"}', values: 0x15 stale}
      - {series: 'up{job="acsd", instance="b"}', values: 1x9 0x5 stale}
      - {series: 'up{job="other"}', values: 0x20}
    alert_rule_test:
      - {alertname: AcsdDown, eval_time: 9m}
      - alertname: AcsdDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical, job: acsd}
            exp_annotations: {summary: "No replica can be scraped."}
      - alertname: AcsdDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No replica can be scraped."}

  - name: shedding
    interval: 1m
    input_series:
      - {series: 'acsd_shed_total{job="acsd", cause="evaluations"}', values: 0+5x20}
      - {series: 'acsd_shed_total{job="acsd", cause="bytes"}', values: 0 50x19}
      - {series: 'acsd_shed_total{job="acsd", cause="audit"}', values: 0+5x20}
    alert_rule_test:
      - {alertname: AcsdShedding, eval_time: 4m}
      - alertname: AcsdShedding
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: acsd, cause: evaluations}
            exp_annotations: {summary: "Requests are denied for lack of room for evaluations."}

  - name: the audit log fails
    interval: 1m
    input_series:
      - {series: 'acsd_audit_failing{job="acsd", instance="a"}', values: 0x4 1x10}
      - {series: 'acsd_audit_dropped_total{job="acsd", instance="a"}', values: 0x9 100x5}
      - {series: 'acsd_audit_failing{job="acsd", instance="b"}', values: 0x15}
      - {series: 'acsd_shed_total{job="acsd", instance="b", cause="audit"}', values: 0x4 5+5x10}
      - {series: 'acsd_audit_failing{job="acsd", instance="c"}', values: 0x15}
    alert_rule_test:
      - {alertname: AcsdAuditFailing, eval_time: 4m}
      - alertname: AcsdAuditFailing
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, job: acsd, instance: a}
            exp_annotations: {summary: "a cannot write its audit log, and so denies."}
          - exp_labels: {severity: critical, job: acsd, instance: b}
            exp_annotations: {summary: "b cannot write its audit log, and so denies."}
      - {alertname: AcsdAuditLinesLost, eval_time: 9m}
      - alertname: AcsdAuditLinesLost
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: warning, job: acsd, instance: a}
            exp_annotations: {summary: "a has dropped audit lines."}

  - name: slow decisions
    interval: 1m
    input_series:
      - {series: 'acsd_decision_duration_seconds_bucket{job="acsd", manifest="shop", le="0.25"}', values: 0+90x20}
      - {series: 'acsd_decision_duration_seconds_bucket{job="acsd", manifest="shop", le="0.5"}', values: 0+100x20}
      - {series: 'acsd_decision_duration_seconds_bucket{job="acsd", manifest="shop", le="+Inf"}', values: 0+100x20}
      - {series: 'acsd_decision_duration_seconds_bucket{job="acsd", manifest="desk", le="0.25"}', values: 0+995x20}
      - {series: 'acsd_decision_duration_seconds_bucket{job="acsd", manifest="desk", le="0.5"}', values: 0+1000x20}
      - {series: 'acsd_decision_duration_seconds_bucket{job="acsd", manifest="desk", le="+Inf"}', values: 0+1000x20}
    alert_rule_test:
      - {alertname: AcsdSlow, eval_time: 5m}
      - alertname: AcsdSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: acsd, manifest: shop}
            exp_annotations: {summary: "One in a hundred decisions for shop takes over 475ms."}
