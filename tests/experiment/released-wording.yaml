# Every word that pennylab itself shows to a participant. Words in braces are filled in.

# Starting and ending
welcome: Thank you for your interest in this study. You can take part on a phone, a tablet or a computer.
start: Start
resume_notice: This study has already been started on this device.
resume: Go back to it
start_anew: I am someone else
needs_script: The page has not finished loading. If this message stays, reload it. The study needs JavaScript.
offline_at_start: We cannot reach the study just now, and will keep trying.
simulated: Trial run. What you enter is stored as simulated data.
declined_title: Thank you
declined: You chose not to take part.
failed_quiz_title: Thank you for trying
failed_quiz: Some answers were still not right after the last attempt, so the study ends here.
debrief_title: Thank you
debrief_saved: All of your answers are saved.
debrief_code: Your completion code
exit_code: Your code
exit_link: Continue
exit_to_recruiter: Return to {recruiter}
exit_needed: Please press this button, so that {recruiter} knows how the study ended for you.
return_study: Please return the study on {recruiter}.
next_participant: Start the next participant
id_label: Your participant ID
id_label_of_recruiter: Your {recruiter} ID
id_needed: This does not look like your ID. Please check it.
id_missing: This link lacks your participant code. Please open the study from {recruiter}.
full_title: The study is full
full: This study needs no more participants. Thank you for your interest.
paused_title: The study is paused
paused: This study is not taking new participants just now. Please try again later.
unknown_link_title: This link does not work
unknown_link: Please check the address, or go back to the link that you were sent.
unavailable_title: The study is not available just now
unavailable: Your saved answers are safe. Please reload this page in a minute.

# On every screen
continue: Continue
progress: Progress
saving: Saving…
offline: We cannot reach the study just now. Your answer is kept, and will be sent as soon as possible. Please leave this page open.
already_answered: That screen was already answered, perhaps in another tab. This is where you are now.
refused: Your answer could not be accepted. Please reload the page and try again.
answer_needed: Please answer this before you continue.
number_needed: Please enter a number from {low} to {high}.
whole_number_needed: Please enter a whole number from {low} to {high}.
text_too_long: Please use at most {limit} characters.
optional: optional

# Variables and links
case: case
cases: cases
high: high
low: low
normal: normal
value: "{sense} {name}"
either: "{first} or {second}"
together: "{first} together with {second}"
causes: "{cause} can cause {effect}."
prevents: "{cause} can prevent {effect}."
causes_strong: "{cause} can cause {effect}, and nearly always does."
causes_weak: "{cause} can cause {effect}, but only sometimes does."
prevents_strong: "{cause} can prevent {effect}, and nearly always does."
prevents_weak: "{cause} can prevent {effect}, but only sometimes does."
no_links: There are no causal links.
diagram: Diagram of the causal links
diagram_key: An arrow means “can cause”.
diagram_key_inhibits: A dashed line that ends in a bar means “can prevent”.
diagram_key_together: Lines that meet at & act only together.

# Consent
consent_title: Before you begin
consent_agree: I agree to take part
consent_decline: I do not agree

# Instructions and quiz
variables_title: The variables
variables_text: Each variable has one of two values. Please read about them carefully.
links_title: How they are related
links_text: "Here is what is known about these {cases}."
links_alone: Each cause can bring about {effect} by itself.
review_title: Please read this again
review_notice: Some of your answers were not right. Read this again, then try the quiz once more.
quiz_title: A short quiz
quiz_attempt: Every answer must be right. This is attempt {attempt} of {attempts}.
quiz_material: Read the material again
quiz_submit: Check my answers
quiz_values: Which two values did you learn for {name}?
quiz_link: What did you learn about {first} and {second}?
quiz_unlinked: Neither has a direct effect on the other.
quiz_alone: Can {cause} bring about {effect} without {other}?
quiz_alone_yes: Yes, by itself.
quiz_alone_no: No, only together.

# The example
example_title: An example
example_text: Smoking can cause lung cancer. Imagine 50 people, with a penny for each. Every penny goes in the box that describes that person. The numbers are made up.
example_cause: smoker
example_no_cause: non-smoker
example_effect: lung cancer
example_no_effect: no lung cancer
example_lesson: Of the 20 smokers, 8 have lung cancer. Of the 30 non-smokers, only 3 have it. Smoking makes lung cancer more likely, though not certain. Next, you will spread pennies in the same way.

# Pennies
pennies_title: Spread the pennies
pennies_text: Imagine {count} {cases}, with a penny for each. Put the pennies in the boxes to show how many {cases} of each kind you would expect.
pennies_how: Tap a box to add pennies, drag them, or type a number.
pennies_left: "{left} left"
pennies_over: "{over} too many"
pennies_done: All placed
pennies_needed: Please place exactly {count} pennies. You have placed {placed}.
pennies_handful: Pennies per tap
pennies_count: "Pennies for: {state}"
pennies_add: "Add to: {state}"
pennies_remove: "Take from: {state}"
pennies_undo: Undo

# Judgments
ratings_title: Judge how likely
ratings_text: You will see {count} {cases}, one at a time. For each, you are told some facts and asked how likely something else is. Answer from 0 to 100, going by what you learned.
rest_title: Take a short break
rest_text: You have finished part {block} of {blocks}. Continue when you are ready.
rating_title: Question {number} of {count}
rating_case: About this {case}
rating_known: Known
rating_unknown: Unknown
rating_asked: Asked
rating_mention: This {case} may or may not have {mentioned}.
rating_question: How likely is it that this {case} has {asked}?
slider_low: Certainly not
slider_high: Certainly
slider_unset: No answer yet
slider_hint: Tap the line, or type a number
slider_number: Your answer, from 0 to 100

# Samples
sample_title: Sample {number} of {count}
sample_text: Researchers looked at {count} {cases}. Each dot is one {case}.
sample_kind: Kind of {case}
sample_count: How many
likelihood_question: If what you learned is true, how likely is a sample like this?
likelihood_low: Very unlikely
likelihood_high: Very likely
choice_question: Which theory best explains this sample?
choice_option: Theory {number}
choice_rating: Given this sample, how likely is it that theory {number} is true?

# Other steps
page_title: Please read
questionnaire_title: A few questions
attention_title: A quick question
