# Choosing interventions
tests_title: Find the true diagram
tests_text: |
  Each {case} in this part comes with diagrams of how it might work. Exactly one of them is true, and at the start each is as likely as any other.

  To find out which, you run tests. In a test you set one thing yourself, and see what happens to the rest. Every test starts afresh.
tests_limit: "Tests for each {case}: {tests}."
tests_stop_text: You can choose a diagram before you have used them all.
tests_rules: How it works
tests_strength: A link works {number} times out of 100.
tests_base_rate: Something that no link leads to happens by itself {number} times out of 100.
tests_background: Something that a link leads to also happens by itself {number} times out of 100.
tests_no_background: Nothing happens by itself. It takes your test, or a link.
tests_counter: "{case} {number} of {count}"
tests_test_counter: test {number} of {count}
tests_diagram: Diagram {number}
tests_results: Your tests so far
tests_test: Test {number}
tests_set: you set this
tests_latest: "Your last test gave:"
tests_question: What do you want to set?
tests_stop: Nothing more. I am ready to choose a diagram.
tests_submit: Run the test
tests_choice_question: Which diagram is true for this {case}?
tests_right: You were right.
tests_wrong: Not this time.
tests_answer: Diagram {number} was the true one.
