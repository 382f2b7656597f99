  - kind: debrief
    code: NEW_CODE
    text: |
      We study how people picture causes and effects. The causal links that you saw
      were made up for this study, so please do not rely on them.
