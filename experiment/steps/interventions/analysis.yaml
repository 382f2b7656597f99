kind: interventions
task: interventions
tests: [test_strategy, vary]
accounts:
  information-gain: [test_temperature]
  positive-testing: [test_temperature]
  mixed-testing: [information_weight, test_temperature]
  random-testing: []
parameters: {test_temperature: [0.02, 20], information_weight: [0, 1]}
