"""From files as people save them to columns of numbers and category codes."""
