# Every word that pennylab itself shows to a participant. Words in braces are filled in.

# Starting and ending
welcome: Thank you for your interest in this study. You can take part on a phone, a tablet or a computer.
start: Start
starting: Starting…
resume_notice: This study has already been started on this device.
resume: Go back to it
start_anew: I am someone else
needs_script: The page has not finished loading. If this message stays, reload it. The study needs JavaScript.
offline_at_start: We cannot reach the study just now, and will keep trying.
simulated: Trial run. What you enter is stored as simulated data.
declined_title: Thank you
declined: You chose not to take part.
failed_quiz_title: Thank you for trying
failed_quiz: At least one answer was not right on your last attempt, so the study ends here.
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
erased_title: Your answers were erased
erased: Your answers to this study have been erased, so you cannot go on with it.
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
choice_needed: Please choose one of these before you continue.
number_needed: Please enter a number from {low} to {high}.
whole_number_needed: Please enter a whole number from {low} to {high}.
number_ambiguous: Please write the number without a comma or point between the thousands, such as 45000. If you mean decimals, use fewer than three, or add a 0 at the end.
number_unreadable: Please enter just a number, in digits.
text_too_long: Please use at most {limit} characters.
text_over_limit: Your answer has {length} characters. Please shorten it to {limit}.
optional: optional

# Variables and links
case: case
cases: cases
high: high
low: low
normal: normal
value: "{sense} {name}"
value_key: Values like “{present}” have a dark bar. Values like “{absent}” have a pale one.
either: "{first} or {second}"
listed: "{first}, {second}"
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
decline_title: Leave the study?
decline_text: If you do not agree, the study ends here, and you cannot start it again.
decline_confirm: Yes, leave the study
decline_cancel: No, go back

# Instructions and quiz
variables_title: The variables
variables_text: You will be asked about different {cases}. In any one {case}, each variable below has one of two values. Please read about them carefully.
links_title: How they are related
links_text: Here is what is known about how the variables affect each other.
links_alone: Each cause can bring about {effect} by itself.
review_title: Please read this again
review_notice: At least one of your answers was not right. Please read this again before your next attempt at the quiz.
quiz_ahead: What is on this page will come up in a short quiz. You must pass it to go on with the study.
quiz_title: A short quiz
quiz_attempt: Every answer must be right. This is attempt {attempt} of {attempts}.
quiz_limit: If an answer is wrong, you can read the material and try again. If one is still wrong on attempt {attempts}, the study ends.
quiz_last_attempt: This is your last attempt. If an answer is wrong, the study ends.
quiz_material: Read the material again
quiz_submit: Check my answers
quiz_passed: You passed the quiz. All of your answers were right.
quiz_values: Which two values did you learn for {name}?
quiz_link: What did you learn about {first} and {second}?
quiz_unlinked: Neither has a direct effect on the other.
quiz_alone: In {cases} with {other.absent}, can {cause} still cause {effect}?
quiz_alone_yes: Yes.
quiz_alone_no: No.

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
pennies_how: Click a box to add pennies, drag them, or type a number.
pennies_how_touch: Tap a box to add pennies, or type a number. To move a penny, hold it for a moment, then drag it.
pennies_boxes: There are {boxes} boxes. Please look at them all.
pennies_more: More boxes below
pennies_unseen: You have not seen every box yet. Please look at this one before you continue.
pennies_whole: Please type a whole number of pennies, such as 2 or 3.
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
ratings_round_title: "Judge how likely: round {round} of {rounds}"
ratings_round_text: You have finished a round. Next come {count} more {cases}. Some may look like earlier ones. Answer in the same way, from 0 to 100.
ratings_single_text: Next comes one question. You are told some facts about one {case}, and asked how likely something else is. Go by what you learned.
ratings_scale_text: You will see {count} {cases}, one at a time. For each, you are told some facts and asked how likely something else is. Choose the answer that fits best, going by what you learned.
ratings_member_title: Judge how well they fit
ratings_member_text: You will see {count} {cases}, one at a time. Each may or may not be of the kind that you learned about. Judge how well it fits that kind.
rest_title: Take a short break
rest_text: You have finished part {block} of {blocks}. Continue when you are ready.
rating_title: Question {number} of {count}
rating_case: About this {case}
rating_known: Known
rating_unknown: Unknown
rating_asked: Asked
rating_mention: This {case} may or may not have {mentioned}.
rating_question: How likely is it that this {case} has {asked}?
rating_joint_question: How likely is it that this {case} has {first} and {last}, all at once?
rating_member_question: How well does this {case} fit the kind that you learned about?
member_low: Not at all
member_high: Perfectly
slider_low: Certainly not
slider_high: Certainly
slider_unset: No answer yet
slider_hint: Tap the line, or type a number
slider_number: Your answer, from 0 to 100

# Interventions
rating_observed: Observed
rating_set: Set from outside
rating_intervention: Someone stepped in and made this {case} have {value}.
intervention_title: Observed, or set from outside?
observation_text: "Some facts were **observed**. Someone only looked, and changed nothing. Such a fact is shown like this:"
intervention_text: "Other facts were **set from outside**. Someone picked one {case} at random, stepped in, and made it so. That always works, and nothing else is touched. Such a fact is shown like this:"

# Deadlines and confidence
deadline_notice: In this part, you have {seconds} seconds for each question. You choose when each one starts.
rating_key: Each question has rows like these
rating_key_known: A fact that you are told
rating_key_unknown: This could be either way
rating_key_asked: What you are to judge
rating_key_slider: Below the rows is a line from 0 to 100. Tap it to answer, and then press {button}.
deadline_title: Are you ready?
deadline_limit: "{seconds} seconds"
deadline_text: That is how long you have to answer and press {button}. The clock starts when the question appears.
deadline_start: Show the question
deadline_left: "{seconds} s left"
deadline_reconnected: The clock has not started yet. Please press the button again when you are ready.
missed_title: Time is up
missed_text: The time for that question ran out. Please go on when you are ready.
confidence_notice: After each answer, you also say how confident you are in it.
confidence_title: About your answer
confidence_question: How confident are you in the answer that you just gave?
confidence_untimed: There is no time limit for this.
confidence_1: Not at all confident
confidence_2: Slightly confident
confidence_3: Fairly confident
confidence_4: Very confident
confidence_5: Completely confident

# Samples
sample_title: Sample {number} of {count}
sample_text: Researchers looked at {count} {cases}. Each dot is one {case}.
sample_kind: Kind of {case}
sample_count: How many
likelihood_intro: In this part, you will see several samples of {cases}, one at a time. Each row of a sample shows one kind of {case}, and how many of that kind were found. Judge how likely each sample is, if what you learned is true.
likelihood_question: If what you learned is true, how likely is a sample like this?
likelihood_low: Very unlikely
likelihood_high: Very likely
choice_intro: "In this part, what you learned may or may not be true. Below each sample of {cases} are several theories. A theory is a diagram of what causes what: an arrow means “can cause”, and no link means “no direct effect”. Choose the theory that best explains the sample. Then judge how likely it is that one particular theory is true. It may not be the one that you chose."
choice_question: Which theory best explains this sample?
choice_option: Theory {number}
choice_rating: Given this sample, how likely is it that theory {number} is true?

# Other steps
page_title: Please read
questionnaire_title: A few questions
attention_title: A quick question
