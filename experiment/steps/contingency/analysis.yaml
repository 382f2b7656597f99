kind: contingency
task: contingency
tests: [base_rate_effect, sample_size_effect, vary]
accounts: {causal-power: [], delta-p: [], causal-support: []}
parameters: {scale: [0, 1000000], rating_exponent: [0.001, 1000]}
