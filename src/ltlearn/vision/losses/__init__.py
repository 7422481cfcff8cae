"""Losses are plain modules built from class counts. They compute in at least float32."""
