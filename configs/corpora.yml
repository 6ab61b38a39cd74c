# What the workflow changes for a corpus: under `all` in every config, or in the one named.
mrda:
  paper:
    training.batcher.chunk_size: 350
    components.turn_dialogue_act.model.gru_layers: 1
dyda:
  all:
    training.batcher.size: 128
bundled:
  all:
    training.batcher.styles: [plain, plain, bare, typed]
    training.batcher.short_chunks: 0.15
    training.batcher.hide_inputs: 0.1
