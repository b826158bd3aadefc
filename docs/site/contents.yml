root: README
subtrees:
  - caption: Chapters
    entries:
      - glob: notebooks/*
  - caption: Manual
    entries:
      - file: docs/commands
      - file: docs/own-datasets
      - file: docs/yolo11
      - file: docs/datasets
      - file: docs/platforms
      - file: docs/performance
      - file: docs/architecture
      - file: CHANGELOG
