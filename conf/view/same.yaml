# Further views are augmented like the first.
