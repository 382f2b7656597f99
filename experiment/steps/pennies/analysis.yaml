kind: pennies
task: pennies
tests: [markov, explaining_away, sampler, vary]
