csv:
  _target_: ltlearn.runs.loggers.CsvLogger
