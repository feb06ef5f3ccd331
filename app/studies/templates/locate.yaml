debrief: Thank you. This study asks whether people notice that a photo was edited, and can say where.
arms:
  - name: everyone
    blocks: [instructions, photos]
blocks:
  - name: instructions
    type: page
    text: |
      # What is missing?

      You will see photos one at a time. From some of them, AI has removed a person or a thing.

      Say whether each photo was edited. If you think that it was, point to the place.
  - name: photos
    type: trials
    task: single
    count: 20
    locate: true
