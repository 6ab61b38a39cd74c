# What the workflow changes for a corpus: under `all` in every config, or in the one named.
mrda:
  paper:
    training.batcher.chunk_size: 350
    components.turn_dialogue_act.model.gru_layers: 1
dyda:
  default:
    training.max_epochs: 5
  large:
    components.turn_dialogue_act.model.topics: true
    components.turn_dialogue_act.model.encoder_rate: 0.06
bundled:
  all:
    training.batcher.styles: [plain, plain, bare, typed]
    training.batcher.short_chunks: 0.15
    training.batcher.hide_inputs: 0.1
  large:
    training.max_epochs: 3
    training.batcher.size: 512
    components.turn_dialogue_act.model.encoder_rate: 0.08
  student:
    training.max_epochs: 6
    training.batcher.size: 512
    components.turn_dialogue_act.model.transformer.transformer_config: {num_hidden_layers: 3}
