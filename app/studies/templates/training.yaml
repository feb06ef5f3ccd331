debrief: >-
  Thank you. This study asks whether a short lesson helps people tell real pictures from fake ones.
  By chance, half of the participants got the lesson, and half read about the history of photography.
arms:
  - name: tutorial
    blocks: [instructions, understood, pre-test, tutorial, practice, before the post-test, post-test]
  - name: control
    blocks: [instructions, understood, pre-test, reading, before the post-test, post-test]
blocks:
  - name: instructions
    type: page
    text: |
      # Real or fake?

      You will see pictures one at a time. Some are real, and AI made or changed the others. Your task is to say which is which.

      There are two rounds, with something short to read between them. You may zoom in.
  - name: understood
    type: questions
    questions:
      - name: task
        type: choice
        text: What will you be asked about each picture?
        options: [How much I like it, Whether it is real or fake, Where it was taken]
        accept: Whether it is real or fake
        if_wrong: repeat
  - name: pre-test
    type: trials
    task: single
    count: 16
    phase: pre
  - name: tutorial
    type: page
    least_seconds: 15
    text: |
      # How to spot a fake

      Look at the parts of a picture, not only at the whole. Fakes tend to fail in five ways.

      1. **Bodies.** Count fingers and limbs. Check teeth, ears and where hair meets skin.
      2. **Surfaces.** Look for waxy skin, a smeared patch, or a texture that repeats.
      3. **Things that could not work.** Read any writing, and follow straps, wires and railings to their ends.
      4. **Light.** Shadows and reflections should agree, and each should have an owner.
      5. **Sense.** Ask whether these people and things would be together in this place.

      Real pictures can be blurred, polished or odd too, so look for something that is impossible.

      Next you can practise on a few pictures, and see the answers.
  - name: practice
    type: trials
    task: single
    count: 8
    phase: practice
    feedback: rich
  - name: reading
    type: page
    least_seconds: 15
    text: |
      # A short history of photography

      Photography reached its present form in five steps.

      1. **The dark room.** For centuries, artists traced the image that a small hole throws on a wall.
      2. **Plates.** From 1839, a silvered plate could keep that image, after minutes of exposure.
      3. **Film.** In the 1880s, rolls of film let amateurs take many pictures and have others print them.
      4. **Colour.** Colour film went on wide sale in the 1930s, and took decades to become usual.
      5. **Sensors.** In the 1990s, cameras began to store pictures as numbers.

      Today most pictures are taken with telephones, and few of them are ever printed.
  - name: before the post-test
    type: page
    text: |
      # The second round

      Here are some new pictures. As in the first round, you will not be told the answers as you go.
  - name: post-test
    type: trials
    task: single
    count: 16
    phase: post
    held_out_share: 0.5
