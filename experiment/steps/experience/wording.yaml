# Learning from cases
experience_title: Learning from examples
experience_text: You will now see {count} {cases}, one at a time. Notice how often things go together. You do not need to remember any single {case}.
experience_table_text: Researchers looked at {count} {cases}. Each dot is one {case}. Notice how often things go together.
experience_predict_text: For each {case}, you first predict whether it has {asked}. At the start you may have to guess.
experience_feedback_text: Then you see the answer.
experience_counter: "{case} {number} of {count}"
experience_case: This {case} has
experience_question: What else do you think this {case} has?
experience_right: You were right.
experience_wrong: Not this time.
experience_outcome: This {case} has {value}.
