debrief: >-
  Thank you. This study asks whether people get better at spotting edited photos with practice.
  In MIT's Deep Angel experiment they did: from 78% right on the first pair to 88% on the tenth.
arms:
  - name: reveal
    blocks: [pairs]
blocks:
  - name: pairs
    type: trials
    task: pair
    feedback: plain
    repeats: any
