"""An opt-in profile with harness-mem's tool names, so that skills written for them keep working."""
