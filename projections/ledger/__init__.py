"""Each memory's status, validity and lineage."""
