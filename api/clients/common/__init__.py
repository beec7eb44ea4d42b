"""What no client owns: the shape of a description, editing of settings, wiring and checks."""
