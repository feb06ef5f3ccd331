arms:
  - name: everyone
    blocks: [instructions, pictures, about you]
blocks:
  - name: instructions
    type: page
    text: |
      # Real or fake?

      You will see pictures one at a time. Some are real, and AI made or changed the others.

      For each, say which you think it is, and then how sure you are. Take the time that you need, and zoom in if you like. You get your score at the end.
  - name: pictures
    type: trials
    task: single
    count: 40
    confidence: 5
  - name: about you
    type: questions
    questions:
      - name: age
        type: number
        text: How old are you?
        low: 18
        high: 120
        required: false
      - name: experience
        type: scale
        text: How often do you make or edit pictures with AI?
        low_label: Never
        high_label: Every day
        required: false
