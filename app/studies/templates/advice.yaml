debrief: >-
  Thank you. This study asks when a detector's advice helps people to spot fake pictures, and when
  it misleads them. The advice came from a real detector, and was sometimes wrong.
arms:
  - name: advised
    blocks: [instructions, pictures]
blocks:
  - name: instructions
    type: page
    text: |
      # You and a detector

      You will see pictures one at a time. Some are real, and AI made or changed the others.

      First give your own answer. Then you will see what a detector thinks, and can keep your answer or change it. The detector is not always right.
  - name: pictures
    type: trials
    task: single
    count: 20
    advice: true
