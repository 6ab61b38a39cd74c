title: "spacy-turnda"
description: "Train a dialogue act classifier on a public corpus. See docs/training.md."

vars:
  corpus: "swda"     # swda, mrda, mrda-timed, dyda or ami
  config: "default"  # default, paper, small or large
  overrides: ""      # config settings, such as "system.seed=1 training.max_epochs=3"
  teacher: "training/${vars.corpus}-${vars.config}/model-best"
  device: "auto"     # cpu, cuda or cuda:N
  version: "0.1.0"   # of the package
  skip: ""           # experiments that `reproduce` leaves out

directories: ["assets", "corpus", "training", "metrics", "packages"]

# `convert` fetches the one it needs and checks its contents. To work offline, put it here.
assets:
  - dest: "assets/he2021-data.zip"
    url: "https://github.com/zihaohe123/speak-turn-emb-dialog-act-clf/raw/85e5a0f66db272ee109858416b595045c77884ed/data.zip"
  - dest: "assets/icsi-mrda.zip"
    url: "https://github.com/NathanDuran/MRDA-Corpus/archive/58006b32d4e36ca518e365899924cd56035466a2.zip"
  - dest: "assets/ami_public_manual.zip"
    url: "https://groups.inf.ed.ac.uk/ami/AMICorpusAnnotations/ami_public_manual_1.6.2.zip"

workflows:
  train: [check-vars, convert, fit, evaluate]
  distil: [check-vars, convert, fit-student]

# No script has quotes in it: on Windows, they would be passed on to the program.
commands:
  - name: check-vars
    help: "Refuse a misspelt var"
    script:
      - "python -m spacy_turnda.workflow check-vars"

  - name: convert
    help: "Fetch the corpus and convert it to DocBin"
    script:
      - "python -m spacy_turnda.workflow convert ${vars.corpus}"
    outputs:
      - "corpus/${vars.corpus}"

  - name: fit
    help: "Train, on a GPU if there is one"
    script:
      - "python -m spacy_turnda.workflow fit ${vars.corpus} ${vars.config} --device ${vars.device} ${vars.overrides}"
    deps:
      - "corpus/${vars.corpus}"

  - name: evaluate
    help: "Score the best dev checkpoint on whole test conversations, in every text style"
    script:
      - "python -m spacy_turnda.workflow evaluate ${vars.corpus} ${vars.corpus}-${vars.config} --model training/${vars.corpus}-${vars.config}/model-best --device ${vars.device}"
    deps:
      - "training/${vars.corpus}-${vars.config}/model-best"

  - name: package
    help: "Build an installable wheel of the trained pipeline"
    script:
      - "python -m spacy package training/${vars.corpus}-${vars.config}/model-best packages --name ${vars.corpus}_${vars.config} --version ${vars.version} --build wheel --force"
    deps:
      - "training/${vars.corpus}-${vars.config}/model-best"

  - name: fit-student
    help: "Teach a small, fast model what the teacher knows, and score it"
    script:
      - "python -m spacy_turnda.workflow fit ${vars.corpus} student --device ${vars.device} paths.teacher=${vars.teacher} ${vars.overrides}"
      - "python -m spacy_turnda.workflow evaluate ${vars.corpus} ${vars.corpus}-student --model training/${vars.corpus}-student/model-best --device ${vars.device}"
    deps:
      - "${vars.teacher}"

  - name: reproduce
    help: "Rerun the paper's experiments, and set the figures beside the published ones"
    script:
      - "python -m spacy_turnda.workflow check-vars"
      - "python -m spacy_turnda.workflow reproduce --device ${vars.device} ${vars.skip}"

  - name: bundle
    help: "Rebuild the model that ships inside the package. Takes hours without a GPU."
    script:
      - "python -m spacy_turnda.workflow convert bundled"
      - "python -m spacy_turnda.workflow fit bundled large --device ${vars.device}"
      - >-
        python -m spacy_turnda.workflow fit bundled student --device ${vars.device}
        paths.teacher=training/bundled-large/model-best
      - >-
        python -m spacy_turnda.workflow fit bundled student --name bundled-tuned --device ${vars.device}
        initialize.components.turn_dialogue_act.start_from=training/bundled-student/model-best
        training.max_epochs=2 training.optimizer.learn_rate.peak=0.0005
      - >-
        python -m spacy_turnda.workflow fit bundled student --name bundled-shallow --device ${vars.device}
        paths.teacher=training/bundled-tuned/model-best
        initialize.components.turn_dialogue_act.start_from=training/bundled-tuned/model-best
        initialize.components.turn_dialogue_act.keep_layers=2 training.batcher.size=256
      - "python -m spacy_turnda.workflow bundle training/bundled-shallow/model-last --device ${vars.device}"
      - "python -m spacy_turnda.workflow evaluate bundled bundled --device ${vars.device}"
