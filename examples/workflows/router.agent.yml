type: routing
model: default
routes: [workflows/report.workflow.yml]
strategies: [semantic]
synthesize_results: false
tests:
  - {prompt: station report for electric bikes, expected_route: workflows/report.workflow.yml}
  - {prompt: Will it rain tomorrow?, expected_route: none}
