kind: ratings
task: ratings
tests: [markov, explaining_away, do_against_see, sampler, vary]
