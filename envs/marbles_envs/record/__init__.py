"""Game records: a game's rules, seed, players and every turn."""

from .arrays import record_arrays
from .record import PlayedTurn, Record
from .storing import read_record, read_records, record_file, write_records

__all__ = ["PlayedTurn", "Record", "read_record", "read_records", "record_arrays", "record_file", "write_records"]
