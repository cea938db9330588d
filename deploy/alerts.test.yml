# promtool test rules deploy/alerts.test.yml
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: plainscore_requests_total{route="/score/fraud", status="200"}
        values: 0+100x30
      - series: plainscore_requests_total{route="/score/fraud", status="503"}
        values: 0x10 0+10x20
      - series: plainscore_feature_alarm{model="delivery", feature="weight_kg", instance="a"}
        values: 0x5 1x25
    alert_rule_test:
      - {eval_time: 9m, alertname: PlainscoreFailing, exp_alerts: []}
      - {eval_time: 25m, alertname: PlainscoreRefusing, exp_alerts: []}
      - eval_time: 20m
        alertname: PlainscoreFailing
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations:
              summary: More than 1% of checkout's requests fail.
      - eval_time: 25m
        alertname: PlainscoreFeatureDrift
        exp_alerts:
          - exp_labels: {severity: ticket, model: delivery, feature: weight_kg}
            exp_annotations:
              summary: weight_kg no longer looks as it did when the delivery model was trained.
