"""Randomness as a function of the seed and the place where it is used, so that no generator needs saving."""

import hashlib

import torch


def derive_seed(seed: int, *place: str | int) -> int:
    return int.from_bytes(hashlib.sha256(repr((seed, *place)).encode()).digest()[:8]) >> 1


def rank_seed(seed: int, rank: int) -> int:
    return derive_seed(seed, "rank", rank) if rank else seed


def generator(seed: int, *place: str | int) -> torch.Generator:
    return torch.Generator().manual_seed(derive_seed(seed, *place))
