"""The stated limits on input. docs/storage.md lists them."""

MAX_LINE_BYTES = 64 * 2**20
MAX_NESTING = 100
# Decoded, each takes up to a hundred bytes.
MAX_LINE_VALUES = 2 * 10**6
MAX_TEXT_BYTES = 96 * 2**10
# Well under Kafka's record limit of 1 MiB, with room for the envelope.
MAX_BODY_BYTES = 256 * 2**10
MAX_ENVELOPE_BYTES = 512 * 2**10
MAX_LABEL_CHARS = 4096
