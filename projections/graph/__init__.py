"""Files, symbols, commands and errors, linked to the events that mention them."""
