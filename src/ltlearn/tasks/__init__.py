"""One module per `task=`, each with a `main(request)`."""

import importlib
from typing import Any

from ltlearn.config import Request


def perform(request: Request) -> Any:
    return importlib.import_module(f"ltlearn.tasks.{request.config['task']}").main(request)
