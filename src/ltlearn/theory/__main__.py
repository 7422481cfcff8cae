"""`python -m ltlearn.theory theorems.png` plots the three theorems."""

import argparse
from pathlib import Path

from ltlearn.theory import plot_theorems

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, nargs="?", default="theorems.png")
    print(f"Wrote {plot_theorems(parser.parse_args().output)}")
