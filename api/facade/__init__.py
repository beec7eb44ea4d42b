"""The methods of `Memory`, one module per subject. `core` wires the parts that they share."""
