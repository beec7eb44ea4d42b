"""How other processes find, start and talk to a home's daemon. Imports little."""
