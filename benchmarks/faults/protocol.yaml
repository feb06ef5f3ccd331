arms:
  - name: pairs first
    blocks: [instructions, understood, pairs, glimpses, about you]
  - name: advised
    blocks: [instructions, understood, tutorial, advised, pairs, about you]
  - name: open-ended
    blocks: [instructions, glimpses, at will, about you]
blocks:
  - {name: instructions, type: page, text: Read this.}
  - {name: tutorial, type: page, text: Read this too., least_seconds: 1}
  - name: understood
    type: questions
    questions: [{name: note, type: text, text: Any notes}]
  - name: about you
    type: questions
    questions: [{name: note, type: text, text: Any more notes}]
  - {name: pairs, type: trials, count: 40, feedback: rich, control_share: 0.1, attention_every: 10}
  - {name: at will, type: trials, minimum: 40, feedback: plain, repeats: any}
  - {name: glimpses, type: trials, task: single, count: 20, exposure_ms: 500, confidence: 5, why: true}
  - {name: advised, type: trials, task: single, count: 20, advice: true, locate: true, confidence: 5}
