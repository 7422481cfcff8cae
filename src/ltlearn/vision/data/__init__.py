"""A data set is a source of images plus a profile that picks the long-tailed split."""
