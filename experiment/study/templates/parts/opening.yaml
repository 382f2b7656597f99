  - kind: consent
    text: |   # Replace this with the text that your ethics board approved.
      This is a study of how people reason about causes. You will read about a few
      variables, take a short quiz, and make some judgments. It takes up to 15 minutes.
      If you cannot pass the quiz, the study ends early.

      Taking part is voluntary, and you can stop at any time by closing this page.
      We store your answers and how long they took, but not your name or IP address.
      If a recruiting site sent you here, we also store the ID that it gave you.
  - kind: instructions
  - kind: quiz
    attempts: 3
