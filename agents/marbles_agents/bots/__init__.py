"""`cmd:COMMAND`: a program in any language as an agent."""

from .bot import Bot, command_in

__all__ = ["Bot", "command_in"]
