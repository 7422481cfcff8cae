# Only labelled images.
