"""What git knows: a folder's project, a file's place in it, and who is working."""
