# The bonus for accuracy
accuracy_title: A bonus for accuracy
accuracy_text: The questions that follow have true answers. The more accurate you are, the more you earn.
accuracy_maximum: You can earn up to {amount} extra.
accuracy_within: Each answer that is within {tolerance} points of the true one earns an equal share of it.
accuracy_linear: Each exact answer earns an equal share of it. The further off an answer is, the less it earns, down to nothing at {tolerance} points.
accuracy_choice: Each right choice between options earns an equal share of it.
accuracy_partial: Some parts of the study do not count toward it.
accuracy_when: You will see your bonus at the end. Your usual payment does not depend on it.
accuracy_earned: Your bonus for accuracy is {amount}.
accuracy_money: "{currency}{amount}"
