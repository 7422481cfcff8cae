"""A run as stages. Each trains a network, leaves checkpoints, and hands the network on."""
