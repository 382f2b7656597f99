kind: experience
task: experience
tests: [vary]
accounts:
  cue-learning: [prediction_temperature]
  base-rate-learning: [prediction_temperature]
parameters: {prediction_temperature: [0.05, 20]}
