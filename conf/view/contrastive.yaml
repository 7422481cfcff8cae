defaults:
  - /augment@_here_: contrastive
