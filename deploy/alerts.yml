# Prometheus alert rules for Plainscore. See docs/monitoring.md.
groups:
  - name: plainscore
    rules:
      - alert: PlainscoreDown
        expr: up{job="plainscore"} == 0 or plainscore_database_up == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.instance }} does not answer, or cannot reach its database."
      - alert: PlainscoreFailing
        expr: >
          sum(rate(plainscore_requests_total{route=~"/(score|predict|route)/.*", status=~"5.."}[5m]))
          / sum(rate(plainscore_requests_total{route=~"/(score|predict|route)/.*"}[5m])) > 0.01
        for: 2m
        labels: {severity: page}
        annotations:
          summary: More than 1% of checkout's requests fail.
      - alert: PlainscoreRefusing
        expr: >
          sum(rate(plainscore_requests_total{route=~"/(score|predict|route)/.*", status=~"4.."}[5m]))
          / sum(rate(plainscore_requests_total{route=~"/(score|predict|route)/.*"}[5m])) > 0.05
        for: 5m
        labels: {severity: page}
        annotations:
          summary: More than 5% of checkout's requests are refused. A caller, key or model has changed.
      - alert: PlainscoreSlow
        expr: >
          histogram_quantile(0.99, sum by (le, route) (
            rate(plainscore_request_seconds_bucket{route=~"/score/fraud|/predict/delivery", status="200"}[5m])
          )) > 0.1
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "One in a hundred requests to {{ $labels.route }} takes over 100 ms."
      - alert: PlainscoreFeatureDrift
        expr: max by (model, feature) (plainscore_feature_alarm) == 1
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "{{ $labels.feature }} no longer looks as it did when the {{ $labels.model }} model was trained."
      - alert: PlainscoreScoreDrift
        expr: max by (model) (plainscore_score_alarm) == 1
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: "The {{ $labels.model }} model's answers have shifted since it was trained."
      - alert: PlainscoreMiscalibrated
        expr: >
          abs(ln(max(plainscore_live_observed_rate) / max(plainscore_live_predicted_rate))) > ln(vector(1.5))
          and max(plainscore_live_frauds) >= 100
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: The real share of fraud is far from the predicted one. Train again.
      - alert: PlainscoreDemoModel
        expr: max by (model) (plainscore_model_demo) == 1 and sum by (model) (rate(plainscore_answers_total[15m])) > 0
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: "The {{ $labels.model }} demo model, trained on synthetic data, is answering requests."
