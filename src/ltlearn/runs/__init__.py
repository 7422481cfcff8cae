"""The run folder: its files, their formats, and writing them safely."""

from ltlearn.runs.folder import Metrics, Run, RunFolder, find_model_folder, read_model_card, write_model_card

__all__ = ["Metrics", "Run", "RunFolder", "find_model_folder", "read_model_card", "write_model_card"]
