"""What `Memory` can do: plain functions that are given a `Home`, one module per subject."""
