# Choices between two situations
comparisons_title: Compare two {cases}
comparisons_text: You will see {count} pairs of {cases}, a new pair each time. You are told some facts about each {case}, and asked about something that you are not told. Choose the {case} that is more likely to have it. Go by what you learned.
comparisons_with_equal: If neither is more likely than the other, say so.
comparisons_without_equal: If you cannot decide, make your best guess.
comparisons_intervention: A fact marked “{label}” did not come about by itself. Someone picked the {case} at random, made it so, and touched nothing else. All other facts were only observed.
comparison_case: "{case} {number}"
comparison_equal: Equally likely
comparison_question: Which {case} is more likely to have {asked}?
