kind: forced-choice
task: comparisons
tests: [markov, explaining_away, vary]
parameters: {comparison_temperature: [0.001, 1000], comparison_threshold: [0, 1000]}
