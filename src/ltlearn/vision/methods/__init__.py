"""One LightningModule per kind of training step."""
